"""Who may do what. A route that names no entry of this table is refused to everyone."""

from collections.abc import Callable, Collection
from enum import Enum, StrEnum, auto
from typing import Any, TypeVar


class Role(StrEnum):
    LABELLER = "labeller"
    ADJUDICATOR = "adjudicator"
    STUDY_READER = "study-reader"
    ANALYST = "analyst"
    MANAGER = "manager"


class May(Enum):
    # Outside a project.
    ANYONE = auto()
    SIGNED_IN = auto()
    #: The route's `assignment` is the caller's own, and they still hold the role that it needs.
    WORK_ON_OWN_ASSIGNMENT = auto()
    CREATE_PROJECTS = auto()
    ADMINISTER = auto()
    # Inside the route's `project`.
    VIEW_PROJECT = auto()
    LABEL = auto()
    ADJUDICATE = auto()
    RATE = auto()
    MANAGE = auto()
    #: Any case's images and report, without an assignment.
    VIEW_CASES = auto()
    #: Other people's reads and masks, scores, decisions and readers' figures.
    VIEW_ANSWERS = auto()
    #: Manager's actions that show answers.
    MANAGE_ANSWERS = auto()
    #: The backlog and the audit's totals, which show no case's answers.
    FOLLOW_ADJUDICATION = auto()
    CURATE = auto()
    EXPORT = auto()
    EVALUATE_MODELS = auto()


_BLIND = frozenset({Role.LABELLER, Role.STUDY_READER})
_DATA_TEAM = frozenset({Role.ANALYST, Role.MANAGER})

#: permission: (roles that have it, roles that lose it whatever else they are)
TABLE: dict[May, tuple[Collection[Role], Collection[Role]]] = {
    May.VIEW_PROJECT: (set(Role), ()),
    May.LABEL: ({Role.LABELLER}, ()),
    May.ADJUDICATE: ({Role.ADJUDICATOR}, ()),
    May.RATE: ({Role.STUDY_READER}, ()),
    May.MANAGE: ({Role.MANAGER}, ()),
    May.VIEW_CASES: (_DATA_TEAM, ()),
    May.VIEW_ANSWERS: (_DATA_TEAM, _BLIND),
    May.MANAGE_ANSWERS: ({Role.MANAGER}, _BLIND),
    May.FOLLOW_ADJUDICATION: (_DATA_TEAM | {Role.ADJUDICATOR}, ()),
    May.CURATE: ({Role.MANAGER, Role.ADJUDICATOR}, _BLIND),
    May.EXPORT: (_DATA_TEAM, _BLIND),
    May.EVALUATE_MODELS: (_DATA_TEAM, _BLIND | {Role.ADJUDICATOR}),
}

#: Groups that are kept apart, unless a manager records an exception.
SEPARATE = frozenset({Role.LABELLER, Role.ADJUDICATOR, Role.STUDY_READER})


def refusal(roles: Collection[str], permission: May) -> str | None:
    """Why someone with these roles in a project lacks a permission, or None if they have it."""
    granted, withheld = TABLE[permission]
    if not any(role in roles for role in granted):
        return f"This needs the role of {' or '.join(sorted(granted))} in the project."
    for role in sorted(withheld):
        if role in roles:
            return f"This is hidden from you while you have the role of {role}, to keep you blind."
    return None


View = TypeVar("View", bound=Callable[..., object])


def allow(
    permission: May,
    *,
    max_bytes: int | None = None,
    admit: Callable[[dict[str, Any]], None] | None = None,
) -> Callable[[View], View]:
    """Declare what a route needs. It goes directly below the route's decorator.

    `max_bytes` lets those who have the permission send a larger body than usual. `admit` is
    given the route's arguments, and checks a permission that depends on them.
    """

    def declare(view: View) -> View:
        vars(view).update(permission=permission, max_bytes=max_bytes, admit=admit)
        return view

    return declare
