"""E-mail, against a real mail server on this machine."""

import datetime
import json
import re
import socket
import ssl
from contextlib import ExitStack
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from sqlalchemy import update

from app.accounts import mail, passwords, users
from app.accounts.models import Mail
from app.core import db
from app.core.columns import now
from app.projects import members
from app.quality import pausing
from config import Config
from radquorum.errors import InputError
from tests.world import Client

SITE = "https://labels.example.org"


class PostOffice:
    def __init__(self, world, leaving):
        self.world, self.leaving, self.received, self.refusals = world, leaving, [], {}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.use("smtp://127.0.0.1")

    def use(self, url):
        extensions = self.world.app.extensions
        settings = {"RADQUORUM_SMTP_URL": f"{url}:{self.port}", "RADQUORUM_URL": SITE}
        server, installed = (
            Config.from_environment(settings).mail_server,
            extensions["installation"],
        )
        config = replace(installed.config, mail_server=server, public_url=SITE)
        extensions["installation"] = replace(installed, config=config)

    def open(self, **options):
        server = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", **options)
        server.start()
        self.leaving.callback(server.stop)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def collect(self):
        """What arrives once every wait is over, as (to, subject, body)."""
        with db.writing() as session:
            session.execute(update(Mail).where(Mail.due_at.is_not(None)).values(due_at=now()))
        mail.sweep()
        self.world.run_jobs()
        found, self.received = self.received, []
        return [(each["To"], each["Subject"], each.get_content()) for each in found]


@pytest.fixture
def office(world):
    with ExitStack() as leaving:
        yield PostOffice(world, leaving)


def link_in(body):
    (path,) = re.findall(rf"{SITE}(/\S*)", body)
    return path


def test_each_kind_of_notice_arrives_with_a_link_and_nothing_of_a_patient(
    world, office, monkeypatch
):
    office.open()
    manager = world.client(world.member("manager", name="lead@example.org"))
    new = {"name": "reader@example.org", "role": "labeller", "waive_gate": "Known"}
    link = manager.post(f"{world.api}/members", json=new).json["link"]
    assert office.received == []  # The request only queues it.
    ((to, subject, body),) = office.collect()
    assert (to, subject) == ("reader@example.org", "You are invited to radquorum")
    assert link.endswith(link_in(body))
    assert Client(world.app, world.app.response_class).get(link_in(body)).status_code == 200

    passwords.set_password(users.find(new["name"]), "a long enough pass phrase")
    member = members.find(world.project, new["name"])
    reader, case = world.client(member), world.case(name="CASE-77", age=63, report="Bleed.")
    url = f"/api/v1/assignments/{reader.post(f'{world.api}/next').json['assignment']}/threads"
    reader.post(url, json={"topic": "urgent", "comment": "An aneurysm."})
    asked = reader.post(url, json={"topic": "question", "comment": "An aneurysm?"}).json
    manager.post(f"{world.api}/threads/{asked['id']}/messages", json={"comment": "An aneurysm!"})
    monkeypatch.setattr(pausing, "_suspicion", lambda *_: 1.0)
    pausing.review(member)
    sent = office.collect()
    assert [each[:2] for each in sent] == [
        ("lead@example.org", "Urgent finding"),
        ("lead@example.org", "A question"),
        ("reader@example.org", "A reply"),
        ("reader@example.org", "Your live cases are paused"),
        ("lead@example.org", "A labeller is paused"),
    ]
    for to, _, body in sent:
        assert not re.search(f"aneurysm|{case.name}|{case.patient.name}|63|Bleed", body)
        page = (manager if to.startswith("lead") else reader).get(link_in(body))
        assert page.status_code == 200

    manager.post(f"{world.api}/members/{new['name']}/reset")
    ((_, subject, body),) = office.collect()
    assert (subject, link_in(body)[:12]) == ("Your password was reset", "/invitation/")
    assert mail.outbox() == []


def test_mail_outlasts_an_outage_and_a_replaced_link_is_never_sent(world, office, cli):
    cli("user", "add", "ada", "--email", "ada@example.org")
    assert office.collect() == []
    link = cli("user", "link", "ada").stdout.strip()
    for name in ("gone", "busy", "well"):
        cli("user", "add", f"{name}@example.org")
    assert office.collect() == []
    assert "cannot be used" in json.loads(cli("user", "outbox", "--json").stdout)[0]["error"]

    office.refusals = {"gone@example.org": "550 No such user", "busy@example.org": "451 Later"}
    office.open()
    ada, well = office.collect()
    assert (ada[0], link in ada[2], well[0]) == ("ada@example.org", True, "well@example.org")
    office.refusals = {}
    assert [each[0] for each in office.collect()] == ["busy@example.org"]
    (left,) = json.loads(cli("user", "outbox", "--json").stdout)
    assert (left["given_up"], "550 No such user" in left["error"]) == (True, True)


def test_a_reset_never_sends_its_link_to_an_address_typed_into_the_account(world, office):
    office.open()
    member = world.member("labeller")
    passwords.set_password(member.user, "a long enough pass phrase")
    client = world.client(member)
    assert client.post("/notices", data={"email": "a@example.org\nBcc: b@c.de"}).status_code == 422
    client.post("/notices", data={"email": "intruder@example.org"})
    users.reset(member.user)
    ((to, _, body),) = office.collect()
    assert (to, link_in(body)) == ("intruder@example.org", "/sign-in")


def certificate(path):
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(days=1)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem, kind = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    secret = key.private_bytes(pem, kind, serialization.NoEncryption())
    path.write_bytes(secret + made.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_a_password_goes_only_to_a_trusted_server(
    office, cli, tmp_path, monkeypatch, scheme, option
):
    logins = []

    def check(_server, _session, _envelope, _mechanism, given):
        logins.append(tuple(given))
        return AuthResult(success=True)

    tls = {option: certificate(tmp_path / "server.pem")}
    office.open(authenticator=check, auth_require_tls=scheme == "smtp", **tls)
    office.use(f"{scheme}://post:p%2Fss@localhost")
    cli("user", "add", "ada@example.org")
    assert (office.collect(), logins) == ([], [])
    assert "certificate verify failed" in mail.outbox()[0].error
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
    assert (len(office.collect()), logins) == (1, [(b"post", b"p/ss")])


@pytest.mark.parametrize("url", ["localhost:25", "http://localhost", "smtp://a:b/c@localhost"])
def test_a_mail_server_s_address_is_checked_at_the_start(url):
    with pytest.raises(InputError, match="RADQUORUM_SMTP_URL must look like"):
        Config.from_environment({"RADQUORUM_SMTP_URL": url})
