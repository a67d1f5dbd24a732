import io

import pytest

from app.gate import keys
from app.work.models import Purpose
from tests.adjudicating import Adjudicator
from tests.questioning import GRADE, SACS, SHIFT, Answerers, diameter, runs, tree

OUTLINE = {"id": "outline", "name": "Outline", "kind": "mask"}
SAC = diameter((1, 10, 10), 6, artery="acom")
RIGHT = {"outline": runs(34), "sacs": [SAC]}
WRONG = {"outline": runs(4), "sacs": [diameter((4, 30, 36), 6, artery="acom")]}


class School(Answerers):
    """A bleed has a shift and a grade with the read, and an outline and sacs afterwards."""

    def __init__(self, app):
        super().__init__(app, tree(bleed=[SHIFT, GRADE, OUTLINE, SACS]))
        self.api = self.world.api
        self.set("gate", least_cases=5, test_findings=5, attempts=2)

    def set(self, section, **values):
        assert self.manager.patch(f"{self.api}/settings/{section}", json=values).status_code == 200

    def keys(self, use, number, answers):
        made = [self.case() for _ in range(number)]
        for case in made:
            keys.curate(case, Purpose(use), ["bleed"], None, {"bleed": answers})
        return made

    def newcomer(self):
        self.readers.append(member := self.world.member("labeller", qualified=False))
        self.clients.append(self.world.client(member))
        self.clients[-1].post(f"{self.api}/qualification/definitions")
        return len(self.clients) - 1

    def next(self, who, queue):
        return self.clients[who].post(f"{self.api}/{queue}")

    def status(self, who):
        return self.clients[who].get(f"{self.api}/qualification").json

    def read_all(self, who, queue, answers):
        replies = []
        while (given := self.next(who, queue)).status_code == 200:
            body = {"findings": ["bleed"], "answers": answers and {"bleed": answers}}
            replies.append(self.call(who, "PUT", given.json["assignment"], "read", body))
        return replies

    def sit(self, who, answers):
        assert self.next(who, "assessment/attempts").status_code == 200
        self.read_all(who, "assessment/next", answers)
        return self.status(who)["attempts"][-1]

    def answer_all(self, who, queue, answers):
        seen = []
        while (given := self.next(who, queue)).status_code == 200:
            reply = self.call(
                who, "PUT", given.json["assignment"], "localisation", {"answers": answers}
            )
            seen.append(given.json | {"reply": reply})
            self.world.run_jobs()
        return seen

    def live(self):
        case = self.case()
        for number in range(3):
            self.read(number, bleed={"shift": 4, "fisher": "2"})
        return case


@pytest.fixture
def school(app):
    return School(app)


def test_answers_with_the_read_are_shown_in_practice_and_count_in_the_assessment(school):
    school.keys("practice", 1, {"shift": 10, "fisher": "3"})
    sat = school.keys("assessment", 5, {"shift": 10})
    who = school.newcomer()
    (reply,) = school.read_all(who, "practice/next", {"shift": 11, "fisher": "1"})
    (shown,) = reply["feedback"]["answers"]
    assert (shown["key"], shown["agrees"]) == (
        {"shift": 10, "fisher": "3"},
        {"shift": True, "fisher": False},
    )

    silent = school.sit(who, {})
    assert (silent["f1"], silent["answers_agreeing"], silent["outcome"]) == (1, 0, "failed")
    assert school.sit(who, {"shift": 20, "fisher": "1"})["outcome"] == "failed"

    def upload(rows):
        table = io.BytesIO("\n".join(["Case;Finding;Question;Answer", *rows]).encode()), "keys.csv"
        return school.manager.post(f"{school.api}/key-answers", data={"table": table})

    rows = [f"{case.name};Bleed;Shift;20 mm" for case in sat[:4]]
    assert (
        "row 6: Shift: give a number"
        in upload([*rows, f"{sat[4].name};bleed;shift;99"]).json["message"]
    )
    assert "Mark it on the images" in upload([f"{sat[0].name};bleed;outline;big"]).json["message"]
    school.world.run_jobs()
    assert school.status(who)["gate"] == "failed"
    assert upload(rows).json["keys"] == 4
    school.world.run_jobs()
    status = school.status(who)
    assert (status["gate"], status["attempts"][-1]["answers_agreeing"]) == ("passed", 0.8)


