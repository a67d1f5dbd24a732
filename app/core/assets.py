"""The built browser bundle: tags that load an entry, and its files, compressed and cached."""

import gzip
import json
import mimetypes
from functools import cache
from pathlib import Path
from typing import Any

from flask import Response, request, url_for
from markupsafe import Markup

from app.core.access import May, allow
from app.core.errors import NotFoundError

FOLDER = Path(__file__).parent.parent / "static"


@cache
def _manifest() -> dict[str, Any]:
    path = FOLDER / "manifest.json"
    if not path.exists():
        raise RuntimeError("The browser bundle is not built. Run `make bundle`.")
    manifest: dict[str, Any] = json.loads(path.read_text())
    return manifest


def bundle(name: str) -> Markup:
    """The tags that load `src/pages/NAME.ts`, its styles and the chunks that it imports."""
    chunks = [_manifest()[f"src/pages/{name}.ts"]]
    for chunk in chunks:
        imported = (_manifest()[key] for key in chunk.get("imports", ()))
        chunks.extend([other for other in imported if other not in chunks])

    def tag(pattern: str, file: str) -> Markup:
        return Markup(pattern).format(url_for("asset", name=file.removeprefix("assets/")))

    styles = [file for chunk in reversed(chunks) for file in chunk.get("css", ())]
    return Markup("").join(
        [
            *(tag('<link rel="stylesheet" href="{}">', file) for file in styles),
            *(tag('<link rel="modulepreload" href="{}">', chunk["file"]) for chunk in chunks[1:]),
            tag('<script type="module" src="{}"></script>', chunks[0]["file"]),
        ]
    )


@cache
def _compressed(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), compresslevel=6)


@allow(May.ANYONE)
def serve(name: str) -> Response:
    path = next((file for file in (FOLDER / "assets").iterdir() if file.name == name), None)
    if path is None:
        raise NotFoundError("There is no such file. Reload the page.")
    response = Response(mimetype=mimetypes.guess_type(name)[0])
    if request.accept_encodings["gzip"]:
        response.data, response.content_encoding = _compressed(path), "gzip"
    else:
        response.data = path.read_bytes()
    # A file's name holds a hash of its content.
    response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    response.vary.add("Accept-Encoding")
    return response
