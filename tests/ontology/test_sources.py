import pytest

from ontology import OntologyError, editing, head_ct, parse_yaml, sources
from ontology.succession import succeed
from tests.ontology.trees import CHEST


@pytest.mark.parametrize("kind", ["yaml", *sources.TABLES])
def test_a_tree_is_read_back_from_every_format(kind):
    aged = succeed(CHEST, editing.retire(CHEST, "bulla"), {"nodule": "meaning"}).tree
    for tree in (head_ct(), aged):
        assert sources.parse(sources.to_bytes(tree, kind), f"tree.{kind}") == tree


def test_a_typed_spreadsheet_needs_only_names():
    text = "Our findings\n\nFinding;Group;Criticality;Takes side\n"
    text += "Lung;;;\nLésion X;LUNG;5,0;Yes\n結節;lung\n"
    tree = sources.parse(text.encode(), "ours.csv")
    assert (tree.name, tree.leaves[0], len(tree.children("lung"))) == ("ours", "lesion_x", 2)
    assert (tree["lesion_x"].criticality, tree["lesion_x"].side) == (5, True)
    assert sources.parse(text.encode(), "ours.csv", CHEST).description == CHEST.description


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,A,\nb,B,c", "'b', row 3: 'parent' names 'c'"),
        ("a,A,\nA,B,", "row 3: The id is already used"),
        ("a,A,b\nb,B,a", "row 2: It is its own ancestor"),
        ("a,A,\nb,a,", "row 3: 'a' has the same name"),
        ("a;b,A,", "row 2: An id starts with"),
        ("case,A,", "another purpose"),
    ],
)
def test_a_fault_in_a_spreadsheet_is_named_with_its_row(rows, message):
    with pytest.raises(OntologyError, match=f"^t.csv: .*{message}"):
        sources.parse(f"id,name,parent\n{rows}".encode(), "t.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("findings:\n- id: a\n  defintion: x", "line 2.*Did you mean 'definition'"),
        ("findings:\n- id: a\n  id: b", "Line 3: 'id' is given twice"),
        ("findings:\n- id: a\n  criticality: 9", "from 1"),
        ("findings: []", "no finding"),
        ("findings:\n\t- id: a", "not valid YAML"),
        ("[" * 100, "nested more than"),
        ("- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "limit"),
    ],
    ids=range(7),
)
def test_a_fault_in_yaml_is_named(text, message):
    with pytest.raises(OntologyError, match=message):
        parse_yaml(text)


def test_yaml_values_stay_text():
    assert parse_yaml("- {id: 007, name: No}")["007"].name == "No"


def test_a_column_that_is_no_field_is_named_and_a_misspelt_one_is_refused():
    notes = []
    tree = sources.parse(b"name,Owner,blank\nA,Ann,\n,Bob,", "t.csv", tell=notes.append)
    assert (tree.leaves, len(notes)) == (("a",), 1)
    assert "were ignored: Owner." in notes[0]
    for header in ("critcality", "Criticality (1 to 5)"):
        with pytest.raises(OntologyError, match="Did you mean 'criticality'"):
            sources.parse(f"name,{header}\nA,5".encode(), "t.csv")
