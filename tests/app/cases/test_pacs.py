"""Import from a real Orthanc."""

import io
import json
import time
from collections import Counter
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest

from app.cases import cases
from app.cases.models import Series
from app.core import db
from app.imaging import pacs
from tests.app.cases.importing import said
from tests.dicom_files import small_volume, uid, write_series
from tests.pacs import PASSWORD, USER, orthanc, relay

STUDIES = 5


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("pacs"), []
    for number in range(STUDIES):
        fields = {"AccessionNumber": f"ACC{number}", "StudyDate": f"2019060{number + 1}"}
        fields["StudyDescription"] = "CT HEAD w/o" if number < 2 else "Crâne"
        paths += write_series(folder / "in", small_volume(number, (3, 8, 8)), **fields)
    with orthanc(folder, paths) as port:
        yield port


@pytest.fixture
def faults(port, monkeypatch):
    """Holds the relay's `fault` function, and the paths that it was asked for."""
    state = {"fault": lambda path: None, "asked": []}

    def fault(path):
        state["asked"].append(path)
        return state["fault"](path)

    monkeypatch.setattr(pacs, "PAGE_SIZE", 2)
    monkeypatch.setattr(pacs, "FIRST_WAIT_SECONDS", 0)
    with relay(port, fault) as url:
        monkeypatch.setenv("RADQUORUM_PACS_URL", url)
        yield state


def fetch(desk, *arguments, status=0):
    result = desk.cli("import-pacs", "head", *arguments, "--json", status=status)
    assert PASSWORD not in result.output
    return result.stderr if status else json.loads(result.stdout)


def test_every_page_comes_in_through_refusals_and_broken_answers(desk, faults):
    tries = Counter()

    def twice_wrong(path):
        tries[path] += 1
        return {1: 503, 2: "cut"}.get(tries[path])

    faults["fault"] = twice_wrong
    summary = fetch(desk, "--all")
    assert (summary["statuses"], summary["failed"]) == ({"ready": STUDIES}, 0)
    for number in range(STUDIES):
        series = db.session().get(Series, desk.case(f"ACC{number}").primary_series_id)
        assert np.array_equal(
            cases.volume_of(series).pixels, small_volume(number, (3, 8, 8)).pixels
        )
    faults["asked"].clear()
    assert fetch(desk, "--all")["unchanged"] == STUDIES
    assert not any("/series" in path for path in faults["asked"])


def test_a_search_or_a_table_chooses_the_studies(desk, faults):
    assert fetch(desk, "--match", "StudyDate=20190602-20190603")["new"] == 2
    rows = [["ACC4", "Quillfeather is well"], ["ACC9", "x"], ["ACC*", "y"]]
    summary = fetch(desk, "--cases", desk.table(["accession", "report"], *rows))
    assert (summary["new"], summary["unmatched"]) == (1, 2)
    assert desk.case("ACC4").report == "[name] is well"
    assert "not a DICOM keyword" in fetch(desk, "--match", "Day=1", status=1)


def test_a_study_that_never_arrives_is_named_and_fetched_next_time(desk, faults):
    def first_study_fails(path):
        wanted = [each for each in faults["asked"] if "/series/" in each]
        return "cut" if wanted and path == wanted[0] else None

    faults["fault"] = first_study_fails
    summary = fetch(desk, "--match", "StudyDate=20190601-20190602")
    (message,) = said(summary, "failed").values()
    assert (summary["new"], "breaks off" in message) == (1, True)
    faults["fault"] = lambda path: None
    assert fetch(desk, "--match", "StudyDate=20190601-20190602")["new"] == 1


@pytest.mark.parametrize(("status", "cause"), [(401, "status 401"), (302, "redirects")])
def test_a_refusal_or_a_redirect_stops_at_once(desk, faults, status, cause):
    faults["fault"] = lambda path: status
    assert cause in fetch(desk, "--all", status=1)
    assert len(faults["asked"]) == 1


