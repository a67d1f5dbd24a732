"""Search a PACS and fetch studies from it by DICOMweb. Its files never touch a disk."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, cast
from urllib.parse import quote, urlencode, urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset
from pydicom.errors import InvalidDicomError
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from app.imaging import pacs_terms
from app.imaging.headers import text
from app.imaging.notices import Notice
from app.imaging.pacs_search import Answer, Search
from app.imaging.pacs_terms import PacsError, PacsRefusalError, Record, Terms, count
from app.imaging.studies import DicomStudy, StudyImages
from app.imaging.survey import StudyFiles, mark_of

PAGE_SIZE = 200
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 600
TIMEOUT_SECONDS = (10, 120)
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
REFUSING_STATUSES = {400, 404, 413, 422, 501}
AS_STORED = (("application/dicom", "*"),)

FILES, SERIES = "NumberOfStudyRelatedInstances", "NumberOfStudyRelatedSeries"
SERIES_FILES = "NumberOfSeriesRelatedInstances"
PARTIAL = "The PACS sent only part of this series."
OTHER_PATIENT = "Another patient's slices have the same study UID. They are no part of this case."

Result = TypeVar("Result")

# Both log addresses, and an address holds UIDs and search terms.
for _library in ("dicomweb_client", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


@dataclass
class ListedStudy(StudyFiles):
    series_count: int = 0
    """How many series the PACS says that it has, or 0."""


@dataclass(frozen=True)
class Pacs:
    url: str = field(repr=False)
    """The DICOMweb root, perhaps with a user and password before its host."""
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
            raise PacsError("The address of the PACS must look like https://HOST/dicom-web.")

    def search(self, filters: Mapping[str, str]) -> tuple[list[ListedStudy], list[Notice]]:
        """The studies that match DICOM keywords, such as `{"StudyDate": "20190101-20191231"}`."""
        terms = pacs_terms.checked(filters)
        names = ("StudyInstanceUID", "PatientID", "AccessionNumber")
        search = Search(partial(self._listed, "studies", names, [*terms, FILES, SERIES]), terms)
        studies: dict[tuple[str, ...], ListedStudy] = {}
        for record in search.run():
            key = tuple(pacs_terms.field(record, name) for name in names[:2])
            files = count(record, FILES)
            # With no count there is no telling whether it has grown, so it is always fetched.
            mark = mark_of(str(files or time.time_ns()))
            studies[key] = ListedStudy(
                key, count=files, fingerprint=mark, series_count=count(record, SERIES)
            )
        return list(studies.values()), search.notices

    def fetch(self, study: StudyFiles, _opener: object = None) -> list[StudyImages]:
        """A listed study's CT and MR series."""
        assert isinstance(study, ListedStudy)
        uid, names = study.key[0], ("SeriesInstanceUID", "PatientID")
        try:
            listed = self._listed(f"studies/{quote(uid, '')}/series", names, [SERIES_FILES], {})
            return self._retried(partial(self._download, study, listed))
        except PacsError as error:
            return [StudyImages(notices=[Notice("failed", uid, str(error))])]

    @property
    def _root(self) -> str:
        return requests.utils.urldefragauth(self.url).rstrip("/")

    def _listed(self, path: str, names: tuple[str, ...], fields: list[str], terms: Terms) -> Answer:
        """Every page of a search. `names` tell its records apart, and `fields` are asked for."""

        def page(offset: int, session: requests.Session) -> tuple[Answer, int]:
            asked = [*terms.items(), *(("includefield", pacs_terms.tag(each)) for each in fields)]
            asked += [("limit", str(PAGE_SIZE)), ("offset", str(offset))]
            response = session.get(
                # Escaping more than must be would hide a wild card from some servers.
                f"{self._root}/{path}?{urlencode(asked, safe='*,/:', quote_via=quote)}",
                headers={"Accept": "application/dicom+json, application/json"},
                timeout=TIMEOUT_SECONDS,
            )
            response.raise_for_status()
            response.encoding = "utf-8"
            records: list[Record] = response.json() if response.content else []
            keyed = {tuple(pacs_terms.field(each, n) for n in names): each for each in records}
            if not all(key[0] for key in keyed):
                raise ValueError("A record has no UID.")
            return Answer(keyed, _says_there_is_more(response)), len(records)

        # A PACS may give fewer than asked for, so only a page with nothing new ends the list.
        found, offset = Answer({}), 0
        while True:
            answer, length = self._retried(partial(page, offset))
            if answer.records.keys() <= found.records.keys():
                repeats = length == PAGE_SIZE or 0 < length < offset
                return Answer(found.records, found.cut or repeats)
            found.records |= answer.records
            found.cut, offset = answer.cut, offset + length

    def _download(
        self, study: ListedStudy, listed: Answer, session: requests.Session
    ) -> list[StudyImages]:
        uid, patient = study.key
        # Where two patients have one study UID, the list has the series of both.
        own = {key: each for key, each in listed.records.items() if key[1] == patient}
        declared = {
            key[0]: count(record, SERIES_FILES)
            for key, record in (own or listed.records).items()
            if pacs_terms.field(record, "Modality") in ("CT", "MR", "")
        }
        client = DICOMwebClient(self._root, session, permissive_uid=True, timeout=TIMEOUT_SECONDS)
        client.set_http_retry_params(retry=False)
        warned: list[bool] = []
        session.hooks["response"].append(lambda got, **_: warned.append(_says_there_is_more(got)))
        calls = [partial(client.iter_series, uid, series) for series in declared]
        if listed.cut or len(listed.records) < max(study.series_count, 1):
            calls = [partial(client.iter_study, uid)]
        delivery = _Delivery(uid, declared)
        for call in calls:
            datasets = call(media_types=AS_STORED)
            delivery.take(datasets, in_part=warned[-1])
        return delivery.finish(patient)

    def _retried(self, call: Callable[[requests.Session], Result]) -> Result:
        """These replace the client's own retries, which miss an answer that breaks off."""
        status, wait = 0, 0.0
        for attempt in range(ATTEMPTS):
            time.sleep(wait)
            status, wait = 0, FIRST_WAIT_SECONDS * 2**attempt
            try:
                with self._session() as session:
                    return call(session)
            except requests.HTTPError as error:
                response = cast(requests.Response, error.response)
                status = response.status_code
                cause = f"answers with HTTP status {status}"
                if status not in PASSING_STATUSES:
                    break
                with suppress(KeyError, InvalidHeader):
                    asked = Retry().parse_retry_after(response.headers["Retry-After"])
                    wait = max(wait, asked)
                if wait > LONGEST_WAIT_SECONDS:
                    raise PacsError(
                        "The PACS asks for a wait of over ten minutes. Import again later."
                    ) from None
            except requests.TooManyRedirects:
                cause = "redirects to another address, which is never followed"
                break
            except requests.exceptions.SSLError:
                cause = "has a certificate that is not trusted (see REQUESTS_CA_BUNDLE)"
                break
            except (InvalidDicomError, ValueError, KeyError, TypeError, AttributeError):
                cause = "gives an answer that is not DICOMweb"
            except (OSError, EOFError):
                cause = "cannot be reached, or breaks off its answer"
        remedy = {
            400: "It may not take this search: try other terms.",
            404: "Check its address. If that is right, it lists a study that it cannot send.",
            429: "It is busy: import again later.",
        }.get(status, "Check its address and credentials, and import again.")
        kind = PacsRefusalError if status in REFUSING_STATUSES else PacsError
        raise kind(f"The PACS {cause}. {remedy}")

    def _session(self) -> requests.Session:
        session = requests.Session()
        session.max_redirects = 0
        session.auth = requests.utils.get_auth_from_url(self.url) if "@" in self.url else None
        if self.token:
            session.headers["Authorization"] = f"Bearer {self.token}"
        return session


