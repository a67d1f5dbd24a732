"""Import from a real Orthanc."""

import io
import json
from collections import Counter

import numpy as np
import pytest

from app.cases import cases
from app.cases.models import Series
from app.core import db
from app.imaging import pacs
from tests.app.cases.importing import said
from tests.dicom_files import small_volume, write_series
from tests.pacs import PASSWORD, orthanc, relay

STUDIES = 5


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("pacs"), []
    for number in range(STUDIES):
        fields = {"AccessionNumber": f"ACC{number}", "StudyDate": f"2019060{number + 1}"}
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
    assert sum("/studies?" in path for path in tries) == 4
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
