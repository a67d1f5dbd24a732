"""Signing in by OpenID Connect. The provider says who someone is; an invitation lets them in."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from flask import Flask, current_app, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from app.accounts import credentials, sessions, users
from app.accounts.models import Kind, User
from app.accounts.routes import next_page
from app.core import db
from app.core.access import May, allow
from app.core.errors import ConflictError, ForbiddenError, NotFoundError
from app.core.installation import current
from app.core.web import page_blueprint
from config import Provider

_PASSWORD_ROUTES = ("accounts.sign_in", "accounts.invitation", "accounts.change_password")

log = logging.getLogger(__name__)
pages = page_blueprint("oidc", __name__)


def _provider() -> Provider:
    if (provider := current().config.provider) is None:
        raise NotFoundError("This installation has no OpenID Connect provider. Use a password.")
    return provider


@contextmanager
def _client() -> Iterator[Any]:
    """Authlib is slow to load, so only an installation that uses it does."""
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.flask_client import OAuth
    from requests import RequestException

    provider, extensions = _provider(), current_app.extensions
    if "oidc" not in extensions:
        extensions["oidc"] = OAuth(current_app).register(
            "provider",
            client_id=provider.client_id,
            client_secret=provider.client_secret,
            server_metadata_url=f"{provider.issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email",
                "code_challenge_method": "S256",
                "default_timeout": 15,
            },
        )
    try:
        yield extensions["oidc"]
    except RequestException as error:
        log.warning("The OpenID Connect provider did not answer: %s.", type(error).__name__)
        raise ConflictError(
            f"{provider.name} is not answering. Try again, or tell whoever runs this server."
        ) from error
    except AuthlibBaseError as error:
        log.warning("An OpenID Connect sign-in was refused: %s.", type(error).__name__)
        raise ForbiddenError(
            f"{provider.name} did not confirm who you are ({str(error.error)[:40]}). "
            "Start again from the sign-in page."
        ) from error


@pages.get("/sign-in/oidc")
@allow(May.ANYONE)
def begin() -> ResponseReturnValue:
    """A link and not a form, since the content security policy keeps forms to this site."""
    session["oidc"] = {
        "next": next_page()[:500],
        "invitation": request.args.get("invitation", "")[:99],
    }
    with _client() as client:
        response: ResponseReturnValue = client.authorize_redirect(url_for(".end", _external=True))
    return response


@pages.get("/sign-in/oidc/callback")
@allow(May.ANYONE)
def end() -> ResponseReturnValue:
    with _client() as client:
        token = client.authorize_access_token()
        claims, wanted = token.get("userinfo"), session.pop("oidc", None)
        if not (claims and wanted):
            raise ForbiddenError("This sign-in is incomplete. Start again from the sign-in page.")
        external_id = current().keys.hash("oidc", f"{claims['iss']} {claims['sub']}")
        address = _verified_address(claims)
        needs_address = not (address or wanted["invitation"] or _known(external_id))
        if needs_address and client.load_server_metadata().get("userinfo_endpoint"):
            # Given the token, Authlib refuses an answer about another subject.
            address = _verified_address(client.userinfo(token=token))
    with db.writing():
        sessions.start(_account(external_id, wanted["invitation"], address))
    return redirect(wanted["next"], 303)


def _verified_address(claims: Mapping[str, Any]) -> str:
    """Entra sends no `email_verified`. Its `xms_edov` says that the domain's owner vouches."""
    is_verified = claims.get("email_verified", claims.get("xms_edov")) in (True, "true", "1")
    return str(claims.get("email") or "") if is_verified else ""


def _known(external_id: str) -> User | None:
    return db.session().scalar(select(User).filter_by(external_id=external_id))


def _invited_by_email(address: str) -> User | None:
    """The account named by this address, while its first invitation is open."""
    user = users.named(address) if "@" in address else None
    return user if user and not user.has_joined and credentials.has(user, Kind.INVITATION) else None


def _account(external_id: str, invitation: str, address: str) -> User:
    """After the first time only the issuer and subject count: an address can pass to another."""
    name, known = _provider().name, _known(external_id)
    invited = credentials.invited(invitation) if invitation else None
    if known and invited and known is not invited:
        raise ConflictError(f"Your {name} identity belongs to the account {known.name} here.")
    user = invited or known or _invited_by_email(address)
    if user is None or user.is_disabled:
        unconfirmed = "" if user or address else " It gave no verified e-mail address for you."
        raise ForbiddenError(
            f"{name} knows you, but you have no account here.{unconfirmed} Accounts are by "
            "invitation: open your link, or ask your project's manager for one."
        )
    if invited or not known:
        g.actor = user.name
        users.set_way_in(user, external_id=external_id)
    return user


def _refuse_passwords() -> None:
    if request.method == "POST" and request.endpoint in _PASSWORD_ROUTES:
        raise ForbiddenError(f"Passwords are turned off here. Sign in with {_provider().name}.")


def install(app: Flask) -> None:
    provider = app.jinja_env.globals["provider"] = app.extensions["installation"].config.provider
    app.register_blueprint(pages)
    if provider and provider.is_only_way:
        app.before_request(_refuse_passwords)
