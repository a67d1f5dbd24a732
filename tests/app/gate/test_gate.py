from app.projects import members


def nothing(truth):
    return []


def test_definitions_then_practice_then_the_assessment_open_live_cases(school, world):
    school.keys("practice", "sdh fracture", note="Look <b>closely</b>.")
    school.keys("assessment", "sdh", "edh", "fracture", "sdh atrophy", "")
    live, labeller = world.case(), school.labeller()
    assert labeller.next().status_code == labeller.next("practice").status_code == 403
    assert "definitions" in labeller.next("assessment").json["message"]
    assert "practice first" in labeller.begin().json["message"]

    [(task, reply)] = labeller.read_all("practice", lambda truth: ["sdh", "edh"])
    assert reply["feedback"] == {
        "hit": ["sdh"],
        "missed": ["fracture"],
        "overcalled": ["edh"],
        "note": "Look <b>closely</b>.",
    }
    sat = labeller.read_all("assessment", lambda truth: truth[:1] or ["atrophy"])
    assert [reply for _, reply in sat] == [{"revision": 1, "counted": True}] * 5

    [attempt] = labeller.status["attempts"]
    assert (attempt["outcome"], attempt["precision"], attempt["recall"]) == ("passed", 0.8, 0.8)
    assert attempt["weakest"] == [
        {"finding": "atrophy", "name": "Atrophy", "hit": 0, "missed": 1, "overcalled": 1}
    ]
    assert [task["case"]["id"] for task, _ in labeller.read_all()] == [live.name]
    for path in ("", "/qualify", "/qualify/definitions", "/qualify/review", "/my-work"):
        assert labeller.client.get(world.pages + path).status_code == 200
    assert (
        "<b>closely" not in labeller.client.get(f"{world.pages}/my-work/{task['assignment']}").text
    )
    hidden = labeller.client.get(f"{world.pages}/my-work/{sat[0][0]['assignment']}")
    assert hidden.status_code == 404
    for path in ("", "/readers", f"/readers/{labeller.member.id}", "/findings", "/batches"):
        assert school.manager.get(f"{world.pages}/dashboard{path}").status_code == 200
    for path in ("", "/training", "/training/1"):
        assert school.manager.get(world.pages + path).status_code == 200


def test_an_f1_of_exactly_the_threshold_fails_and_attempts_are_limited(school, world):
    school.set("gate", attempts=2)
    school.keys("assessment", *["sdh fracture"] * 5)
    labeller = school.labeller()
    attempt = labeller.sit(lambda truth: ["sdh", "edh"])
    assert (attempt["f1"], attempt["outcome"]) == (0.5, "failed")
    assert labeller.next("assessment").status_code == 204
    assert labeller.sit(nothing)["f1"] == 0
    assert labeller.status["gate"] == "failed"
    assert labeller.begin().status_code == labeller.next().status_code == 403

    school.manager.post(f"{world.api}/readers/{labeller.member.name}/attempts")
    assert labeller.sit()["outcome"] == "passed"
    recorded = school.manager.get(f"{world.api}/attempts").json
    assert [each["outcome"] for each in recorded] == ["failed", "failed", "passed"]


def test_an_empty_small_or_all_normal_assessment_passes_nobody(school):
    labeller = school.labeller()
    assert "has 0" in labeller.begin().json["message"]
    school.keys("assessment", "", "", "", "")
    assert "has 4" in labeller.begin().json["message"]
    school.keys("assessment", "")
    assert "at least 5 findings" in labeller.begin().json["message"]
    members.waive(labeller.member, "Known to us.")
    assert labeller.next().status_code == 204


def test_a_floor_on_critical_findings_fails_a_good_f1(school):
    school.set("gate", critical_sensitivity=0.9)
    school.keys("assessment", "sdh", "edh", *["fracture atrophy"] * 3)
    attempt = school.labeller().sit(lambda truth: [each for each in truth if each != "edh"])
    assert attempt["f1"] > 0.9
    assert (attempt["critical_sensitivity"], attempt["outcome"]) == (0.5, "failed")


def test_an_answer_once_shown_never_counts(school, world):
    shown = school.keys("practice", *["sdh"] * 5)
    early = school.labeller()
    early.begin()
    early.read_all("practice")
    for case in shown:
        body = {"use": "assessment", "findings": ["sdh"]}
        assert school.manager.put(f"{world.api}/keys/{case.name}", json=body).status_code == 200
    assert "has 0" in early.begin().json["message"]
    assert school.labeller().sit()["outcome"] == "passed"


def test_correcting_a_key_judges_an_attempt_again(school, world):
    first, *_ = school.keys("assessment", *["sdh fracture"] * 5)
    labeller = school.labeller()
    labeller.sit(lambda truth: ["sdh", "edh"])
    url = f"{world.api}/keys/{first.name}"
    school.manager.put(url, json={"use": "assessment", "findings": ["sdh", "edh"]})
    assert (labeller.status["gate"], labeller.status["attempts"][0]["f1"]) == ("passed", 0.6)
    school.manager.put(url, json={"use": "assessment", "findings": ["sdh", "fracture"]})
    assert labeller.next().status_code == 403


def test_flagging_the_hard_cases_gives_no_easier_attempt(school, world):
    school.keys("assessment", *["sdh"] * 7)
    labeller, concern = school.labeller(), {"kind": "unreadable"}
    labeller.begin()
    hard = labeller.next("assessment").json["assignment"]
    labeller.client.post(f"/api/v1/assignments/{hard}/flag", json=concern)
    (answered, _), *_ = labeller.read_all("assessment", lambda truth: [])
    late = labeller.client.post(f"/api/v1/assignments/{answered['assignment']}/flag", json=concern)
    assert late.status_code == 409
    assert "You flagged" in labeller.begin().json["message"]
    [flag] = school.manager.get(f"{world.api}/flags").json["flags"]
    school.manager.put(f"{world.api}/flags/{flag['id']}", json={"returned": True})
    assert labeller.sit()["cases"] == 7


def test_an_assessment_case_cannot_be_skipped(school):
    school.keys("assessment", *["sdh"] * 5)
    candidate = school.labeller()
    candidate.begin()
    url = f"/api/v1/assignments/{candidate.next('assessment').json['assignment']}/skip"
    assert candidate.client.post(url, json={"reason": "x"}).status_code == 409