class _Delivery:
    """What comes of one study, by patient. `declared` is each series' number of files, or 0."""

    def __init__(self, uid: str, declared: dict[str, int]) -> None:
        self.uid, self.declared = uid, declared
        self.readers: dict[str, DicomStudy] = defaultdict(lambda: DicomStudy(StudyFiles((uid,))))
        self.sent = Counter[tuple[str, str]]()
        self.in_part: set[str] = set()

    def take(self, datasets: Iterable[Dataset], *, in_part: bool) -> None:
        before = self.sent.total()
        for dataset in datasets:
            patient, series = text(dataset, "PatientID"), text(dataset, "SeriesInstanceUID")
            name = f"{self.uid}/{series}/{text(dataset, 'SOPInstanceUID')}"
            self.readers[patient].take(dataset, name)
            self.sent[patient, series] += 1
            if in_part:
                self.in_part.add(series)
        if self.sent.total() == before:
            raise EOFError

    def finish(self, listed_patient: str) -> list[StudyImages]:
        # The files keep the id that they were made with, where the PACS has since corrected it.
        patients = [listed_patient] if listed_patient in self.readers else list(self.readers)
        results = [self._study_of(patient) for patient in patients]
        if len(patients) < len(self.readers):
            results[0].notices.append(Notice("left_out", self.uid, OTHER_PATIENT))
        nothing = Notice("left_out", self.uid, "The study has no CT or MR series.")
        return results or [StudyImages(notices=[nothing])]

    def _study_of(self, patient: str) -> StudyImages:
        study = self.readers[patient].finish()
        for (whose, series), files in self.sent.items():
            if whose == patient and (
                series in self.in_part or files < self.declared.get(series, 0)
            ):
                message = f"{PARTIAL} Import again to fetch the rest."
                study.notices.append(Notice("failed", f"{self.uid}/{series}", message))
                for images in study.series:
                    if images.header.uid == series:
                        images.doubts.append(PARTIAL)
        return study


def _says_there_is_more(response: requests.Response) -> bool:
    """`Warning: 299` also tells of kinds of matching that are not supported, which lose nothing."""
    warnings = response.headers.get("Warning", "").lower().split("299 ")[1:]
    return response.status_code == 206 or any(
        "not supported" not in each and "fuzzy" not in each for each in warnings
    )
