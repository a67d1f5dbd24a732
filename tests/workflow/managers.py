"""What time, workers and the manager do in a `Programme`."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import polars as pl
from sqlalchemy import select

from app.adjudication import testing
from app.assistance import label_errors, ordering
from app.cases import cases, patients
from app.core import db, jobs
from app.core.errors import ConflictError
from app.predictions import importing, mask_files, outputs
from app.projects.ontologies import versions
from app.scoring.models import CaseSummary
from ontology.question_entries import questions_of
from ontology.succession import MEANING, succeed
from radquorum.tables.table import Table
from tests.localising import block, brain
from tests.questioning import BEST, CAUSE, GRADE, SHIFT, SIGNS
from tests.workflow.people import Person, action
from tests.world import expire_leases, refresh

#: What a manager may add, retire, bring back or give a new meaning.
QUESTIONS = questions_of([GRADE, CAUSE, SIGNS, SHIFT | {"when": "after"}, BEST | {"series": "DWI"}])


class Managing:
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
    def change_questions(self, rng):
        project, question = self.world.project, rng.choice(QUESTIONS)
        tree = versions.tree(project)
        finding, meanings = tree[rng.choice(["subdural", "extradural"])], {}
        live = [each for each in finding.questions if not each.retired]
        if (same := next((q for q in live if q.name == question.name), None)) is None:
            cause = next((each.id for each in live if each.name == CAUSE["name"]), None)
            if cause or not question.depends_on:
                live.append(replace(question, depends_on=question.depends_on and cause))
        elif rng.random() < 0.5:
            meanings = {f"{finding.id}/{same.id}": MEANING}
        else:
            live = [each for each in live if same.id not in (each.id, each.depends_on)]
        changed = replace(finding, questions=tuple(live), mask=finding.mask ^ (rng.random() < 0.1))
        proposed = tree.with_findings(changed if e is finding else e for e in tree.findings)
        versions.publish(project, succeed(tree, proposed, meanings).tree)

    @action
    def ask_for_second_look(self, rng):
        if finished := self.manage("GET", "masks/results?stage=finished")["results"]:
            one = rng.choice(finished)
            path = f"cases/{one['case']}/masks/{one['finding']}/dispute"
            self.manage("POST", f"{path}?question={one['questions'][0]}")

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
                ("localisation", "readers", [1, 2, 3]),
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
    def take_model_s_help(self, rng):
        """A model outlines a bleed on every case, orders the unread ones, and doubts a label."""
        project = self.world.project
        if not (names := sorted(self.patient_of.keys() - self.erased)):
            return
        scores = pl.DataFrame({"case": names, "fracture": [str(rng.random()) for _ in names]})
        table = Table("scores", scores, pl.int_range(len(names), eager=True))
        importing.import_output(project, "net", [table])
        model = outputs.find(project, "net")
        for name in names:
            series = mask_files.primary_series(cases.find(project, name).id)
            mask_files.keep(model, series, "subdural", block())
        self.manage("PATCH", "settings/proposals", {"model": rng.choice(["net", "net", None])})
        with suppress(ConflictError):
            jobs.run_here(ordering.JOB, project.id, model=model.id, cases=2)
        doubted = cases.find(project, rng.choice(names))
        if db.count(select(CaseSummary).filter_by(case_id=doubted.id, is_ready=True)):
            label_errors.send(model, doubted.id, {rng.choice(self.leaves()): False})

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
