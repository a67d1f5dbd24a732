"""Find and open the files under folders and inside zips. Nothing is unpacked or changed."""

import io
import lzma
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from app.imaging import limits
from app.imaging.errors import ImageError
from app.imaging.notices import Notice

ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    lzma.LZMAError,
    UnicodeError,
)
UNUSUAL_ZIP = (
    "The zip uses a compression method, such as Deflate64, or a spelling of names that is not "
    "supported. Unpack it, and import the folder."
)
OTHER_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".7z", ".rar", ".iso")
DESKTOP_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)")


class Source(NamedTuple):
    name: str
    """As its owner knows it: from the folder that was given, and on through any zips."""
    path: str
    members: tuple[str, ...] = ()
    """The way from the zip at `path` to the file, through any zips inside it."""

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    def beside(self, name: str) -> str:
        """The whole name of a file in the same folder."""
        return f"{self.folder}/{name.removeprefix('./')}".lstrip("/")


class Opener:
    """Opens sources, keeping the latest zips open because listing a large one is slow."""

    def __init__(self) -> None:
        self._archives: list[tuple[str, zipfile.ZipFile]] = []

    def __enter__(self) -> "Opener":
        return self

    def __exit__(self, *_: object) -> None:
        self._close_from(0)

    def _close_from(self, depth: int) -> None:
        while len(self._archives) > depth:
            self._archives.pop()[1].close()

    def archive(self, path: str, members: tuple[str, ...]) -> zipfile.ZipFile:
        for depth, step in enumerate((path, *members)):
            if depth < len(self._archives) and self._archives[depth][0] == step:
                continue
            self._close_from(depth)
            # A zip in a zip is held in memory, since every backward seek would inflate it anew.
            if depth:
                inner = io.BytesIO(self._member(depth - 1, step).read())
                _check_directory(inner)
            else:
                with Path(step).open("rb") as outer:
                    _check_directory(outer)
            self._archives.append((step, zipfile.ZipFile(inner if depth else step)))
        return self._archives[len(members)][1]

    def _member(self, depth: int, name: str) -> IO[bytes]:
        archive = self._archives[depth][1]
        _check_size(archive.getinfo(name).file_size)
        return archive.open(name)

    @contextmanager
    def open(self, source: Source) -> Iterator[IO[bytes]]:
        try:
            if source.members:
                self.archive(source.path, source.members[:-1])
                with self._member(len(source.members) - 1, source.members[-1]) as member:
                    yield member
            else:
                with Path(source.path).open("rb") as file:
                    _check_size(os.fstat(file.fileno()).st_size)
                    yield file
        except NotImplementedError as error:
            raise ImageError(UNUSUAL_ZIP) from error
        except ARCHIVE_ERRORS as error:
            raise ImageError("This file is damaged inside its zip. Zip it again.") from error
        except OSError as error:
            raise ImageError(_unreadable(error)) from error


def _check_directory(file: IO[bytes]) -> None:
    """Refuse a zip of too many files from its end record, since listing them takes memory."""
    file.seek(max(file.seek(0, os.SEEK_END) - 2**16 - 128, 0))
    tail = file.read()
    end = tail.rfind(b"PK\5\6")
    if end < 0 or end + 22 > len(tail):
        raise zipfile.BadZipFile
    count, size = struct.unpack_from("<HI", tail, end + 10)
    if (wide := tail.rfind(b"PK\6\6", 0, max(end - 72, 0))) >= 0 and b"PK\6\7" in tail[wide:]:
        count, size = struct.unpack_from("<QQ", tail, wide + 32)
    if count > limits.MAX_ARCHIVE_FILES or size > limits.MAX_ARCHIVE_DIRECTORY_BYTES:
        raise ImageError(
            f"The zip is oversized: it lists over {limits.MAX_ARCHIVE_FILES:,} files. Unpack it, "
            "and import the folder."
        )


def _unreadable(error: OSError) -> str:
    return f"It cannot be read ({error.strerror or 'damaged'}). Mend that and import again."


