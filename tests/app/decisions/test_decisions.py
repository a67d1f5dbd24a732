import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Ruling, Verdict
from app.projects.ontologies import versions
from ontology import Finding, Ontology
from radquorum.errors import InputError
from tests.adjudicating import TREE, decided
from tests.world import World

PRESENT, ABSENT, INDETERMINATE = Verdict
KINDS = ("subdural", "extradural", "subarachnoid")
DEEP = Ontology("Deep", [*TREE.findings, *(Finding(n, n, "subdural") for n in ("new", "old"))])


def outcome(*steps, tree=TREE):
    named = {}
    for step in steps:
        named = decisions.revised(tree, named, step)
    lists = {kind: tuple(id_ for id_ in named if named[id_] == kind) for kind in Verdict}
    return decisions.verdicts(tree, Ruling(**lists))


def test_a_present_child_makes_its_ancestors_present_and_leaves_its_siblings_open():
    assert outcome({"new": PRESENT}, tree=DEEP) == dict.fromkeys(
        ("new", "subdural", "bleed"), PRESENT
    )


def test_an_absent_parent_makes_its_descendants_absent():
    assert outcome({"bleed": ABSENT}) == dict.fromkeys(("bleed", *KINDS), ABSENT)


def test_a_parent_is_indeterminate_only_once_no_child_is_open():
    assert "bleed" not in outcome({"subdural": INDETERMINATE})
    both = {"subdural": INDETERMINATE, "extradural": ABSENT, "subarachnoid": ABSENT}
    assert outcome(both)["bleed"] == INDETERMINATE


@pytest.mark.parametrize(
    "steps",
    [
        [{"bleed": ABSENT, "subdural": PRESENT}],
        [{"subdural": PRESENT}, {"bleed": ABSENT}],
        [{"subdural": PRESENT}, {"bleed": INDETERMINATE}],
        [{"subdural": INDETERMINATE}, {"bleed": ABSENT}],
        [{"bleed": PRESENT}, dict.fromkeys(KINDS, ABSENT)],
        [{"bleed": ABSENT}, {"bleed": INDETERMINATE}],
    ],
)
def test_a_contradiction_is_refused(steps):
    with pytest.raises(ConflictError, match="Bleed cannot be"):
        outcome(*steps)


def test_a_child_revises_a_weaker_verdict_on_its_parent():
    assert outcome({"bleed": ABSENT}, {"subdural": PRESENT})["bleed"] == PRESENT
    assert outcome({"bleed": INDETERMINATE}, {"subdural": PRESENT}, {"subdural": ABSENT}) == {
        "subdural": ABSENT
    }


step = st.dictionaries(
    st.sampled_from([each.id for each in DEEP.findings]), st.sampled_from(Verdict), max_size=3
)


@given(st.lists(step, max_size=8))
def test_whatever_is_accepted_holds_as_named_and_fits_the_tree(steps):
    accepted = []
    for named in steps:
        try:
            found = outcome(*accepted, named, tree=DEEP)
        except ConflictError:
            continue
        accepted.append(named)
        assert named.items() <= found.items()
        for finding, verdict in found.items():
            if verdict == PRESENT:
                assert all(found[above] == PRESENT for above in DEEP.ancestors(finding))
            if verdict == ABSENT:
                assert all(found[below] == ABSENT for below in DEEP.descendants(finding))


def test_decisions_are_appended_and_never_reach_a_finding_added_later(app):
    world = World(app, TREE)
    case, judge = world.case(), world.member("adjudicator")
    decisions.record(case, judge, {"bleed": ABSENT, "fracture": PRESENT})
    decisions.record(case, judge, {"fracture": ABSENT})
    with pytest.raises(InputError, match="'nothing' is not a finding"):
        decisions.record(case, judge, {"atrophy": PRESENT, "nothing": ABSENT})
    assert [each.verdicts["fracture"] for each in decisions.history(case)] == [PRESENT, ABSENT]
    versions.publish(world.project, Ontology("More", [*TREE.findings, Finding("x", "X", "bleed")]))
    assert decided(case) == dict.fromkeys((*KINDS, "fracture"), "absent")
    assert decisions.of_project(world.project) == {case.id: decisions.of_case(case)}
