"""Search a PACS and fetch studies from it by DICOMweb. Its files never touch a disk."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from dicomweb_client import DICOMwebClient
from pydicom.datadict import tag_for_keyword
from pydicom.errors import InvalidDicomError

from app.imaging.errors import ImageError
from app.imaging.headers import text
from app.imaging.notices import Notice
from app.imaging.studies import DicomStudy, StudyImages
from app.imaging.survey import StudyFiles, mark_of

PAGE_SIZE = 200
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
TIMEOUT_SECONDS = (10, 120)
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
AS_STORED = (("application/dicom", "*"),)

Result = TypeVar("Result")
Record = dict[str, Any]

# Both log addresses, and an address holds UIDs and search terms.
for _library in ("dicomweb_client", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


class PacsError(ImageError):
    """The PACS refused, or could not be reached."""


def _field(record: Record, keyword: str) -> Any:
    return (record.get(f"{tag_for_keyword(keyword):08X}", {}).get("Value") or [""])[0]


@dataclass(frozen=True)
class Pacs:
    url: str = field(repr=False)
    """The DICOMweb root, perhaps with a user and password before its host."""
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
            raise PacsError("The address of the PACS must look like https://HOST/dicom-web.")

    def search(self, filters: Mapping[str, str]) -> list[StudyFiles]:
        """The studies that match DICOM keywords, such as `{"StudyDate": "20190101-20191231"}`."""
        for keyword in filters:
            if tag_for_keyword(keyword) is None:
                raise PacsError(
                    f"{keyword!r} is not a DICOM keyword. Search by StudyDate, AccessionNumber, "
                    "PatientID, ModalitiesInStudy, StudyDescription or StudyInstanceUID."
                )
        found = self._every_page(
            lambda client: partial(client.search_for_studies, search_filters=dict(filters)),
            "StudyInstanceUID",
        )
        studies = []
        for uid, record in found.items():
            # A PACS that ignores a filter would otherwise hand over everyone's studies.
            exact = {
                name: filters.get(name, "*") for name in ("StudyInstanceUID", "AccessionNumber")
            }
            if all(
                set(wanted) & set("*?,") or str(_field(record, name)).lower() == wanted.lower()
                for name, wanted in exact.items()
            ):
                count = int(_field(record, "NumberOfStudyRelatedInstances") or 0)
                # With no count there is no telling whether it has grown, so it is always fetched.
                mark = mark_of(str(count or time.time_ns()))
                studies.append(StudyFiles((uid, ""), count=count, fingerprint=mark))
        return studies

    def fetch(self, files: StudyFiles, _opener: object = None) -> list[StudyImages]:
        """A study's series: one result, unless it holds slices of more than one patient."""
        uid = files.key[0]
        try:
            listed = self._every_page(
                lambda client: partial(client.search_for_series, uid), "SeriesInstanceUID"
            )
            return self._retried(lambda client: _download(client, uid, listed))
        except PacsError as error:
            return [StudyImages(notices=[Notice("failed", uid, str(error))])]

    def _every_page(
        self, search: Callable[[DICOMwebClient], Callable[..., list[Record]]], keyword: str
    ) -> dict[str, Record]:
        def page(offset: int, client: DICOMwebClient) -> dict[str, Record]:
            records = search(client)(limit=PAGE_SIZE, offset=offset)
            return {str(_field(record, keyword)): record for record in records}

        # A PACS may give fewer than asked for, so only a page with nothing new ends the list.
        found: dict[str, Record] = {}
        while (records := self._retried(partial(page, len(found)))).keys() - found.keys():
            found |= records
        if records and (len(records) >= PAGE_SIZE or len(found) > len(records)):
            raise PacsError("The PACS repeats a page of its answer. Search for fewer studies.")
        return found

    def _retried(self, call: Callable[[DICOMwebClient], Result]) -> Result:
        """These replace the client's own retries, which miss an answer that breaks off."""
        for wait in self._waits():
            time.sleep(wait)
            with requests.Session() as session:
                session.max_redirects = 0
                if self.token:
                    session.headers["Authorization"] = f"Bearer {self.token}"
                client = self._client(session)
                try:
                    return call(client)
                except requests.HTTPError as error:
                    status = getattr(error.response, "status_code", 0)
                    cause = f"answers with HTTP status {status}"
                    if status not in PASSING_STATUSES:
                        break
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
        raise PacsError(f"The PACS {cause}. Check its address and credentials, and import again.")

    def _waits(self) -> Iterator[float]:
        yield 0
        yield from (FIRST_WAIT_SECONDS * 2**retry for retry in range(ATTEMPTS - 1))

    def _client(self, session: requests.Session) -> DICOMwebClient:
        session.auth = requests.utils.get_auth_from_url(self.url) if "@" in self.url else None
        client = DICOMwebClient(
            requests.utils.urldefragauth(self.url).rstrip("/"),
            session,
            permissive_uid=True,
            timeout=TIMEOUT_SECONDS,
        )
        client.set_http_retry_params(retry=False)
        return client


def _download(client: DICOMwebClient, uid: str, listed: dict[str, Record]) -> list[StudyImages]:
    readers: dict[str, DicomStudy] = defaultdict(
        lambda: DicomStudy(StudyFiles((uid,), among_others=bool(readers)))
    )
    wanted = {
        series: int(_field(record, "NumberOfSeriesRelatedInstances") or 0)
        for series, record in listed.items()
        if _field(record, "Modality") in ("CT", "MR", "")
    }
    for series in wanted:
        for dataset in client.iter_series(uid, series, media_types=AS_STORED):
            name = f"{uid}/{series}/{text(dataset, 'SOPInstanceUID')}"
            readers[text(dataset, "PatientID")].take(dataset, name)
    for reader in readers.values():
        reader.declared = wanted
    nothing = StudyImages(notices=[Notice("left_out", uid, "The study has no CT or MR series.")])
    return [reader.finish() for reader in readers.values()] or [nothing]
