import csv
import re
from collections import Counter

import pytest

from ontology import OntologyError, head_ct

TREE = head_ct()


def spelt(text):
    """British and American spellings, and a checklist's ids, come out the same."""
    text = re.sub(r"\(.*\)", "", text.casefold())
    for british, american in [
        ("ae", "e"),
        ("oe", "e"),
        ("our", "or"),
        ("is", "iz"),
        ("rte", "rti"),
    ]:
        text = text.replace(british, american)
    return " ".join(re.findall(r"[a-z0-9]+", text))


def names(finding):
    return {spelt(text) for text in (finding.name, *finding.synonyms)}


def test_the_tree_is_full_and_says_who_wrote_it():
    assert len(TREE.children(None)) >= 22
    assert len(TREE.leaves) >= 192
    assert not set(TREE.children(None)) & set(TREE.leaves)
    assert "model-written" in TREE.description
    assert "neuroradiologist's review" in TREE.description


def test_each_leaf_has_its_own_definition_with_what_it_is_not():
    assert all(finding.synonyms and finding.definition for finding in TREE.findings)
    parts = [TREE[leaf].definition.split(". Not ") for leaf in TREE.leaves]
    assert [each for each in parts if len(each) != 2 or min(map(len, each)) < 12] == []
    assert len({what for what, _ in parts}) == len(parts)


def test_no_name_or_synonym_points_to_two_findings():
    counts = Counter(name for finding in TREE.findings for name in names(finding))
    assert [name for name in counts if counts[name] > 1] == []


@pytest.mark.parametrize(
    ("typed", "id_"),
    [
        ("SDH", "subdural_haematoma"),
        ("acute subdural hematoma", "acute_subdural_haematoma"),
        ("ivh", "intraventricular_haemorrhage"),
        ("MLS", "midline_shift"),
        ("MassEffect", "mass_effect"),
        ("Calvarial-Fracture", "calvarial_fracture"),
        ("EVD", "external_ventricular_drain"),
    ],
)
def test_abbreviations_and_american_spellings_are_known(typed, id_):
    assert TREE.resolve(typed) == id_


def test_every_code_is_the_reference_code_of_one_of_the_findings_names(reference_data):
    with (reference_data / "ontology/codes/codes.csv").open() as file:
        labels = {(r["scheme"], r["code"]): spelt(r["name"]) for r in csv.DictReader(file)}
    coded = [(finding, code) for finding in TREE.findings for code in finding.codes]
    assert len(coded) >= 35
    assert [f.id for f, code in coded if labels.get(code) not in names(f)] == []


def test_each_category_of_the_checklist_is_covered(reference_data):
    known = {name for finding in TREE.findings for name in names(finding)}
    with (reference_data / "ontology/oidm_head_ct/findings.csv").open() as file:
        rows = list(csv.DictReader(file))
    covered = Counter(
        row["category"]
        for row in rows
        if known & {spelt(text) for text in (row["name"], *row["synonyms"].split(","))}
    )
    assert set(covered) == {row["category"] for row in rows}
    # The checklist also has contrast-enhanced, paediatric and histological entries.
    assert covered.total() >= 0.4 * len(rows)


def test_a_finding_s_first_word_suggests_that_finding():
    with pytest.raises(OntologyError, match="Did you mean subdural_haematoma"):
        TREE.resolve("subdural")