def _check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise ImageError(f"The file is over {limits.MAX_FILE_BYTES >> 30} GiB. Split it.")


def natural_order(name: str) -> list[str]:
    """A sort key that puts IM2 before IM10."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def folder_order(name: str) -> list[list[str]]:
    """A sort key that keeps each folder's files together."""
    return [natural_order(part) for part in name.rpartition("/")]


def as_roots(paths: Iterable[Path | str]) -> list[Source]:
    """Files and folders, named from the nearest folder that holds them all."""
    whole = sorted({os.path.abspath(path) for path in paths}, key=folder_order)  # noqa: PTH100
    above = os.path.commonpath([Path(path).parent for path in whole]) if whole else ""
    return [Source(Path(path).relative_to(above).as_posix(), path) for path in whole]


def find_sources(roots: Iterable[Source]) -> Iterator[Source | Notice]:
    """Every file at or under `roots`, with each folder's files together and in natural order."""
    seen: set[str] = set()
    with Opener() as opener:
        for root in roots:
            for found in _walk(root, seen):
                yield from _unzip(found, opener) if isinstance(found, Source) else [found]


def _walk(source: Source, seen: set[str]) -> Iterator[Source | Notice]:
    path = Path(source.path)
    if not path.is_dir():
        yield source
        return
    real = os.path.realpath(path)
    if real in seen:  # A link can lead back into a folder above it.
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(path), key=lambda entry: natural_order(entry.name))
    except OSError as error:
        yield Notice("failed", source.name, _unreadable(error))
        return
    for entry in entries:
        if entry.is_file():
            yield Source(f"{source.name}/{entry.name}", entry.path)
        elif not entry.is_dir():
            yield Notice("failed", f"{source.name}/{entry.name}", "A broken link, or not a file.")
    for entry in entries:
        if entry.is_dir():
            yield from _walk(Source(f"{source.name}/{entry.name}", entry.path), seen)


def _unzip(source: Source, opener: Opener) -> Iterator[Source | Notice]:
    if DESKTOP_CLUTTER.search(source.name):
        return
    if source.name.lower().endswith(OTHER_ARCHIVES):
        yield Notice("failed", source.name, "Only zip archives are read. Unpack this one first.")
    elif source.name.lower().endswith(".zip"):
        try:
            names = _list_archive(source, opener)
        except ImageError as error:
            yield Notice("failed", source.name, str(error))
            return
        for name in names:
            member = Source(f"{source.name}/{name}", source.path, (*source.members, name))
            yield from _unzip(member, opener)
    else:
        yield source


def _list_archive(source: Source, opener: Opener) -> list[str]:
    if len(source.members) >= limits.MAX_ARCHIVE_DEPTH:
        raise ImageError(
            f"Zips are nested over {limits.MAX_ARCHIVE_DEPTH} deep. Unpack them first."
        )
    try:
        entries = opener.archive(source.path, source.members).infolist()
        on_disk = Path(source.path).stat().st_size
    except (NotImplementedError, UnicodeError) as error:
        raise ImageError(UNUSUAL_ZIP) from error
    except ARCHIVE_ERRORS as error:
        raise ImageError("The zip is damaged or cut short. Copy it again.") from error
    except OSError as error:
        raise ImageError(_unreadable(error)) from error
    if any(entry.flag_bits & 1 for entry in entries):
        raise ImageError("The zip has a password. Unpack it, and import the folder.")
    size = sum(entry.file_size for entry in entries)
    allowed = max(limits.RATIO_APPLIES_FROM_BYTES, limits.MAX_ARCHIVE_RATIO * on_disk)
    if size > min(allowed, limits.MAX_ARCHIVE_BYTES):
        raise ImageError(
            f"The zip is oversized: it unpacks to {size / limits.GIB:,.1f} GiB. "
            f"The limits are {limits.MAX_ARCHIVE_BYTES >> 30} GiB and {limits.MAX_ARCHIVE_RATIO} "
            "times its own size. Unpack it, and import the folder."
        )
    names = {entry.filename for entry in entries if not entry.is_dir()}
    return sorted(names, key=folder_order)
