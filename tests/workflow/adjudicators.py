"""What adjudicators do in a `Programme`."""

from app.projects.ontologies import versions
from tests.localising import block
from tests.workflow.answers import some_answers
from tests.workflow.people import action

QUEUES = ("contested", "contested", "test", "audit")


class Adjudicating:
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
        body |= self.settle(rng, sheet, verdicts, may_refer)
        if may_refer and "fracture" in verdicts and rng.random() < 0.2:
            body["second_opinion"] = [verdicts.pop("fracture") and "fracture"]
        if reply := person.on(sheet, "PUT", "decision", body, also=[422] * may_refer):
            self.acknowledged[sheet["assignment"]] = None
            person.decided |= {(case, id_) for id_ in verdicts if reply["counted"]}
            person.pages["decided"].append(sheet)
        return reply

    def settle(self, rng, sheet, verdicts, may_refer):
        """The part of a decision that is about answers. It may change the verdicts."""
        if not (dispute := sheet["dispute"]):
            return {}
        finding, luck = dispute["finding"], rng.random()
        if may_refer and luck < 0.1 and not verdicts:
            return {"second_opinion": [finding]}
        if finding in self.leaves():
            if luck > 0.85:
                verdicts.setdefault(finding, "absent")
            if verdicts.get(finding, "present") != "present":
                return {}
        if finding == "bleed":
            verdicts.update({id_: "present" for id_ in verdicts if id_ != "fracture"})
        return {"answers": some_answers(rng, dispute["questions"]), "confirmed": True}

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
            if sheet["dispute"] and rng.random() < 0.8:
                body = {"verdicts": (verdicts := {})}
                body |= self.settle(rng, sheet, verdicts, may_refer=False)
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
            edit = {"choice": "edit", "side": "left", "mask": block().runs.tolist()}
            if [each["id"] for each in target["questions"]] != ["side", "mask"]:
                sheet = person.on(target, "GET", "adjudication")
                assert self.send_decision(rng, person, sheet, may_refer=False)
                break
            body = {"choice": "absent"} if rng.random() < 0.3 else edit | {"confirmed": True}
            assert person.on(target, "PUT", "settlement", body), "A dispute could not be settled."
            self.acknowledged[target["assignment"]] = None
            break  # A verdict may have ended the case's other disputes.
        return given
