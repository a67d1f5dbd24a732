"""What every route shares: blueprints, error answers, protective headers and template filters."""

from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.routing import IntegerConverter
from werkzeug.utils import secure_filename

from app.core import assets
from app.core.api import PREFIX
from app.core.errors import HTTP_STATUS, NotSignedInError
from radquorum.errors import InputError

#: A route that takes files raises its own limit in `allow`.
MAX_REQUEST_BYTES = 4 << 20

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; worker-src 'self' blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def page_blueprint(name: str, module: str) -> Blueprint:
    """Pages, with their templates in a `templates` folder beside the module."""
    return Blueprint(name, module, template_folder="templates")


def is_api() -> bool:
    return request.path.startswith(f"{PREFIX}/")


def back(message: str | None = None, category: str = "good") -> ResponseReturnValue:
    """Return to the page whose form was just sent, with a message."""
    if message:
        flash(message[:1500], category)  # It travels in a cookie.
    origin = urlsplit(request.referrer or "")
    path = "/" + origin.path.lstrip("/\\") if origin.netloc == request.host else "/"
    return redirect(f"{path}?{origin.query}" if origin.query else path, 303)


def attachment(response: Response, name: str) -> Response:
    """Have the browser save the response under this name."""
    response.headers.set("Content-Disposition", "attachment", filename=secure_filename(name))
    return response


def _answer(status: int, message: str, detail: Any = None) -> ResponseReturnValue:
    if is_api():
        return {"message": message, "detail": detail or {}}, status
    return render_template("error.html", status=status, message=message), status


def _refuse(error: InputError) -> ResponseReturnValue:
    status = next(code for kind, code in HTTP_STATUS.items() if isinstance(error, kind))
    if not is_api():
        if isinstance(error, NotSignedInError):
            wanted = request.full_path.rstrip("?") if request.method == "GET" else None
            return redirect(url_for("accounts.sign_in", next=wanted))
        if request.method == "POST" and request.referrer and status in (409, 422, 429):
            return back(str(error), "bad")
    return _answer(status, str(error), getattr(error, "detail", None))


def _refuse_http(error: HTTPException) -> ResponseReturnValue:
    message = error.description or error.name
    if isinstance(error, RequestEntityTooLarge):
        message = f"This request may hold at most {(request.max_content_length or 0) >> 20} MB."
    elif is_api() and request.url_rule is None:
        message = f"There is no operation {request.method} {request.path[:200]}. See /api/docs."
    return _answer(error.code or 500, message)


def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


class _RowId(IntegerConverter):
    """A number too large for an id column matches no route."""

    regex = r"[0-9]{1,9}"


def _moment(value: datetime | None) -> str:
    return f"{value:%Y-%m-%d %H:%M} UTC" if value else "–"


def _counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def install(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.url_map.converters["int"] = _RowId
    app.register_error_handler(InputError, _refuse)
    app.register_error_handler(HTTPException, _refuse_http)
    app.after_request(_protect)
    app.register_blueprint(page_blueprint("core", __name__))
    app.add_url_rule("/assets/<name>", "asset", assets.serve)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(bundle=assets.bundle, g=g)
    app.jinja_env.filters.update(moment=_moment, counted=_counted, thousands="{:,}".format)
