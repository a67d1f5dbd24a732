"""Telling a labeller, and their managers, that a pause has begun or ended."""

from app.accounts import notices
from app.core.access import May
from app.projects import members
from app.projects.models import Member


def tell(member: Member, work: str, state: str, page: str, advice: str = "") -> None:
    project = member.project
    subject, own = f"Your {work} are {state}", [member.user] if member.user else []
    notices.send(
        own, subject, f"{subject} in {project}.{advice}", notices.project_path(project, page)
    )
    notices.send(
        members.who_may(project, May.MANAGE_ANSWERS),
        f"A labeller is {state}",
        f"{member.name} is {state} in {project}.",
        notices.project_path(project, f"/people/{member.id}"),
    )
