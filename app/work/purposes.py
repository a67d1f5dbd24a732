"""Who does each kind of work, and what they are shown."""

from app.cases.material import View
from app.core.access import Role
from app.work.models import Purpose

ROLE = dict.fromkeys(Purpose, Role.LABELLER) | {
    Purpose.ADJUDICATION: Role.ADJUDICATOR,
    Purpose.STUDY: Role.STUDY_READER,
}

VIEW = dict.fromkeys(Purpose, View.FROZEN) | {
    Purpose.ADJUDICATION: View.EVERYTHING,
    Purpose.STUDY: View.BLIND,
}
#: For labellers who are past the gate.
GATED = (Purpose.LIVE, Purpose.GOLD, Purpose.LOCALISATION)
