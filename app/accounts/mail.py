"""E-mail. A message is stored with the change that it tells of, and a job sends it afterwards.

It stays in the outbox until the mail server has taken it, so an outage only delays it.
"""

import logging
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime
from typing import cast

from sqlalchemy import ColumnElement, delete, select

from app.accounts.models import Mail
from app.core import db, jobs
from app.core.columns import now
from app.core.installation import current
from app.core.models import Job, JobState
from config import MailServer

JOB = "mail"
KEPT = timedelta(days=7)
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=15), timedelta(minutes=15)
_TIME_OUT = 20
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
#: Long lines keep a link in one piece.
_POLICY = policy.SMTP.clone(max_line_length=998)

log = logging.getLogger(__name__)


def is_on() -> bool:
    return current().config.mail_server is not None


def post(
    address: str | None, subject: str, text: str, path: str, credential_id: int | None = None
) -> None:
    """Queue a sentence and a link. Neither may say anything of a patient.

    The link begins with the configured address, and never with a request's own `Host`.
    """
    if address is None or not is_on():
        return
    body = f"{text}\n\n{current().config.public_url}{path}\n"
    with db.writing() as session:
        session.add(Mail(address=address, subject=subject, body=body, credential_id=credential_id))
        _send_soon()


def _send_soon() -> None:
    with db.writing():
        if not db.count(select(Job).filter_by(state=JobState.QUEUED, kind=JOB)):
            jobs.submit(JOB, None)


def outbox() -> Sequence[Mail]:
    return db.session().scalars(select(Mail).order_by(Mail.id)).all()


def sweep() -> None:
    session, is_old = db.session(), Mail.created_at < now() - KEPT
    if db.count(select(Mail).where(is_old)):
        with db.writing():
            session.execute(delete(Mail).where(is_old))
    if db.count(select(Mail).where(Mail.due_at <= now())):
        _send_soon()


@contextmanager
def _connected(server: MailServer | None) -> Iterator[smtplib.SMTP]:
    if server is None:
        raise smtplib.SMTPException("The worker has no RADQUORUM_SMTP_URL.")
    trust, is_local = ssl.create_default_context(), server.host in _THIS_MACHINE
    place = server.host, server.port, server.sender.rpartition("@")[2]
    with closing(
        smtplib.SMTP_SSL(*place, timeout=_TIME_OUT, context=trust)
        if server.is_tls
        else smtplib.SMTP(*place, timeout=_TIME_OUT)
    ) as smtp:
        smtp.ehlo_or_helo_if_needed()
        # A relay on this machine often offers a certificate that nobody has signed.
        if not server.is_tls and smtp.has_extn("starttls") and (server.user or not is_local):
            smtp.starttls(context=trust)
        elif server.user and not (server.is_tls or is_local):
            raise smtplib.SMTPException("It offers no STARTTLS, so the password was not sent.")
        if server.user:
            smtp.login(server.user, server.password)
        yield smtp
        with suppress(OSError):
            smtp.quit()


def _message(mail: Mail, sender: str) -> EmailMessage:
    message = EmailMessage(_POLICY)
    # The same on each attempt, so that a mail program drops one that a crash sent twice.
    unique = current().keys.hash("mail", f"{mail.id} {mail.created_at}")
    message["Message-ID"] = f"<{unique}@{sender.rpartition('@')[2]}>"
    message["From"], message["To"] = f"radquorum <{sender}>", mail.address
    message["Subject"], message["Date"] = mail.subject, format_datetime(mail.created_at)
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(mail.body)
    return message


def _put_off(which: ColumnElement[bool], error: str, *, for_good: bool = False) -> None:
    with db.writing() as session:
        for mail in session.scalars(select(Mail).where(which)).all():
            wait = min(_FIRST_WAIT * 2 ** min(mail.attempts, 10), _LONGEST_WAIT)
            mail.attempts, mail.error = mail.attempts + 1, error[:300]
            mail.due_at = None if for_good else now() + wait


def _send(smtp: smtplib.SMTP, mail: Mail, sender: str) -> bool:
    this = Mail.id == mail.id
    try:
        smtp.send_message(_message(mail, sender))
    except smtplib.SMTPRecipientsRefused as refusal:
        code, said = refusal.recipients[mail.address]
    except smtplib.SMTPDataError as refusal:
        code, said = refusal.smtp_code, cast(bytes, refusal.smtp_error)
    else:
        with db.writing() as session:
            session.execute(delete(Mail).where(this))
        return True
    error = f"The mail server refused it: {code} {said.decode(errors='replace')}"
    _put_off(this, error, for_good=code >= 500)
    return False


@jobs.handler(JOB)
def _send_all(_run: jobs.Run) -> int:
    server, is_due, sent = current().config.mail_server, Mail.due_at <= now(), 0
    first = select(Mail).where(is_due).order_by(Mail.id).limit(1)
    if db.session().scalar(first) is None:
        return sent
    try:
        with _connected(server) as smtp:
            while server and (mail := db.session().scalar(first)):
                sent += _send(smtp, mail, server.sender)
    except (OSError, UnicodeError) as error:
        log.warning(
            "E-mail waits, after %s. `radquorum user outbox` says more.", type(error).__name__
        )
        _put_off(is_due, f"The mail server cannot be used: {error}")
    return sent
