"""What a data team does with a project."""

import gzip
import io
import time
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from radquorum.client import transfers
from radquorum.client.connection import Connection, retrying
from radquorum.client.transfers import AnyPath, File

if TYPE_CHECKING:
    import nibabel
    import polars as pl

#: What every search gives, so that one which finds nothing has its columns too.
_CASE_COLUMNS: dict[str, type] = {
    "id": str,
    "patient": str,
    "reads": int,
    "status": str,
    "reason": str,
    "use": str,
    "modality": str,
    "age": int,
    "sex": str,
    "site": str,
    "scanner": str,
    "thickness": float,
    "contrast": bool,
    "patient_known": bool,
    "split": str,
    "reserved": bool,
}


class Event(NamedTuple):
    #: Give it as `after`, to go on from this event.
    cursor: int
    at: datetime
    #: `case.finished`, `case.decided`, `case.answered`, `case.flagged` or `release.frozen`.
    kind: str
    #: The case's id, or the release's name.
    subject: str


def _path(*parts: object) -> str:
    return "".join(f"/{quote(str(part), safe='')}" for part in parts)


def _frame(rows: Iterable[dict[str, Any]], types: dict[str, type] | None = None) -> "pl.DataFrame":
    import polars as pl

    known = pl.Schema(types)
    if not (rows := list(rows)):
        return pl.DataFrame(schema=known)
    return pl.DataFrame(rows, schema_overrides=known, infer_schema_length=None)


class Client:
    """`url` is the site's address, and `token` comes from your account page."""

    def __init__(self, url: str, token: str) -> None:
        self._connection = Connection(url, token)

    def projects(self) -> list[str]:
        return [each["name"] for each in self._connection.call("GET", "/api/v1/projects")]

    def project(self, name: str) -> "Project":
        return Project(self._connection, name)


class Project:
    """A refusal raises `ApiError`, with the server's message. Long work is waited for."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.name, self._connection = name, connection
        self._root = f"/api/v1/projects{_path(name)}"

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        """Any other operation under this project, such as `call("GET", "members")`."""
        return self._connection.call(method, f"{self._root}/{path}", json=body, params=query)

    def _at(self, *parts: object) -> str:
        return self._root + _path(*parts)

    def _run(self, path: str, body: object = None) -> Any:
        return self._connection.wait(self._connection.call("POST", path, json=body))

    def import_studies(self, *paths: AnyPath, cases: AnyPath | None = None) -> dict[str, Any]:
        """Import folders, zips and NIfTI files, with any case table. Returns the import's totals.

        If it is cut short, the same call sends only what the server lacks.
        """
        table = [File(Path(cases).name, Path(cases), "cases")] if cases else []
        files = [*table, *transfers.files_in(paths)]
        upload = transfers.upload(self._connection, self._at("uploads"), files)
        started = retrying(lambda: self._connection.once("POST", f"{upload}/import"))
        return dict(self._connection.wait(started)["result"])

    def cases(self, **search: Any) -> "pl.DataFrame":
        """Every case that a search finds. A list gives several values of one option."""
        rows = self._connection.rows(self._at("cases"), **search)
        return _frame((row | row.pop("fields", {}) for row in rows), _CASE_COLUMNS)

    def scores(self, case: str) -> "pl.DataFrame":
        """A case's score for each finding, as it stands today."""
        found = self._connection.call("GET", self._at("cases", case, "scores"))["findings"]
        return _frame({"finding": finding} | score for finding, score in found.items())

    def image(self, case: str) -> "nibabel.Nifti1Image":
        """A case's primary series, with any face masked."""
        import nibabel

        content = self._connection.content(self._at("cases", case, "image.nii.gz"))
        return nibabel.Nifti1Image.from_bytes(gzip.decompress(content))

    def make_batch(
        self,
        name: str,
        cases: Iterable[str],
        *,
        readers: Iterable[str] = (),
        due: date | None = None,
    ) -> dict[str, Any]:
        """Have these cases read next, in this order."""
        more = {"readers": list(readers), "due": due and due.isoformat()}
        body = {"name": name, "cases": list(cases)} | {k: v for k, v in more.items() if v}
        return dict(self.call("POST", "batches", body))

    def freeze(self, name: str) -> dict[str, Any]:
        """Freeze a release, and return its description."""
        self._run(self._at("releases"), {"name": name})
        return dict(self._connection.call("GET", self._at("releases", name)))

    def table(self, release: str, name: str = "labels") -> "pl.DataFrame":
        """One of a release's tables, such as `cases`, `answers` or `lesions`."""
        import polars as pl

        path = self._at("releases", release, "files", f"{name}.parquet")
        return pl.read_parquet(io.BytesIO(self._connection.content(path)))

    def download(self, release: str, to: AnyPath, formats: Iterable[str] = ()) -> Path:
        """Save a release as a zip, with images in any of `nifti`, `nnunet`, `monai`, `dicom-seg`.

        If it is cut short, the same call goes on from where it stopped.
        """
        downloads = self._at("releases", release, "downloads")
        packed = self._run(downloads, {"formats": list(formats)})["result"]["download"]
        transfers.download(self._connection, f"{downloads}/{packed}", Path(to))
        return Path(to)

    def upload_predictions(self, model: str, *paths: AnyPath) -> dict[str, Any]:
        """Import a model's output. Returns what was stored, and what matched nothing."""
        with transfers.zipped(paths) as files:
            started = transfers.post(self._connection, self._at("models"), files, name=model)
        self._connection.wait(started)
        return dict(self._connection.call("GET", self._at("models", model)))

    def evaluate(
        self, model: str, release: str, kind: str = "release-model", **options: Any
    ) -> dict[str, Any]:
        """Judge a model's scores on a release's test set.

        The `kind` `release-lesions` judges its masks or marks, and `release-answers` its sides,
        grades and numbers.
        """
        body = {"model": model, "release": release} | options
        self._connection.wait(started := self.call("POST", f"analyses/{kind}", body))
        return dict(self.call("GET", f"analyses/{started['id']}/result.json"))

    def events(
        self, after: int = 0, kinds: Iterable[str] = (), *, follow: float | None = None
    ) -> Iterator[Event]:
        """What has happened since a cursor. With `follow`, it looks again every so many seconds."""
        kinds = list(kinds)
        while True:
            feed = self.call("GET", "events", after=after, kind=kinds)
            for each in feed["events"]:
                after = each["cursor"]
                yield Event(
                    after, datetime.fromisoformat(each["at"]), each["kind"], each["subject"]
                )
            if not feed["has_next"]:
                if follow is None:
                    return
                time.sleep(follow)
