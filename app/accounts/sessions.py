"""Who is calling: a browser's session, checked against forgery, or an API token."""

from dataclasses import dataclass

from flask import Flask, Response, after_this_request, current_app, g, request, session
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from flask_wtf.csrf import CSRFError, CSRFProtect, generate_csrf

from app.accounts import credentials
from app.accounts.models import Kind, User
from app.core import db
from app.core.errors import ForbiddenError, NotSignedInError
from app.core.installation import Installation
from app.core.web import is_api


@dataclass
class _Login(UserMixin):
    """The cookie names a stored session and not the user, so that it can be revoked."""

    id: str
    user: User


def _load(secret: str) -> _Login | None:
    user = credentials.holder(secret, Kind.SESSION)
    return _Login(secret, user) if user else None


def start(user: User) -> None:
    session.clear()
    g.actor = user.name
    login_user(_Login(credentials.issue(user, Kind.SESSION), user))


def issue_token(label: str) -> str:
    """A token for the caller, unless a reset has ended their session since the request began."""
    with db.writing():
        if _load(current_user.id) is None:
            raise NotSignedInError("Your session has ended. Sign in again.")
        return credentials.issue(g.user, Kind.TOKEN, label)


def end() -> None:
    credentials.revoke(current_user.id)
    logout_user()
    session.clear()


def _bearer_token() -> str | None:
    given = request.authorization
    return (given.token or "") if given and given.type == "bearer" and is_api() else None


def identify() -> None:
    """Set `g.user`, which is None for a stranger."""
    token = _bearer_token()
    if token is not None:
        g.user = credentials.holder(token, Kind.TOKEN)
    else:
        g.user = current_user.user if current_user.is_authenticated else None
    g.actor = g.user.name if g.user else "(signed out)"


def check_forgery() -> None:
    """A browser sends its cookie by itself, so a change must carry the page's token too."""
    if _bearer_token() is not None:
        return
    try:
        current_app.extensions["csrf"].protect()
    except CSRFError as error:

        @after_this_request
        def offer_token(response: Response) -> Response:
            # Only our own pages can read this header, as no route allows another origin.
            response.headers["X-CSRFToken"] = generate_csrf()
            return response

        raise ForbiddenError("The page was out of date, so nothing changed. Try again.") from error


def install(app: Flask) -> None:
    installation: Installation = app.extensions["installation"]
    app.config.update(
        SECRET_KEY=installation.keys.derive("cookies"),
        # Browsers share cookies between the ports of a host, as between a demo and a real server.
        SESSION_COOKIE_NAME=f"radquorum_{installation.keys.fingerprint[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=installation.config.public_url.startswith("https:"),
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    CSRFProtect(app)
    manager = LoginManager(app, add_context_processor=False)
    manager.session_protection = None
    manager.user_loader(_load)
