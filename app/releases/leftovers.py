"""Files that a freeze, a download or an erasure stored and, being cut short, never recorded.

Nothing says whose labels they hold, so an erasure deletes them all. A job that is still running
may lose its files too, and so looks for them in the same turn of writing that records them.
"""

from collections.abc import Iterable

from sqlalchemy import select

from app.core import db, jobs
from app.core.installation import current
from app.releases.models import Download, Release

_FOLDERS = ("releases", "downloads")


def sweep() -> None:
    store = current().store
    stored = {key for folder in _FOLDERS for key, _ in store.sizes(folder)}
    with db.writing() as session:
        named = set(session.scalars(select(Download.key)))
        for entries in session.scalars(select(Release.files)):
            named.update(entry["key"] for entry in entries.values())
        for key in stored - named:
            store.delete(key)
    jobs.sweep_scratch()


def any_swept(keys: Iterable[str]) -> bool:
    try:
        for key in keys:
            current().store.written_at(key)
    except FileNotFoundError:
        return True
    return False
