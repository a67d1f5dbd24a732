"""What every route shares: blueprints, error answers, protective headers and template filters."""

from datetime import datetime
from typing import Any
from urllib.parse import unquote, urlsplit

from flask import (
    Blueprint,
    Flask,
    Response,
    flash,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.routing import IntegerConverter
from werkzeug.utils import secure_filename

from app.core import assets
from app.core.api import PREFIX
from app.core.errors import HTTP_STATUS, NotSignedInError, UnfitError
from radquorum import wording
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


def _origin() -> str | None:
    """The page of ours that the request came from."""
    origin = urlsplit(request.referrer or "")
    if origin.netloc != request.host:
        return None
    path = "/" + origin.path.lstrip("/\\")
    return f"{path}?{origin.query}" if origin.query else path


def back(
    message: str | None = None, category: str = "good", field: str = ""
) -> ResponseReturnValue:
    """Return to the page whose form was just sent, with a message.

    After a "bad" one the form keeps what was typed, and the message stands beside `field`.
    """
    if message:
        flash(message[:1500], category)  # It travels in a cookie.
    if category == "bad":
        session["refused"] = field[:100]
    return redirect(_origin() or "/", 303)


def show_once(label: str, secret: str, page: str) -> ResponseReturnValue:
    """Go to a page that shows a secret, ready to copy. Reloading it makes no second one."""
    flash(f"{label}\n{secret}", "secret")
    return redirect(page, 303)


def _take_refusal() -> str | None:
    """The field at fault, or "" for a whole form, if this page follows a refusal."""
    field: str | None = session.pop("refused", None)
    return field


def attachment(response: Response, name: str) -> Response:
    """Have the browser save the response under this name."""
    response.headers.set("Content-Disposition", "attachment", filename=secure_filename(name))
    return response


def _is_from_form() -> bool:
    """A posted form, or one that asks its own page for something else, as a filter does."""
    if is_api() or (origin := _origin()) is None:
        return False
    if request.method == "POST":
        return True
    came_from, query = urlsplit(origin), request.query_string.decode(errors="replace")
    return unquote(came_from.path) == request.path and query not in ("", came_from.query)


def _answer(status: int, message: str, detail: Any = None, field: str = "") -> ResponseReturnValue:
    if is_api():
        return {"message": message, "detail": detail or {}}, status
    if status < 500 and _is_from_form():
        return back(message, "bad", field)
    return render_template("error.html", status=status, message=message), status


def _to_sign_in() -> ResponseReturnValue:
    wanted = request.full_path.rstrip("?") if request.method == "GET" else _origin()
    if request.method == "POST" and wanted and request.endpoint != "accounts.sign_out":
        flash("Your session had ended. Sign in to return to what you typed, and send it again.")
        session["refused"] = ""
    return redirect(url_for("accounts.sign_in", next=wanted))


def _refuse(error: InputError) -> ResponseReturnValue:
    status = next(code for kind, code in HTTP_STATUS.items() if isinstance(error, kind))
    if isinstance(error, NotSignedInError) and not is_api():
        return _to_sign_in()
    message = error.in_words() if isinstance(error, UnfitError) and not is_api() else str(error)
    if is_api() and request.authorization:  # A program, and not one of our own pages.
        message = error.with_hint()
    return _answer(status, message, getattr(error, "detail", None), error.at_fault())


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


def install(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.url_map.converters["int"] = _RowId
    app.register_error_handler(InputError, _refuse)
    app.register_error_handler(HTTPException, _refuse_http)
    app.after_request(_protect)
    app.register_blueprint(page_blueprint("core", __name__))
    app.add_url_rule("/assets/<name>", "asset", assets.serve)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(bundle=assets.bundle, g=g, take_refusal=_take_refusal)
    app.jinja_env.filters.update(moment=_moment, thousands="{:,}".format)
    for name in ("counted", "plural", "decimal", "signed", "percent", "duration"):
        app.jinja_env.filters[name] = getattr(wording, name)
