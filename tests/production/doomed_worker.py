"""`radquorum worker`, killed with SIGKILL at a set point of a job.

    python -m tests.production.doomed_worker FOLDER KIND:EVENT:N …

It dies after the nth EVENT (`put` to the store, `commit`, or the handler's `return`) in a job of
that kind. Each point kills once: FOLDER remembers those that have.
"""

import os
import signal
import sys
import threading
from collections import Counter
from pathlib import Path

from sqlalchemy import event
from sqlalchemy.orm import Session

from app.cli import main
from app.core import jobs
from app.core.storage import Store
from app.factory import create_app


def doom(folder, points):
    here, counts, put = threading.local(), Counter(), Store.put

    def happened(name, kind=None):
        what = f"{kind or getattr(here, 'kind', None)}:{name}"
        counts[what] += 1
        if (point := f"{what}:{counts[what]}") in points and not (folder / point).exists():
            (folder / point).touch()
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(kind, handler):
        def run(job):
            here.kind = kind
            result = handler(job)
            happened("return")
            here.kind = None
            return result

        return run

    def watched_put(store, key, data):
        put(store, key, data)
        # A release's files are stored from threads of their own.
        happened("put", "freeze" if key.startswith("releases/") else None)

    Store.put = watched_put
    event.listen(Session, "after_commit", lambda _: happened("commit"))
    jobs._handlers.update({kind: watched(kind, each) for kind, each in jobs._handlers.items()})


if __name__ == "__main__":
    app = create_app()
    doom(Path(sys.argv[1]), sys.argv[2:])
    main(["worker"], obj=lambda: app)
