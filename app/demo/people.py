"""A login for each role, and a crowd of mixed skill."""

from app.accounts import users
from app.core.access import Role
from app.demo.sample import Demo, SimulatedReader
from app.projects import members

# Sensitivity and overcall rate.
_SKILLS = ((0.95, 0.01), (0.9, 0.02), (0.85, 0.02), (0.8, 0.04), (0.7, 0.05), (0.55, 0.1))


def populate(demo: Demo) -> None:
    for role in Role:
        waiver = "The demo's login." if role == Role.LABELLER else None
        demo.logins[role] = members.add(demo.project, users.add(role), role, waive_gate=waiver)
    for number, skill in enumerate(_SKILLS, 1):
        user = users.add(f"simulated-{number}")
        member = members.add(demo.project, user, Role.LABELLER, waive_gate="A simulated reader.")
        members.describe(member, "Simulated reader", None)
        demo.crowd.append(SimulatedReader(member, *skill))
