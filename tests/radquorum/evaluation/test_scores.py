import pytest

from radquorum.evaluation.scores import read_scores


@pytest.mark.parametrize(
    "text",
    [
        "Accession Number,ich,comment,study date\n7,0.25,hard one,20240101",
        "case,accession,MRN,ich\n7,1234,55,0.25",
        "file,finding,probability,x,x\n7,ich,0.25,,",
    ],
)
def test_scores_are_found_among_columns_that_are_not_needed(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    found = read_scores(tmp_path / "t.csv")
    assert (found.cases, found.findings, found.values.tolist()) == (["7"], ["ich"], [[0.25]])
