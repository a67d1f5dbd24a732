"""Calls to the API: refusals as errors, retries, pages and waiting for jobs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import requests

from radquorum.errors import InputError

_Result = TypeVar("_Result")

#: Seconds to connect, and to wait for the next byte.
TIME_OUT = 10, 300
#: Seconds before each further attempt.
PAUSES = 0.5, 1, 2, 4, 8, 15, 30
_PASSING = {429, 502, 503, 504}
_BROKEN = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError


class ApiError(InputError):
    """A refusal with its HTTP `status`, or a failed job or unreachable server with None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def retrying(attempt: Callable[[], _Result]) -> _Result:
    """For what is safe to repeat."""
    for pause in PAUSES:
        try:
            return attempt()
        except ApiError as error:
            if error.status not in {None, *_PASSING}:
                raise
        time.sleep(pause)
    return attempt()


@contextmanager
def progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar on standard error, in a terminal or a notebook. It takes a stage, done and total."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    is_seen = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not is_seen) as bar:
        task = bar.add_task("Waiting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage or "Waiting", completed=done, total=total
        )


class Connection:
    def __init__(self, url: str, token: str) -> None:
        self.url, self._session = url.rstrip("/"), requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token}"

    @contextmanager
    def open(self, method: str, path: str, **options: Any) -> Iterator[requests.Response]:
        """One attempt, whose answer may be streamed."""
        options |= {"timeout": TIME_OUT, "stream": True, "allow_redirects": False}
        try:
            with self._session.request(method, self.url + path, **options) as response:
                if response.status_code >= 300:
                    raise ApiError(self._cause(response), response.status_code)
                yield response
        except _BROKEN as error:
            raise ApiError(f"{self.url} cannot be reached: {error}") from error

    def _cause(self, response: requests.Response) -> str:
        if response.headers.get("Content-Type") == "application/json":
            return str(response.json()["message"])
        moved = response.headers.get("Location")
        return f"{self.url} answered {response.status_code}" + (f": use {moved}" if moved else ".")

    def once(self, method: str, path: str, **options: Any) -> Any:
        with self.open(method, path, **options) as response:
            return None if response.status_code == 204 else response.json()

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The answer's JSON. Only a POST or a PATCH is not tried again."""
        if method in ("POST", "PATCH"):
            return self.once(method, path, **options)
        return retrying(lambda: self.once(method, path, **options))

    def content(self, path: str) -> bytes:
        def attempt() -> bytes:
            with self.open("GET", path) as response:
                return response.content

        return retrying(attempt)

    def rows(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Those of every page of a list."""
        page, has_next = 0, True
        while has_next:
            page += 1
            answer = self.call("GET", path, params={"per_page": 10_000, **query, "page": page})
            yield from next(each for each in answer.values() if isinstance(each, list))
            has_next = answer["has_next"]

    def wait(self, started: dict[str, Any]) -> Any:
        """What the `url` of long work says, once it is done."""
        pause = 0.05
        with progress() as show:
            while (job := self.call("GET", started["url"]))["state"] in ("queued", "running"):
                show(job.get("stage", ""), job.get("done", 0), job.get("total"))
                time.sleep(pause := min(pause * 1.3, 2))
        if job["state"] != "done":
            raise ApiError(job.get("error") or f"The job at {started['url']} has failed.")
        return job
