import pytest

from ontology import OntologyError, QuestionKind, When, editing, parse_yaml, sources
from ontology.changes import compare
from ontology.question import applying
from ontology.succession import MEANING, WORDING, succeed

TREE = """
name: Vessels
findings:
- id: aneurysm
  name: Aneurysm
  side: true
  mask: true
  questions:
  - {name: Ruptured, kind: Choice, options: [yes, no]}
  - id: fisher
    name: Fisher grade
    kind: grade
    options: [{value: 1, name: No blood}, 2, 3, 4]
    depends_on: RUPTURED
    if_answer: [Yes]
  - {id: shift, name: Shift, kind: number, unit: mm, min: 0, max: 30, depends_on: fisher,
     if_answer: 3; 4}
  - id: sacs
    name: Sacs
    kind: lesions
    mark: diameter
    series: CTA
    questions:
    - {id: artery, name: Artery, kind: choice, options: [ACom, MCA]}
"""


def edited(old, new):
    assert old in TREE
    return parse_yaml(TREE.replace(old, new))


def asked(tree):
    return [question.id for question in tree["aneurysm"].asked]


def test_side_and_mask_are_two_of_a_findings_questions():
    finding = parse_yaml(TREE)["aneurysm"]
    assert [(each.kind, each.when) for each in finding.asked] == [
        (QuestionKind.SIDE, When.AFTER),
        (QuestionKind.CHOICE, When.READ),
        (QuestionKind.GRADE, When.READ),
        (QuestionKind.NUMBER, When.READ),
        (QuestionKind.LESIONS, When.AFTER),
        (QuestionKind.MASK, When.AFTER),
    ]
    assert finding.question("fisher").options[:2] == (("1", "No blood"), ("2", "2"))
    assert finding.question("fisher").if_answer == ("yes",)


@pytest.mark.parametrize("kind", ["yaml", *sources.TABLES])
def test_questions_survive_every_file(kind):
    tree = parse_yaml(TREE)
    assert sources.parse(sources.to_bytes(tree, kind), f"tree.{kind}") == tree
    assert tree["aneurysm"].question("shift").min == 0


def test_a_question_is_asked_only_if_all_that_it_depends_on_is():
    questions = parse_yaml(TREE)["aneurysm"].questions

    def ids(**answers):
        return [each.id for each in applying(questions, answers)]

    assert ids(ruptured="yes", fisher="4") == ["ruptured", "fisher", "shift", "sacs"]
    assert ids(ruptured="yes", fisher="1") == ["ruptured", "fisher", "sacs"]
    assert ids(ruptured="no", fisher="4") == ids() == ["ruptured", "sacs"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: Choice", "kind: tick", "'Ruptured': 'kind' is 'tick'. Use choice, choices"),
        ("[yes, no]", "[yes]", "at least two options"),
        ("[yes, no]", "[yes, YES]", "'yes' is given twice"),
        ("min: 0, ", "", "needs 'min'"),
        ("max: 30", "max: 0", "above 'min'"),
        ("max: 30", "max: inf", "Give a number"),
        ("kind: grade", "kind: side", "takes no 'options'"),
        ("depends_on: RUPTURED", "depends_on: shift", "an earlier choice"),
        ("[Yes]", "[maybe]", "not an answer to 'ruptured'"),
        ("kind: grade", "kind: grade\n    when: after", "the same 'when'"),
        ("id: shift", "id: Fisher", "already used"),
        ("id: shift", "id: mask", "kept for a mask"),
        ("kind: choice, options: [ACom, MCA]", "kind: mask", "A lesion has its mark"),
        ("  - {name: Rupt", "  - {id: side, kind: side}\n  - {name: Rupt", "both switched on"),
        ("unit: mm", "units: mm", "Did you mean 'unit'"),
    ],
)
def test_a_faulty_question_is_refused_by_name(old, new, message):
    with pytest.raises(OntologyError, match="Finding 'aneurysm', line 4") as refusal:
        edited(old, new)
    assert message in refusal.value.with_hint()


@pytest.mark.parametrize(
    ("old", "new", "renewed"),
    [
        ("name: No blood", "name: None seen", []),
        ("max: 30", "max: 40, tolerance: 2", []),
        ("[yes, no]", "[no, yes]", []),
        ("    - {id: artery, name: Artery, kind: choice, options: [ACom, MCA]}", "", []),
        ("unit: mm", "unit: cm", ["shift_v2"]),
        ("2, 3, 4]", "2, 4, 3]", ["fisher_v2", "shift_v2"]),
        ("[ACom, MCA]", "[ACom, MCA, ICA]", ["sacs_v2"]),
        ("series: CTA", "series: MRA", ["sacs_v2"]),
    ],
)
def test_a_question_that_changes_its_meaning_gets_a_new_id(old, new, renewed):
    before, proposed = parse_yaml(TREE), edited(old, new)
    after = succeed(before, proposed).tree
    assert [id_ for id_ in asked(after) if id_ not in asked(before)] == renewed
    for id_ in (each.removesuffix("_v2") for each in renewed):
        assert after["aneurysm"].question(id_).retired
        assert after["aneurysm"].question(id_).is_answered_by(before["aneurysm"].question(id_))
    assert [change.kind for change in compare(before, after)] == [
        "questions" if renewed else "settings"
    ]
    assert parse_yaml(after.to_yaml()) == after
    assert succeed(after, proposed).tree == succeed(after, after).tree == after


def test_someone_must_say_whether_a_new_definition_means_the_same():
    before, proposed = parse_yaml(TREE), edited("name: Artery,", "name: Artery, definition: Neck,")
    assert succeed(before, proposed).undecided == ("aneurysm/sacs",)
    assert "sacs" in asked(succeed(before, proposed, {"aneurysm/sacs": WORDING}).tree)
    assert "sacs_v2" in asked(succeed(before, proposed, {"aneurysm/sacs": MEANING}).tree)


def test_a_dropped_question_is_kept_retired_and_a_split_hands_questions_on():
    before = parse_yaml(TREE)
    after = succeed(before, editing.update(before, "aneurysm", {"questions": []})).tree
    assert asked(after) == ["side", "mask"]
    assert after["aneurysm"].question("shift").unit == "mm"
    split = editing.split(before, "aneurysm", ["Saccular", "Fusiform"])
    assert split["fusiform"].asked == before["aneurysm"].asked
