"""A small labelling programme in which anyone may do anything next, through the API.

Each action takes a random generator. It keeps its own record of what people were shown and what
the server acknowledged, and asserts as it goes that nobody is asked twice or unblinded.
"""

from collections import defaultdict
from itertools import count

from sqlalchemy import select

from app.adjudication import testing
from app.cases import cases, patients
from app.cases.models import Case
from app.core import db
from app.projects import members
from app.projects.ontologies import versions
from app.scheduling.models import BatchCase, BatchReader
from app.work.models import Assignment, Disclosure, Purpose
from ontology import Finding, Ontology
from tests.localising import block, brain
from tests.world import expire_leases, refresh

TREE = Ontology(
    "Small",
    [
        Finding("bleed", "Bleed"),
        Finding(
            "subdural", "Subdural", "bleed", "A crescent.", criticality=5, side=True, mask=True
        ),
        Finding("extradural", "Extradural", "bleed", "A lens.", criticality=5),
        Finding("fracture", "Fracture", definition="A break.", criticality=3),
    ],
)
QUEUES = ("contested", "contested", "test", "audit")
#: Anything else, and above all a 500, is a fault.
ANSWERS = {200, 201, 202, 204, 403, 404, 409}
ACTIONS = []


def action(method):
    ACTIONS.append(method.__name__)
    return method


class Person:
    def __init__(self, world, member):
        self.member, self.name, self.roles = member, member.name, member.roles
        self.client = world.client(self.member)
        #: What is on their screens, for each kind of work. A page may be stale.
        self.pages = defaultdict(list)
        #: For each role, the cases met in it.
        self.met = defaultdict(set)
        shown = select(Case.name).join(Disclosure).where(Disclosure.user_id == member.user_id)
        self.saw_votes = set(db.session().scalars(shown))
        self.localised, self.auditing = set(), set()
        #: (case, finding) pairs that they have answered, and that counted.
        self.read, self.decided = set(), set()
        self.last_read, self.knows_version = None, 1

    def call(self, method, url, body=None, also=()):
        response = self.client.open(url, method=method, json=body)
        assert response.status_code in {*ANSWERS, *also}, (method, url, body, response.text)
        return response.json if response.status_code in (200, 201, 202) else None

    def on(self, page, method, path, body=None, also=()):
        return self.call(method, f"/api/v1/assignments/{page['assignment']}/{path}", body, also)


