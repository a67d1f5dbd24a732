"""Training cases, a newcomer at the gate, hidden gold, a flagged key and a paused reader."""

from app.accounts import users
from app.cases.models import Case, Use
from app.core import db, events
from app.core.access import Role
from app.demo.sample import Demo, SimulatedReader
from app.gate import assessment, keys, practice
from app.gate.settings import GateSettings
from app.imaging.phantom import FINDINGS
from app.projects import members
from app.reading import reads
from app.work import leases, tasks
from app.work.models import Kind, Purpose

PRACTICE, ASSESSMENT, GOLD = 2, 5, 7
_SMALL = (10, 96, 96)


def _keyed(demo: Demo, use: Purpose, number: int, findings: int) -> Case:
    planted = [FINDINGS[(number + 3 * at) % len(FINDINGS)] for at in range(findings)]
    case = demo.add_case(planted, _SMALL, use=Use.TRAINING)
    side = demo.phantoms[case.id].sides[planted[0]]
    keys.curate(case, use, planted, f"A phantom. Compare the {side} side with the other.")
    return case


def _answer_gold(demo: Demo, reader: SimulatedReader, case: Case) -> None:
    assignment = leases.claim(tasks.of(case, Kind.GOLD), reader.member)
    seconds, viewed = 90 * reader.sensitivity + 4, max(reader.sensitivity, 0.1)
    reads.submit(assignment, demo.answer(reader, case), active_seconds=seconds, share_viewed=viewed)


def populate(demo: Demo) -> None:
    sizes = {"assessment_cases": ASSESSMENT, "least_cases": ASSESSMENT, "practice_cases": 0}
    GateSettings.change(demo.project, sizes)
    with db.writing():
        for number in range(PRACTICE):
            _keyed(demo, Purpose.PRACTICE, 5 + number, 1)
        for number in range(ASSESSMENT):
            _keyed(demo, Purpose.ASSESSMENT, number, 1)
        gold = [_keyed(demo, Purpose.GOLD, number, 4) for number in range(GOLD)]
        # A key that lacks a finding, for the strong readers to catch.
        wrong = demo.phantoms[gold[0].id].findings[1:]
        keys.curate(gold[0], Purpose.GOLD, wrong)
        for reader in demo.crowd[:3]:
            for case in gold[1::-1]:
                _answer_gold(demo, SimulatedReader(reader.member, 1, 0), case)

        member = members.add(demo.project, users.add("simulated-idler"), Role.LABELLER)
        members.describe(member, "Simulated reader", None)
        practice.acknowledge_definitions(member)
        while given := assessment.next_for(member):
            reads.submit(given[0], demo.phantoms[given[0].case_id].findings)
        for case in gold[1:]:
            events.follow_now()
            if member.is_qualified:
                _answer_gold(demo, SimulatedReader(member, 0, 0), case)
    GateSettings.change(demo.project, {"practice_cases": None})
    demo.more_logins.append(members.add(demo.project, users.add("newcomer"), Role.LABELLER))
