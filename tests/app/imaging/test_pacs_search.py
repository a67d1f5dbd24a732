"""Searching servers that cut their answers or ignore terms, which Orthanc cannot all be made to."""

import json
import random
import threading
from contextlib import contextmanager
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from app.imaging.pacs import Pacs
from app.imaging.pacs_terms import PacsError, tag


def studies(number, **fields):
    return [
        {"StudyInstanceUID": f"1.{at}"} | {key: make(at) for key, make in fields.items()}
        for at in range(number)
    ]


def fits(value, keyword, wanted):
    if keyword == "StudyDate" and "-" in wanted:
        first, last = wanted.split("-")
        return first <= value <= (last or "9")
    return fnmatchcase(value, wanted)


@contextmanager
def server(held, *, most=1000, page=1000, warning=None, ignores=(), hides=(), pages=True):
    """`most` is its limit for a search, and `page` that for one answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            terms = dict(parse_qsl(urlsplit(self.path).query))
            offset = int(terms.pop("offset")) * pages
            limit = min(int(terms.pop("limit")), page)
            used = terms.keys() - {"includefield", *ignores}
            found = [s for s in held if all(fits(s.get(k, ""), k, terms[k]) for k in used)]
            given = found[:most][offset : offset + limit]
            records = [{tag(k): {"Value": [s[k]]} for k in s.keys() - hides} for s in given]
            self.send_response(200 if given else 204)
            if warning and offset + len(given) < len(found):
                self.send_header("Warning", f'299 pacs "{warning}"')
            self.end_headers()
            self.wfile.write(json.dumps(records).encode() if given else b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield Pacs(f"http://127.0.0.1:{running.server_port}")
        finally:
            running.shutdown()


def search(held, terms=(), **behaviour):
    with server(held, **behaviour) as pacs:
        found, notices = pacs.search(dict(terms))
    return sorted(int(each.key[0][2:]) for each in found), [notice.kind for notice in notices]


@pytest.mark.parametrize(
    "behaviour",
    [{"most": 101}, {"most": 20, "warning": "There are more"}, {"page": 50, "pages": False}],
)
@pytest.mark.parametrize("days", [1, 3, 28])
def test_a_limit_is_got_round(behaviour, days):
    draw = random.Random(days)
    held = studies(
        130,
        StudyDate=lambda _: f"202402{draw.randint(1, days):02}",
        AccessionNumber=lambda at: f"A{at}",
    )
    assert search(held, **behaviour) == (list(range(130)), ["note"])
    assert search(held, page=50, warning="There are more") == (list(range(130)), [])


def test_a_limit_that_cannot_be_got_round_is_reported():
    held = studies(30, StudyDate=lambda at: "20240101")
    assert search(held, most=25, warning="Too many")[1] == ["failed"]
    assert search(held, most=25)[1] == ["note"]


@pytest.mark.parametrize(
    "terms",
    [
        {"StudyDate": "20240102-20240103"},
        {"StudyTime": "11-12"},
        {"StudyDescription": "*h?ad [x]"},
        {"AccessionNumber": "A1,A2"},
        {"PatientName": "Doe^*"},
        {"Modality": "CT"},
    ],
)
def test_a_term_that_the_server_ignores_is_applied_here(terms):
    held = studies(
        4,
        StudyDate=lambda at: f"2024010{at + 1}",
        StudyTime=lambda at: f"1{at}3000.5",
        StudyDescription=lambda at: "CT HEAD [X]" if at in (1, 2) else "Head x",
        AccessionNumber=lambda at: f"A{at}",
        PatientName=lambda at: {"Alphabetic": "DOE^J" if at in (1, 2) else "Roe^J"},
        ModalitiesInStudy=lambda at: "SR\\CT" if at in (1, 2) else "MR",
    )
    assert search(held, terms, ignores=list(held[0])) == ([1, 2], ["left_out"])


def test_a_field_that_is_not_given_is_trusted_only_if_the_server_searches_by_it():
    held = studies(3, StudyDescription=lambda at: "Knee" if at else "Head")
    terms, hides = {"StudyDescription": "Head"}, {"StudyDescription"}
    assert search(held, terms, hides=hides) == ([0], [])
    assert search(held, terms, hides=hides, ignores=hides) == ([], ["failed"])


def test_a_date_in_another_form_is_refused_before_anything_is_asked():
    with server([]) as pacs, pytest.raises(PacsError, match="20240101-20240131"):
        pacs.search({"StudyDate": "2024-01-31"})