class Programme:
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

    # What the actions share.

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
        assert case not in person.auditing - person.saw_votes, "An auditor was shown the votes."
        person.saw_votes.add(case)

    # Labellers.

    def next_read(self, person, prefetch=False):
        if (version := self.world.project.ontology_version) > person.knows_version:
            person.call("POST", f"{self.world.api}/ontology/versions/{version}/acknowledgement")
            person.knows_version = version
        given = person.call("POST", f"{self.world.api}/next?prefetch={prefetch}")
        for page in filter(None, [given, given and given.pop("upcoming", None)]):
            assert page.keys() == {"assignment", "case", "ontology_version", "findings", "draft"}
            case, page["asked"] = page["case"]["id"], self.leaves(page["ontology_version"])
            page["asked"] = [id_ for id_ in page["asked"] if id_ in (page["findings"] or [id_])]
            assert person.read.isdisjoint((case, id_) for id_ in page["asked"]), "Asked twice."
            assert page["findings"] or case not in person.localised, "Told the answer first."
            if page["assignment"] not in self.shown:
                self.require_named(person, page["assignment"])
            self.receive(person, "labeller", "read", page)
        return given

    def require_named(self, person, assignment):
        named = (
            select(BatchReader.member_id)
            .join(BatchCase, BatchCase.batch_id == BatchReader.batch_id)
            .join(Assignment, Assignment.case_id == BatchCase.case_id)
            .where(Assignment.id == assignment, Assignment.purpose == Purpose.LIVE)
        )
        readers = db.session().scalars(named).all()
        assert not readers or person.member.id in readers, "Given a batch that is for others."

    def send_read(self, rng, person, page, **more):
        case = page["case"]["id"]
        ticked = [
            id_ for id_ in page["asked"] if rng.random() < (0.7 if id_ == "subdural" else 0.2)
        ]
        if reply := person.on(page, "PUT", "read", {"findings": ticked, "case": case, **more}):
            self.acknowledged[page["assignment"]] = ticked
            person.last_read = page, reply["revision"]
            person.read |= {(case, id_) for id_ in page["asked"] if reply["counted"]}
        return reply

    @action
    def read(self, rng, person=None):
        person = person or rng.choice(self.labellers)
        if page := self.next_read(person):
            person.pages["read"].remove(page)
            assert self.send_read(rng, person, page)["counted"], "Handed out, and not counted."
        return page

    @action
    def prefetch(self, rng):
        self.next_read(rng.choice(self.labellers), prefetch=True)

    @action
    def submit_open_read(self, rng):
        person, page = self.some_page(rng, self.labellers, "read", close=True)
        if page:
            self.send_read(rng, person, page)

    @action
    def save_draft(self, rng):
        person, page = self.some_page(rng, self.labellers, "read")
        if page:
            person.on(page, "PUT", "draft", {"findings": page["asked"][:1]})

    @action
    def amend(self, rng):
        if (person := rng.choice(self.labellers)).last_read:
            page, revision = person.last_read
            self.send_read(rng, person, page, replaces=revision)

    @action
    def skip(self, rng):
        kind = rng.choice(["read", "read", "mask"])
        person, page = self.some_page(rng, self.labellers, kind, close=True)
        if page:
            person.on(page, "POST", "skip", {"reason": "Motion"})

    @action
    def flag(self, rng):
        self.next_read(rng.choice(self.labellers))
        person, page = self.some_page(rng, self.labellers, rng.choice(["read", "mask"]), close=True)
        if page:
            person.on(page, "POST", "flag", {"kind": "unreadable"})

    @action
    def take_masks(self, rng, person=None):
        person = person or rng.choice(self.labellers)
        given = person.call("POST", f"{self.world.api}/localisation/next")
        for target in given["targets"] if given else ():
            assert not {"readers", "outcome"} & target.keys()
            person.localised.add(given["case"]["id"])
            self.receive(person, "labeller", "mask", target | {"case": given["case"]})
        return given

    @action
    def submit_open_mask(self, rng, person=None):
        person, page = self.some_page(
            rng, [person] if person else self.labellers, "mask", close=True
        )
        if page:
            drawn = {
                "side": "left",
                "confirmed": True,
                "mask": block(rng.choice([34, 34, 39])).runs.tolist(),
            }
            body = {"not_seen": True} if rng.random() < 0.15 else drawn
            if person.on(page, "PUT", "localisation", body | {"case": page["case"]["id"]}):
                self.acknowledged[page["assignment"]] = None

    @action
    def localise(self, rng, person=None):
        person = person or rng.choice(self.labellers)
        given = self.take_masks(rng, person)
        while person.pages["mask"]:
            self.submit_open_mask(rng, person)
        return given

    # Adjudicators.

    def show_sheet(self, person, sheet):
        case = sheet["case"]["id"]
        if sheet["blind"]:
            assert "rows" not in sheet
            fresh = [each for each in self.adjudicators if case not in each.saw_votes]
            is_new = sheet["assignment"] not in self.shown
            if is_new and case in person.saw_votes:
                assert all(len(each.roles) > 1 for each in fresh), "An audit was not blind."
            person.auditing.add(case)
        else:
            self.show_votes(person, case)
            if sheet["reason"] == "routine" and not sheet["in_full"]:
                asked = ((case, row["finding"]) for row in sheet["rows"] if row["group"] == "asked")
                assert person.decided.isdisjoint(asked), "Asked to decide twice."
        self.receive(person, "adjudicator", "sheet", sheet)

    @action
    def take_review(self, rng, person=None, queue=None):
        person, queue = person or rng.choice(self.adjudicators), queue or rng.choice(QUEUES)
        url = f"{self.world.api}/adjudication/next?queue={queue}&prefetch={rng.random() < 0.3}"
        if sheet := person.call("POST", url):
            if ahead := sheet.pop("upcoming", None):
                assert "rows" not in ahead, "Fetching ahead showed the votes."
                person.met["adjudicator"].add(ahead["case"]["id"])
            self.show_sheet(person, sheet)
        return sheet

    def send_decision(self, rng, person, sheet, *, may_refer=True):
        case = sheet["case"]["id"]
        if sheet["blind"]:
            if not (
                sheet := person.on(sheet, "PUT", "blind-answer", {"findings": [], "case": case})
            ):
                return None
            person.auditing.discard(case)
            person.saw_votes.add(case)
        leaves = self.leaves(sheet["ontology_version"])
        asked = [row["finding"] for row in sheet["rows"] if row["group"] == "asked"]
        # Leaving the parent indeterminate, or calling a kind of it present, is never contradictory.
        choices = ["present", "present", "absent", "absent", "indeterminate"]
        named = asked + rng.sample(leaves, rng.random() < 0.2)
        verdicts = {id_: rng.choice(choices) for id_ in named if id_ in leaves}
        if "bleed" in asked:
            kinds = versions.tree(self.world.project, sheet["ontology_version"]).children("bleed")
            verdicts[rng.choice(kinds)] = "present"
        body = {"verdicts": verdicts, "rest_absent": sheet["in_full"], "case": case}
        body["ontology_version"] = sheet["ontology_version"]
        if dispute := sheet["dispute"]:
            verdicts.pop(dispute["finding"], None)
            body |= {"answers": {"side": "left", "mask": block().runs.tolist()}, "confirmed": True}
        if may_refer and "fracture" in verdicts and rng.random() < 0.2:
            body["second_opinion"] = [verdicts.pop("fracture") and "fracture"]
        if reply := person.on(sheet, "PUT", "decision", body, also=[422] * may_refer):
            self.acknowledged[sheet["assignment"]] = None
            person.decided |= {(case, id_) for id_ in verdicts if reply["counted"]}
            person.pages["decided"].append(sheet)
        return reply

    @action
    def submit_open_review(self, rng):
        person, sheet = self.some_page(rng, self.adjudicators, "sheet", close=True)
        if sheet:
            self.send_decision(rng, person, sheet)

    @action
    def adjudicate(self, rng, person=None, queue=None):
        person = person or rng.choice(self.adjudicators)
        if sheet := self.take_review(rng, person, queue):
            person.pages["sheet"].remove(sheet)
            reply = self.send_decision(rng, person, sheet, may_refer=False)
            assert reply and reply["counted"], "Handed out, and not counted."  # noqa: PT018
        return sheet

    @action
    def defer(self, rng):
        person, sheet = self.some_page(rng, self.adjudicators, "sheet", close=True)
        if sheet:
            person.on(sheet, "POST", "defer", {})

    @action
    def revise(self, rng):
        person, sheet = self.some_page(rng, self.adjudicators, "decided")
        if sheet and (sheet := person.on(sheet, "GET", "adjudication")):
            self.show_votes(person, sheet["case"]["id"])
            finding = rng.choice(sorted(self.findings()))
            body = {"verdicts": {finding: rng.choice(["present", "absent"])}}
            body |= {
                "replaces": sheet["own"]["revision"],
                "ontology_version": sheet["ontology_version"],
            }
            person.on(sheet, "PUT", "decision", body)

    @action
    def settle_masks(self, rng, person=None):
        to_the_end, person = person is not None, person or rng.choice(self.adjudicators)
        given = person.call("POST", f"{self.world.api}/localisation/disputes/next")
        for target in given["targets"] if given else ():
            self.show_votes(person, given["case"]["id"])
            self.receive(person, "adjudicator", "dispute", target | {"case": given["case"]})
            if not to_the_end and rng.random() < 0.3:
                person.on(target, "POST", "settlement/skip")
                break
            edit = {
                "choice": "edit",
                "side": "left",
                "confirmed": True,
                "mask": block().runs.tolist(),
            }
            body = {"choice": "absent"} if rng.random() < 0.3 else edit
            assert person.on(target, "PUT", "settlement", body), "A dispute could not be settled."
            self.acknowledged[target["assignment"]] = None
        return given

    # Time, workers and the manager.

    @action
    def lapse(self, rng):
        expire_leases()

    @action
    def run_jobs(self, rng):
        self.world.run_jobs()

    @action
    def add_case(self, rng):
        name = f"case-{next(self.numbers)}"
        self.patient_of[name] = name
        self.world.case(brain(), name=name, age=rng.choice([15, 60, 60, 60]))

    @action
    def join(self, rng):
        roles = rng.choice(
            [["labeller"], ["adjudicator"], ["adjudicator"], ["labeller", "adjudicator"]]
        )
        self.add_person(self.world.member(*roles))

    def add_person(self, member):
        person = Person(self.world, member)
        for role in {"labeller", "adjudicator"}.intersection(member.roles):
            getattr(self, f"{role}s").append(person)

    @action
    def answer_flag(self, rng):
        if flags := self.manage("GET", "flags")["flags"]:
            self.manage("PUT", f"flags/{rng.choice(flags)['id']}", {"returned": rng.random() < 0.8})

    @action
    def hold_or_release(self, rng):
        change = rng.choice([{"hold": "A look"}, {"release": True}, {"release": True}])
        self.manage("PATCH", f"cases/{self.some_case(rng)}", change)

    @action
    def make_gold(self, rng):
        self.add_case(rng)
        case = rng.choice([self.some_case(rng), max(self.patient_of)])
        self.manage("PUT", f"keys/{case}", {"use": "gold", "findings": []})

    @action
    def exclude_or_reinstate(self, rng):
        path = f"readers/{rng.choice(self.labellers[:2]).name}/exclusion"
        if self.manage("DELETE", path) is None:
            self.manage("PUT", path, {"reason": "Careless"})

    @action
    def change_tree(self, rng):
        added = {"name": f"Kind {next(self.numbers)}", "parent": rng.choice(["bleed", None])}
        others = [id_ for id_ in self.leaves() if id_ not in ("subdural", "extradural")]
        new_meaning = {"definition": f"Meaning {next(self.numbers)}.", "kind": "meaning"}
        edits = [("POST", "", added)] * 2
        edits += [("PATCH", f"/{id_}", new_meaning) for id_ in others[:1]]
        edits += [("DELETE", f"/{id_}", None) for id_ in others[1:2]]
        method, path, body = rng.choice(edits)
        self.manage(method, f"ontology/draft/findings{path}", body)
        self.manage("POST", "ontology/versions", {"signed_off_by": "The manager"})
        if rng.random() < 0.6:
            self.order_rereads(rng)

    @action
    def order_rereads(self, rng):
        self.manage("POST", "ontology/rereads", {"only_ticked": rng.random() < 0.3}, also=[422])
        if rng.random() < 0.8:
            self.run_jobs(rng)

    @action
    def stop_rereads(self, rng):
        if orders := self.manage("GET", "ontology/rereads"):
            self.manage("DELETE", f"ontology/rereads/{rng.choice(orders)['id']}")

    @action
    def change_rules(self, rng):
        section, name, values = rng.choice(
            [
                ("panel", "reads", [2, 3, 4]),
                ("inclusion", "min_age", [None, 18]),
                ("adjudication", "double_share", [0, 1, 1]),
                ("extra_reads", "budget", [0, 1]),
                ("gold", "rate", [0, 0.5]),
            ]
        )
        self.manage("PATCH", f"settings/{section}", {name: rng.choice(values)})

    @action
    def make_batch(self, rng):
        names = [name for name in sorted(self.patient_of) if name not in self.erased]
        body = {"name": f"batch-{next(self.numbers)}", "readers": self.some_readers(rng)}
        body["cases"] = rng.sample(names, min(len(names), 3))
        self.manage("POST", "batches", body, also=[422])

    @action
    def change_batch(self, rng):
        if batches := self.manage("GET", "batches"):
            path = f"batches/{rng.choice(batches)['batch']}"
            if rng.random() < 0.5:
                self.manage("DELETE", path)
            else:
                self.manage("PATCH", path, {"readers": self.some_readers(rng)})

    def some_readers(self, rng):
        return [each.name for each in rng.sample(self.labellers, rng.choice([0, 1, 2, 3]))]

    @action
    def refer(self, rng):
        finding = rng.choice(sorted(self.findings()))
        self.manage("POST", f"cases/{self.some_case(rng)}/referrals", {"findings": [finding]})

    @action
    def want_in_full(self, rng):
        if (name := self.some_case(rng)) not in self.erased:
            testing.queue_in_full(self.world.project, [cases.find(self.world.project, name).id])

    @action
    def merge_patients(self, rng):
        names = [self.some_case(rng) for _ in range(2)]
        if self.erased.isdisjoint(names):
            with db.writing():
                one, other = (cases.find(self.world.project, name) for name in names)
                patients.move(patients.cases_of(one.patient_id), other.patient)
            old, new = map(self.patient_of.get, names)
            self.patient_of |= {name: new for name, each in self.patient_of.items() if each == old}

    @action
    def erase(self, rng):
        name = self.some_case(rng)
        if name not in self.erased and self.manage("POST", "erasures", {"patient": name}):
            self.erased |= {
                n for n, each in self.patient_of.items() if each == self.patient_of[name]
            }
            for person in (*self.labellers, *self.adjudicators):
                person.met = defaultdict(set, {r: m - self.erased for r, m in person.met.items()})
            self.run_jobs(rng)
        refresh()