def test_only_an_administrator_imports_from_the_page_or_the_api(desk, world, faults):
    member = world.member("manager")
    client, page, api = world.client(member), f"{world.pages}/imports", f"{world.api}/imports/pacs"
    search = {"match": {"AccessionNumber": "ACC0"}}
    assert client.post(api, json=search).status_code == 403
    assert client.post(f"{page}/pacs", data={"from": "2019-06-01"}).status_code == 403
    assert "from the PACS" not in client.get(page).text
    with db.writing():
        member.user.is_admin = True
    assert "from the PACS" in client.get(page).text
    assert client.post(f"{page}/pacs", data={"from": ""}).status_code == 422
    assert client.post(api, json=search).status_code == 202
    client.post(f"{page}/pacs", data={"from": "2019-06-05"})
    client.post(f"{page}/pacs", data={"cases": (io.BytesIO(b"accession,age\nACC2,40"), "t.csv")})
    world.run_jobs()
    assert [case["age"] for case in desk.listed()] == [62, 62, 40]


@pytest.mark.parametrize(("wanted", "studies"), [("*HEAD*", 2), ("CT HEAD w/?", 2), ("Crâne", 3)])
def test_descriptions_are_found_though_orthanc_undoes_no_escapes(port, wanted, studies):
    server = pacs.Pacs(f"http://{USER}:{PASSWORD}@127.0.0.1:{port}/dicom-web")
    found, notices = server.search({"StudyDescription": wanted})
    assert (len(found), notices) == (studies, [])


def test_a_limit_and_a_shared_study_uid_lose_no_study(desk, tmp_path, monkeypatch):
    paths = []
    for number in range(9):
        fields = {"AccessionNumber": f"ACC{number}", "PatientID": f"P{number}"}
        fields |= {"StudyInstanceUID": uid(min(number, 7)), "SeriesNumber": number}
        paths += write_series(tmp_path / "in", small_volume(number, (2, 8, 8)), **fields)
    with orthanc(tmp_path, paths, LimitFindResults=3) as port:
        url = f"http://{USER}:{PASSWORD}@127.0.0.1:{port}/dicom-web"
        monkeypatch.setenv("RADQUORUM_PACS_URL", url)
        assert fetch(desk, "--match", "AccessionNumber=ACC7")["new"] == 1
        summary = fetch(desk, "--all")
    assert (summary["new"], summary["statuses"], summary["failed"]) == (8, {"ready": 9}, 0)
    assert "at most 4 studies" in said(summary, "note")["The PACS"]
    assert desk.case("ACC7").patient_id != desk.case("ACC8").patient_id


def without_last_file(answer):
    boundary = answer.body.partition(b"\r\n")[0]
    *parts, _, end = answer.body.split(boundary)
    answer.body = boundary.join([*parts, end])


@pytest.mark.parametrize(
    ("status", "headers"), [(206, {}), (200, {"Warning": '299 pacs "Some were left out"'}), (0, {})]
)
def test_part_of_a_series_is_never_ready_and_the_rest_comes_next_time(
    desk, faults, status, headers
):
    def in_part(answer):
        without_last_file(answer)
        answer.status, answer.headers = status or 200, answer.headers | headers

    def uncounted(answer):
        if status:
            answer.body = answer.body.replace(b"00201209", b"00209999")

    faults["fault"] = lambda path: in_part if "/series/" in path else uncounted
    summary = fetch(desk, "--match", "AccessionNumber=ACC0")
    assert summary["statuses"] == {"held": 1}
    assert any(pacs.PARTIAL in message for message in said(summary, "failed").values())
    faults["fault"] = lambda path: None
    assert fetch(desk, "--match", "AccessionNumber=ACC0")["statuses"] == {"ready": 1}


def test_a_study_whose_series_are_not_all_listed_is_fetched_whole(desk, faults):
    def empty(answer):
        answer.body = b"[]"

    faults["fault"] = lambda path: empty if "/series?" in path else None
    assert fetch(desk, "--match", "AccessionNumber=ACC0")["statuses"] == {"ready": 1}


def test_retry_after_is_honoured_within_reason(desk, faults, monkeypatch):
    asked, waits = ["7", formatdate(time.time() + 300, usegmt=True), "soon", "86400"], []

    def busy(answer):
        answer.status, answer.headers["Retry-After"] = 429, asked.pop(0)

    monkeypatch.setattr(pacs, "time", SimpleNamespace(sleep=waits.append))
    faults["fault"] = lambda path: busy
    assert "over ten minutes" in fetch(desk, "--all", status=1)
    assert waits == [0, 7, pytest.approx(270, abs=30), 0]
