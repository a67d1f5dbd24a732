"""What labellers do in a `Programme`."""

from sqlalchemy import select

from app.cases.models import Case
from app.core import db
from app.projects.ontologies import versions
from app.questions.models import Answer
from app.scheduling.models import BatchCase, BatchReader
from app.work.models import Assignment, Purpose
from tests.workflow.answers import some_answers
from tests.workflow.people import action


class Labelling:
    def acknowledge(self, person):
        if (version := self.world.project.ontology_version) > person.knows_version:
            person.call("POST", f"{self.world.api}/ontology/versions/{version}/acknowledgement")
            person.knows_version = version

    def next_read(self, person, prefetch=False):
        self.acknowledge(person)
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
        asked = (person.on(page, "GET", "questions") or {}).get("findings", {})
        present = versions.tree(self.world.project, page["ontology_version"]).present(ticked)
        answers = {
            finding: some_answers(rng, questions)
            for finding, questions in asked.items()
            if finding in present and rng.random() < 0.9
        }
        body = {"findings": ticked, "answers": answers, "case": case, **more}
        if reply := person.on(page, "PUT", "read", body):
            self.answered[page["assignment"]] = answers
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
            person.on(
                page, "PUT", "draft", {"findings": page["asked"][:1], "answers": {"bleed": {}}}
            )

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
        self.acknowledge(person)
        given = person.call("POST", f"{self.world.api}/localisation/next")
        for target in given["targets"] if given else ():
            assert not {"readers", "outcome"} & target.keys()
            person.localised.add(given["case"]["id"])
            if target["assignment"] not in self.shown:
                self.require_unanswered(person, given["case"]["id"], target)
            self.receive(person, "labeller", "mask", target | {"case": given["case"]})
        return given

    def require_unanswered(self, person, case, target):
        query = select(Answer.questions).join(Answer.case).where(Case.name == case)
        query = query.where(Answer.member_id == person.member.id, Answer.counted)
        with_read = query.where(Answer.finding == target["finding"], Answer.target_id.is_(None))
        asked = {each["id"] for each in target["questions"]}
        assert not any(map(asked.issubset, db.session().scalars(with_read))), "Asked again."

    def send_answers(self, rng, person, page, **more):
        answers = {} if rng.random() < 0.1 else some_answers(rng, page["questions"])
        body = {"answers": answers, "not_seen": not answers, "confirmed": True, **more}
        if person.on(page, "PUT", "localisation", body | {"case": page["case"]["id"]}):
            self.acknowledged[page["assignment"]] = None
            self.answered[page["assignment"]] = {page["finding"]: answers}

    @action
    def amend_answers(self, rng):
        person = rng.choice(self.labellers)
        if last := person.call("GET", f"{self.world.api}/last-answers"):
            page = rng.choice(last["targets"]) | {"case": last["case"]}
            self.shown.setdefault(page["assignment"], last["case"]["id"])
            self.send_answers(rng, person, page, replaces=page["own"]["revision"])

    @action
    def submit_open_mask(self, rng, person=None):
        person, page = self.some_page(
            rng, [person] if person else self.labellers, "mask", close=True
        )
        if page:
            self.send_answers(rng, person, page)

    @action
    def localise(self, rng, person=None):
        person = person or rng.choice(self.labellers)
        given = self.take_masks(rng, person)
        while person.pages["mask"]:
            self.submit_open_mask(rng, person)
        return given
