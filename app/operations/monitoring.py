"""The health and metrics routes, the timing of every request, and the answer to one that fails."""

import hmac
import logging
import time
from typing import Any

from flask import Flask, Response, g, make_response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import InternalServerError

from app.accounts import credentials
from app.accounts.models import Kind
from app.core import outages, overtaking, web
from app.core.access import May, allow
from app.core.installation import current
from app.operations import health

RETRY_SECONDS = 5
_SLOW_SECONDS = 5
_UNMATCHED = "(no route)"

log = logging.getLogger(__name__)
pages = web.page_blueprint("operations", __name__)


@pages.get("/health")
@allow(May.ANYONE)
def show_health() -> ResponseReturnValue:
    """Reading goes on without a worker, so its absence takes no server out of service."""
    parts = health.parts()
    serving = all(is_up for part, is_up in parts.items() if part != "worker")
    status = "ok" if all(parts.values()) else "degraded" if serving else "down"
    return {"status": status, **parts}, 200 if serving else 503


def _may_scrape() -> bool:
    given, user = request.authorization, g.user
    if given and given.type == "bearer" and given.token:
        if hmac.compare_digest(given.token.encode(), current().config.metrics_token.encode()):
            return True
        user = credentials.holder(given.token, Kind.TOKEN)
    return bool(user and user.is_admin)


@pages.get("/metrics")
@allow(May.ANYONE)
def show_metrics() -> ResponseReturnValue:
    """Its own token needs no database, so that Prometheus can be told that the database is out."""
    if not _may_scrape():
        message = "Send RADQUORUM_METRICS_TOKEN or an administrator's token as a bearer token.\n"
        return Response(message, 401, {"WWW-Authenticate": "Bearer"}, "text/plain")
    from app.operations import metrics

    return Response(metrics.exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


def _route() -> tuple[str, str]:
    """The method and the route's pattern. The address itself can hold a case's id or a secret."""
    return (request.method, request.url_rule.rule) if request.url_rule else ("", _UNMATCHED)


def _start_clock() -> None:
    g.began = time.perf_counter()


def _count(response: Response) -> Response:
    from app.operations import metrics

    seconds = time.perf_counter() - g.began
    metrics.REQUESTS.labels(*_route(), response.status_code).observe(seconds)
    if seconds > _SLOW_SECONDS:
        log.warning("%s %s took %.0f s.", *_route(), seconds)
    return response


def _log_failure(error: Any) -> None:
    log.error("%s %s failed.", *_route(), exc_info=error)


def _answer_failure(error: Exception) -> ResponseReturnValue:
    _log_failure(error)
    status, message = 500, str(InternalServerError.description)
    if outage := outages.cause(error) or overtaking.cause(error, time.perf_counter() - g.began):
        status, message = 503, f"{outage} Try again shortly, or tell whoever runs this server."
    # The page's top bar would ask the database who this is.
    g.user = None
    g.pop("project", None)
    response = make_response(
        {"message": message, "detail": {}}
        if web.is_api()
        else render_template("error.html", status=status, message=message),
        status,
    )
    if outage:
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response


def install(app: Flask) -> None:
    app.register_blueprint(pages)
    app.before_request_funcs.setdefault(None, []).insert(0, _start_clock)
    app.after_request(_count)
    app.register_error_handler(Exception, _answer_failure)
    vars(app).update(log_exception=_log_failure)  # Flask's own quotes the address.
