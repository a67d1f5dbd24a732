"""Keys that hold answers, and the test on questions, as a `Programme`'s actions."""

from app.cases import cases
from app.gate.answers import standing
from app.projects.models import Gate
from app.projects.ontologies import versions
from app.questions import asking
from app.questions.context import Context
from tests.workflow.answers import some_answers
from tests.workflow.people import action
from tests.world import refresh


class Keying:
    @action
    def key_answers(self, rng):
        """Two cases at a time, with two keyed findings each, so that there is soon a test."""
        project = self.world.project
        for _ in range(2):
            self.add_case(rng)
            name = rng.choice([self.some_case(rng), *list(self.patient_of)[-1:] * 3])
            if name in self.erased:
                continue
            tree, context = versions.tree(project), Context(cases.find(project, name))
            answers = {
                id_: some_answers(rng, asking.described(tree[id_].asked, context))
                for id_ in ("bleed", "subdural", "extradural")
            }
            use = rng.choice(["practice", "assessment", "gold", "gold"])
            body = {"use": use, "findings": ["subdural", "extradural"], "answers": answers}
            self.manage("PUT", f"keys/{name}", body)

    @action
    def pause_or_waive_questions(self, rng):
        refresh()
        person = rng.choice(self.labellers)
        if standing.is_barred(person.member):
            self.manage("POST", f"readers/{person.name}/question-waiver", {"reason": "Retrained"})
            assert not standing.is_barred(person.member)
            return
        standing.take_step(person.member, Gate.PAUSED, "Poor answers.")
        had = set(person.localised)
        given = self.take_masks(rng, person)
        assert not given or given["case"]["id"] in had, "A paused labeller got a new case."

    @action
    def practise_or_sit(self, rng):
        person = rng.choice(self.labellers)
        steps = len(standing.steps(person.member))
        queue = rng.choice(["practice/questions/next", f"assessment/questions/next?after={steps}"])
        for _ in range(4):
            if not (given := person.call("POST", f"{self.world.api}/{queue}")):
                return
            name = given["case"]["id"]
            assert "feedback_url" in given or name not in person.saw_votes, "They knew the key."
            person.localised.add(name)
            for target in given["targets"]:
                self.receive(person, "labeller", "mask", target | {"case": given["case"]})
            while person.pages["mask"]:
                self.submit_open_mask(rng, person)
