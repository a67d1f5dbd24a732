"""A small labelling programme in which anyone may do anything next, through the API.

Each action takes a random generator. It keeps its own record of what people were shown and what
the server acknowledged, and asserts as it goes that nobody is asked twice or unblinded.
"""

from itertools import count

from sqlalchemy import select

from app.cases import cases
from app.core import db
from app.projects import members
from app.projects.ontologies import versions
from app.work.models import Kind, Task
from ontology import Ontology
from tests.questioning import BEST, CAUSE, SACS, SHIFT, SIGNS
from tests.workflow.adjudicators import Adjudicating
from tests.workflow.keying import Keying
from tests.workflow.labellers import Labelling
from tests.workflow.managers import Managing
from tests.workflow.people import Person
from tests.workflow.speaking import Speaking

TREE = Ontology.from_dict(
    [
        {"id": "bleed", "name": "Bleed", "questions": [SHIFT]},
        {"id": "subdural", "name": "Subdural", "parent": "bleed", "definition": "A crescent."}
        | {"criticality": 5, "side": True, "mask": True, "questions": [CAUSE, SIGNS]},
        {"id": "extradural", "name": "Extradural", "parent": "bleed", "definition": "A lens."}
        | {"criticality": 5, "questions": [SACS, BEST | {"when": "after"}]},
        {"id": "fracture", "name": "Fracture", "definition": "A break.", "criticality": 3},
    ]
)


class Programme(Labelling, Adjudicating, Managing, Speaking, Keying):
    def __init__(self, world):
        """With the people and cases that the world has, and a manager."""
        self.world, self.manager = world, Person(world, world.member("manager"))
        self.labellers, self.adjudicators = [], []
        for member in members.everyone(world.project):
            self.add_person(member)
        self.numbers, self.patient_of, self.erased = count(1), {}, set()
        self.patient_of |= {
            each["id"]: each["patient"] for each in self.manage("GET", "cases")["cases"]
        }
        #: By assignment: the case that it was shown with, and its last acknowledged answer.
        self.shown, self.acknowledged = {}, {}
        #: By assignment: its last acknowledged answers to questions, by finding.
        self.answered = {}

    def manage(self, method, path, body=None, also=()):
        return self.manager.call(method, f"{self.world.api}/{path}", body, also)

    def findings(self, version=None):
        return versions.tree(self.world.project, version).descendants(None)

    def leaves(self, version=None):
        return sorted(versions.tree(self.world.project, version).leaves)

    def some_case(self, rng):
        return rng.choice(sorted(self.patient_of))

    def some_page(self, rng, people, kind, *, close=False):
        if not (open_ := [(each, page) for each in people for page in each.pages[kind]]):
            return None, None
        person, page = rng.choice(open_)
        if close:
            person.pages[kind].remove(page)
        return person, page

    def receive(self, person, role, kind, page):
        case = page["case"]["id"]
        assert self.shown.setdefault(page["assignment"], case) == case, "An id was reused."
        elsewhere = (name for other, met in person.met.items() if other != role for name in met)
        assert self.patient_of[case] not in map(self.patient_of.get, elsewhere), "Met in two roles."
        person.met[role].add(case)
        others = [each for each in person.pages[kind] if each["assignment"] != page["assignment"]]
        person.pages[kind] = [*others, page]

    def show_votes(self, person, case):
        if case in person.auditing - person.saw_votes:
            # A colleague may have finished the audit, or the case may have left live work.
            audits = select(Task).filter_by(kind=Kind.AUDIT, is_open=True)
            audits = audits.filter_by(case_id=cases.find(self.world.project, case).id)
            assert not db.count(audits), "An auditor was shown the votes."
        person.saw_votes.add(case)