def test_painting_has_a_test_of_its_own_once_the_keys_can_make_one(school):
    sat = school.keys("assessment", 5, {})
    school.live()
    who = school.newcomer()
    assert school.sit(who, {})["outcome"] == "passed"
    assert school.status(who)["questions"]["may_answer"]
    assert (
        "answers the other later questions untested"
        in school.manager.get(f"{school.world.pages}/training").text
    )

    for case in sat:
        body = {"use": "assessment", "findings": ["bleed"], "answers": {"bleed": RIGHT}}
        assert school.manager.put(f"{school.api}/keys/{case.name}", json=body).status_code == 200
    school.keys("practice", 1, RIGHT)
    assert "test of their own" in school.next(who, "localisation/next").json["message"]
    assert "practice first" in school.next(who, "assessment/questions/next?after=0").json["message"]
    (practised,) = school.answer_all(who, "practice/questions/next", RIGHT | {"sacs": []})
    assert (
        "&#34;outline&#34;: true, &#34;sacs&#34;: false"
        in school.clients[who].get(practised["feedback_url"]).text
    )

    assert len(school.answer_all(who, "assessment/questions/next?after=0", WRONG)) == 5
    status = school.status(who)["questions"]
    assert (status["gate"], status["steps"][0]["note"][:7]) == ("pending", "0 of 15")
    assert "have not met, and has 0" in status["obstacle"]
    school.keys("gold", 5, RIGHT)
    skipped = school.next(who, "assessment/questions/next?after=1").json["assignment"]
    school.call(who, "POST", skipped, "skip", {"reason": "Too hard"}, 204)
    assert len(school.answer_all(who, "assessment/questions/next?after=1", RIGHT)) == 4
    status = school.status(who)["questions"]
    assert (status["gate"], status["steps"][1]["note"][:8]) == ("passed", "16 of 18")
    assert school.next(who, "localisation/next").status_code == 200
    assert "4. Questions" in school.clients[who].get(f"{school.world.pages}/qualify").text


def test_gold_hides_among_live_questions_and_pauses_poor_work(school):
    school.set("gold", rate=0)
    live, gold = school.live(), school.keys("gold", 8, RIGHT)
    (usual,) = school.answer_all(1, "localisation/next", RIGHT)
    school.set("gold", rate=1)
    assert school.take(1) is None, "Gold is never all that is left."

    seen = school.answer_all(0, "localisation/next", WRONG)
    assert 5 <= len(seen) < 8
    assert live.name not in [each["case"]["id"] for each in seen]
    for work in (usual, seen[0]):
        del work["case"], work["assignment"], work["reply"]["volume_ml"]
        (target,) = work["targets"]
        del target["assignment"], target["series"]
        for question in (*target["questions"], *target["questions"][1]["questions"]):
            del question["series"]
    assert seen[0] == usual
    assert "paused" in school.next(0, "localisation/next").json["message"]
    assert school.status(0)["is_qualified"]
    page = f"{school.world.pages}/dashboard/readers/{school.readers[0].id}"
    assert "Recent answers about findings" in school.manager.get(page).text

    for case in gold[:4]:
        keys.curate(case, Purpose.GOLD, ["bleed"], None, {"bleed": WRONG})
    school.world.run_jobs()
    assert school.status(0)["questions"]["may_answer"]
    keys.curate(gold[4], Purpose.GOLD, ["bleed"], None, {"bleed": {}})
    for case in gold[:4]:
        keys.curate(case, Purpose.GOLD, ["bleed"], None, {"bleed": RIGHT})
    school.keys("gold", 3, RIGHT)
    school.answer_all(0, "localisation/next", WRONG)
    waiver = f"{school.api}/readers/{school.readers[0].name}/question-waiver"
    assert school.manager.post(waiver, json={"reason": "Retrained"}).json["may_answer"]
    assert school.manager.post(waiver, json={"reason": "Retrained"}).status_code == 409


def test_poor_answers_with_gold_reads_pause_a_labeller(school):
    school.set("gold", rate=1)
    school.case(), school.keys("gold", 9, {"shift": 10, "fisher": "3"})
    while (given := school.next(0, "next")).status_code == 200:
        body = {"findings": ["bleed"], "answers": {"bleed": {"shift": 30, "fisher": "1"}}}
        assert "feedback" not in school.call(0, "PUT", given.json["assignment"], "read", body)
        school.world.run_jobs()
    assert school.status(0)["gate"] == "paused"
    reader = f"{school.world.pages}/dashboard/readers/{school.readers[0].id}"
    school.manager.post(reader, data={"do": "exclude", "reason": "Careless"})
    assert "Paused for reads below" in school.manager.get(reader).text
    assert "Excluded" in school.clients[0].get(f"{school.world.pages}/qualify").text


def test_an_adjudicated_case_s_answers_become_gold_and_a_wrong_key_is_flagged(school):
    school.set("gold", rate=0)
    case = school.live()
    school.decide_each(case, {"bleed": "present", "fracture": "absent"})
    for number, sacs in enumerate([[SAC], [SAC], [SAC, *WRONG["sacs"]]]):
        school.give(number, RIGHT | {"sacs": sacs})
    school.world.run_jobs()

    def gold():
        rows = school.manager.get(f"{school.api}/question-coverage").json
        return [row["question"] for row in rows if row["gold"]]

    assert gold() == ["shift", "fisher"]
    judge = Adjudicator(school.world)
    judge.decide(sheet := judge.next(), answers=sheet["dispute"]["consensus"])
    assert gold() == ["shift", "fisher", "outline", "sacs"]

    school.live(), school.keys("gold", 1, RIGHT)
    school.set("gold", rate=1)
    others = [school.newcomer() for _ in range(3)]
    for who in others:
        school.manager.post(
            f"{school.world.pages}/people/{school.readers[who].id}",
            data={"do": "waive", "reason": "Known"},
        )
        for _ in range(2):
            school.give(who, RIGHT)
    (wrong,) = school.keys("gold", 1, WRONG)
    for who in others:
        school.give(who, RIGHT)
    school.world.run_jobs()
    flagged = [
        key["case"] for key in school.manager.get(f"{school.api}/keys").json if key["disputed"]
    ]
    assert flagged == [wrong.name]
