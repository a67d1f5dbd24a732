"""Run the passes of an import on every core, with few results in memory at once."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Self, TypeVar

from app.imaging.sources import Opener

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 8

_workers_opener = Opener()


def _work(function: Callable[[Item, Opener], Result], item: Item) -> Result:
    return function(item, _workers_opener)


def _start_worker() -> None:
    # Each core has a worker already, and NumPy's own threads would only spin while it loads.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    def watch() -> None:
        """A worker would otherwise wait for ever once its parent has been killed."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Pool:
    """Worker processes that start when first needed, each with an opener that it keeps."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or min(os.cpu_count() or 1, MAX_WORKERS)
        self._executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def _submit(self, function: Callable[[Item, Opener], Result], item: Item) -> Future[Result]:
        # Forking is unsafe here: the caller has threads and database connections.
        self._executor = self._executor or ProcessPoolExecutor(
            self.workers, multiprocessing.get_context("spawn"), _start_worker
        )
        try:
            return self._executor.submit(_work, function, item)
        except BrokenProcessPool as error:
            broken: Future[Result] = Future()
            broken.set_exception(error)
            return broken

    def map(
        self,
        function: Callable[[Item, Opener], Result],
        items: Iterable[Item],
        *,
        alone: int = 0,
    ) -> Iterator[tuple[Item, Result | None]]:
        """Each item with its result, in order. None means that the item crashed its worker.

        The caller does the first `alone` items itself, so that small work starts no workers.
        """
        waiting = iter(items)
        with Opener() as opener:
            for item in islice(waiting, alone if self.workers > 1 else None):
                yield item, function(item, opener)
        running: deque[tuple[Item, Future[Result]]] = deque()
        while True:
            for item in islice(waiting, self.workers + 1 - len(running)):
                running.append((item, self._submit(function, item)))
            if not running:
                return
            if isinstance(running[0][1].exception(), BrokenProcessPool):
                # Any of them may be the cause, so each runs again alone.
                self._stop()
                yield from ((item, self._alone(function, item)) for item, _ in running)
                running.clear()
            else:
                item, future = running.popleft()
                yield item, future.result()

    def _alone(self, function: Callable[[Item, Opener], Result], item: Item) -> Result | None:
        try:
            return self._submit(function, item).result()
        except BrokenProcessPool:
            self._stop()
            return None
