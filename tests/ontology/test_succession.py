from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from ontology import OntologyError, editing
from ontology.changes import Edit, compare
from ontology.succession import succeed
from tests.ontology.trees import CHEST


def kinds(before, after):
    return {change.id: change.kind for change in compare(before, after)}


def test_each_kind_of_change_is_told_apart():
    tree = editing.update(CHEST, "nodule", {"definition": "A round opacity over 6 mm."})
    tree = editing.update(tree, "lung", {"name": "Lungs"})
    tree = editing.update(tree, "bulla", {"parent": "pleura"})
    tree = editing.update(tree, "mass", {"criticality": 5})
    tree = editing.split(editing.retire(tree, "plaque"), "effusion", ["Small", "Large"])
    assert succeed(CHEST, tree).undecided == ("nodule",)
    after = succeed(CHEST, tree, {"nodule": "meaning"}).tree
    assert kinds(CHEST, after) == {
        **{"nodule_v2": "meaning", "effusion": "split", "small": "added", "large": "added"},
        **{"plaque": "retired", "bulla": "moved", "lung": "wording", "mass": "settings"},
    }
    assert (after["nodule"].retired, after["nodule"].definition) == (
        True,
        CHEST["nodule"].definition,
    )
    again = succeed(after, editing.restore(after, "plaque"), {"nodule_v2": "meaning"}).tree
    assert kinds(after, again) == {"nodule_v3": "meaning", "plaque": "restored"}
    assert compare(CHEST, again)[0].was == "nodule"
    assert compare(again, again) == []


def test_a_difference_is_shown_word_by_word():
    assert Edit("definition", "over 3 mm", "over 6 mm").pieces() == [
        *[("same", "over "), ("removed", "3 "), ("added", "6 "), ("same", "mm ")]
    ]


def test_importing_an_old_file_brings_back_the_old_meaning_under_its_old_id():
    changed = succeed(CHEST, CHEST, {"nodule": "meaning"}).tree
    back = succeed(changed, CHEST).tree
    assert (back.leaves, back["nodule_v2"].retired) == (CHEST.leaves, True)


def test_a_group_that_becomes_a_leaf_or_was_answered_whole_gets_a_new_id():
    merged = CHEST.with_findings(f for f in CHEST.findings if f.parent != "pleura")
    assert succeed(CHEST, merged, {"pleura": "wording"}).tree.leaves[-1] == "pleura_v2"
    moved = editing.update(CHEST, "bulla", {"parent": "pleura"})
    after = succeed(CHEST, moved, answered=lambda groups: {"pleura"} & set(groups)).tree
    assert (after.parents, after["bulla"].parent) == (("lung", "pleura_v2"), "pleura_v2")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 99), st.integers(0, 99)), max_size=15))
def test_no_run_of_edits_loses_an_id_or_changes_what_an_asked_one_covers(steps):
    tree, covered = CHEST, {}
    for number, (action, first, second) in enumerate(steps):
        covered |= dict.fromkeys(tree.leaves)
        id_, other = (tree.findings[n % len(tree.findings)].id for n in (first, second))
        proposed, said = tree, {id_: "meaning"} if action == 5 else {}
        with suppress(OntologyError):
            if action == 0:
                proposed = editing.update(tree, id_, {"parent": other})
            elif action == 1:
                proposed = editing.split(tree, id_, [f"a{number}", f"b{number}"])
            elif action == 2:
                proposed = editing.retire(tree, id_)
            elif action == 3:
                proposed = editing.restore(tree, id_)
            elif action == 4:
                proposed, _ = editing.add(tree, {"name": f"n{number}", "parent": id_})
        after = succeed(tree, proposed, said, set(covered).intersection).tree
        old = {finding.id for finding in tree.findings}
        assert old <= {finding.id for finding in after.findings}
        assert not set(tree.parents) & set(after.leaves)
        for asked in filter(after.is_live, covered):
            below = [old.intersection(t.descendants(asked, retired=True)) for t in (tree, after)]
            assert below[0] == below[1]
        assert bool(compare(tree, after)) == (after != tree) or not tree.is_live(id_)
        tree = after
