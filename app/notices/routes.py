"""The bell in the top bar, and someone's own notices."""

from datetime import datetime

from flask import g, render_template, request
from flask.typing import ResponseReturnValue
from typing_extensions import TypedDict

from app.accounts import addresses, mail, notices
from app.core import db
from app.core.access import May, allow
from app.core.api import Operations
from app.core.paging import Listed, Paged, paginate
from app.core.web import back, page_blueprint
from app.threads import audience

pages = page_blueprint("notices", __name__)
api = Operations("notices", __name__)


class Bell(TypedDict):
    unseen: int
    #: The pages of the urgent findings that wait for the caller, oldest first.
    urgent: list[str]


class OwnNoticeRecord(TypedDict):
    text: str
    url: str
    at: datetime
    seen: bool


class Notices(Listed):
    notices: list[OwnNoticeRecord]


@api.get("/my/bell")
@allow(May.SIGNED_IN)
def bell() -> Bell:
    """How many notices the caller has not seen, and the urgent findings that wait for them."""
    urgent = [audience.path_of(each) for each in audience.urgent_for(g.user)]
    return {"unseen": db.count(notices.unseen(g.user)), "urgent": urgent}


@api.get("/my/notices")
@allow(May.SIGNED_IN)
def listed(query: Paged) -> Notices:
    """The caller's notices, newest first."""
    page = query.of(notices.of(g.user))
    found: list[OwnNoticeRecord] = [
        {"text": each.text, "url": each.path, "at": each.created_at, "seen": each.is_seen}
        for each in page.rows
    ]
    return {"notices": found, "has_next": page.has_next}


@pages.get("/notices")
@allow(May.SIGNED_IN)
def index() -> ResponseReturnValue:
    new = {each.id for each in db.session().scalars(notices.unseen(g.user))}
    notices.mark_seen(notices.unseen(g.user))
    return render_template(
        "notices/index.html",
        page=paginate(notices.of(g.user)),
        new=new,
        address=addresses.for_notices(g.user),
        failed=[each for each in mail.outbox() if each.error] if g.user.is_admin else [],
    )


@pages.post("/notices")
@allow(May.SIGNED_IN)
def change_address() -> ResponseReturnValue:
    addresses.change(g.user, request.form["email"], is_vouched=False)
    address = addresses.for_notices(g.user)
    return back(f"Your notices go to {address}." if address else "You get no notices by e-mail.")
