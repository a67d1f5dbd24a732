import io

import pytest

from app.cases.models import Split, Use
from app.core import db
from app.core.errors import ConflictError
from app.gate import examples


def upload(school, text, **form):
    table = io.BytesIO(text.encode()), "keys.csv"
    return school.manager.post(f"{school.world.api}/keys", data={"table": table, **form})


def test_a_table_of_keys_takes_cases_out_of_live_work_and_comes_back_the_same(school, world, cli):
    one, two, live = (world.case() for _ in range(3))
    text = f'Case,Answer,Use,Notes\n{one.name},"Subdural haematoma; fracture",Practice,=1+1\n\n'
    assert upload(school, f"{text}{two.name},none,,\n", use="assessment").json["keys"] == 2
    assert (one.use, one.patient.split) == (Use.TRAINING, Split.TRAINING)
    read = school.labeller(qualified=True).read_all()
    assert [task["case"]["id"] for task, _ in read] == [live.name]

    listed = school.manager.get(f"{world.api}/keys").json
    assert [(row["use"], row["findings"]) for row in listed] == [
        ("practice", ["fracture", "sdh"]),
        ("assessment", []),
    ]
    saved = school.manager.get(f"{world.api}/keys?format=csv").text
    assert ",=1+1" not in saved
    assert upload(school, saved).status_code == 200
    assert school.manager.get(f"{world.api}/keys").json == listed
    assert "back in live work" in cli("training", "retire", "head", two.name).stdout
    assert two.use == Use.LIVE


def test_a_table_with_a_bad_row_changes_nothing(school, world):
    good, other, held_out = (world.case() for _ in range(3))
    with db.writing():
        held_out.patient.split = Split.TEST
    for row, cause in (
        ("nobody,sdh", "not a case"),
        (f"{other.name},bleed", "Name the kind"),
        (f"{other.name},stroke", "stroke"),
        (f"{good.name},edh", "earlier row"),
        (f"{held_out.name},sdh", "reserved or chosen for testing"),
    ):
        refusal = upload(school, f"case,findings\n{good.name},sdh\n{row}\n", use="practice")
        assert cause in refusal.json["message"]
    assert school.manager.get(f"{world.api}/keys").json == []


def test_an_example_never_has_a_hidden_answer(school, world, cli):
    [hidden], shown = school.keys("gold", "sdh"), world.case()
    with pytest.raises(ConflictError, match="must stay hidden"):
        examples.attach(world.project, "sdh", hidden.name)
    examples.attach(world.project, "sdh", shown.name)
    refusal = cli("training", "set", "head", shown.name, "sdh", "--use", "assessment", status=1)
    assert "its answer is known" in refusal.output
    cli("training", "set", "head", shown.name, "sdh", "--use", "practice")
    cli("training", "retire", "head", shown.name)
    assert shown.use == Use.TRAINING


def test_a_teaching_note_is_scrubbed(school, world):
    upload(
        school,
        f"case,findings,note\n{world.case().name},sdh,Thin. Call 020 7946 0958\n",
        use="practice",
    )
    (key,) = school.manager.get(f"{world.api}/keys").json
    assert key["note"].startswith("Thin. Call [")
    assert "7946" not in key["note"]
