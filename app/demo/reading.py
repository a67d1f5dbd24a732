"""Cases that the crowd has read, and cases that wait for the labeller's login."""

from app.cases.models import Case
from app.core import db
from app.demo.sample import Demo
from app.imaging.phantom import FINDINGS
from app.reading import reads
from app.work import leases, tasks
from app.work.models import Kind

READ_IN_FULL, WAITING = 36, 4
_SHARP = (28, 256, 256)


def read(demo: Demo, case: Case, readers: int) -> None:
    for number in demo.rng.permutation(len(demo.crowd))[:readers]:
        reader = demo.crowd[number]
        with db.writing():
            assignment = leases.claim(tasks.of(case, Kind.PANEL), reader.member)
            reads.submit(
                assignment,
                demo.answer(reader, case),
                active_seconds=demo.rng.lognormal(4.4, 0.4),
                share_viewed=demo.rng.uniform(reader.sensitivity, 1),
            )


def populate(demo: Demo) -> None:
    for _ in range(READ_IN_FULL):
        demo.read_cases.append(case := demo.add_case(demo.some_findings()))
        read(demo, case, 3)
    for number in range(WAITING):
        findings = FINDINGS[number::WAITING][:2]
        case = demo.add_case(findings, _SHARP, patient=f"waiting-{number}")
        if number == 0:
            earlier = demo.add_case((), _SHARP, patient="waiting-0", day=-210, age=case.age)
            read(demo, earlier, 3)
        read(demo, case, 2)
