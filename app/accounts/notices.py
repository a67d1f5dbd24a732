"""Telling someone of something, in the page and by e-mail."""

from collections.abc import Iterable
from datetime import timedelta
from urllib.parse import quote

from sqlalchemy import Select, delete, select, update

from app.accounts import addresses, mail
from app.accounts.models import Notice, User
from app.core import db
from app.core.columns import now

KEPT = timedelta(days=90)


def project_path(project: object, page: str = "") -> str:
    """A job or a command has no request to build an address from."""
    return f"/projects/{quote(str(project))}{page}"


def send(to: Iterable[User], subject: str, text: str, path: str, *, once: bool = False) -> None:
    """Nothing of a patient goes in a notice, not even a case's id: it leaves by e-mail, and stays
    after an erasure. `once` spares those who have yet to look at an earlier one about this page.
    """
    with db.writing() as session:
        for user in to:
            if user.is_disabled or (once and db.count(unseen(user).filter_by(path=path))):
                continue
            session.add(Notice(user_id=user.id, text=text, path=path))
            mail.post(addresses.for_notices(user), subject, text, path)


def administrators() -> list[User]:
    return list(db.session().scalars(select(User).where(User.is_admin, ~User.is_disabled)))


def of(user: User) -> Select[Notice]:
    return select(Notice).filter_by(user_id=user.id).order_by(Notice.id.desc())


def unseen(user: User) -> Select[Notice]:
    return of(user).where(~Notice.is_seen)


def mark_seen(found: Select[Notice]) -> None:
    if ids := db.session().scalars(found.with_only_columns(Notice.id)).all():
        with db.writing() as session:
            session.execute(update(Notice).where(Notice.id.in_(ids)).values(is_seen=True))


def sweep() -> None:
    with db.writing() as session:
        session.execute(delete(Notice).where(Notice.created_at < now() - KEPT))
