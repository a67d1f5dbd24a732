import json
import re
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from app.cli import main
from consensus import QuestionModel, aggregate
from consensus.tables import open_votes, question_votes
from ontology import load
from radquorum.errors import InputError
from radquorum.tables.writer import write_table

READS = "case,reader,findings\n007,R1,ICH; SDH\n007,R2,ich\n007,R3,ICH\n7,R1,\n7,R2,SDH\n7,R3,\n"
WIDE = "Scan,Site,R1:ICH,R1:SDH,R2:ICH,R2:SDH,R3:ICH,R3:SDH\n7,a,0,0,0,1,0,0\n007,b,1,1,yes,0,1,0\n"
LONG = "Case ID,Rater,finding,label\n" + "".join(
    f"{case},R{reader},{finding},{int(vote)}\n"
    for case, finding, votes in [
        ("7", "SDH", "010"),
        ("007", "SDH", "100"),
        ("007", "ICH", "111"),
        ("7", "ICH", "000"),
    ]
    for reader, vote in enumerate(votes, 1)
)
TREE = (
    "findings:\n- {id: bleed, name: Bleed, children: [{id: ich, name: ICH}, {id: sdh, name: SDH}]}"
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(votes, *options, out="out.csv", status=0, **files):
        if "\n" in str(votes):
            files["votes"], votes = votes, "votes"
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        result = CliRunner().invoke(
            main, ["aggregate", str(votes), "--out", out, *options], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        if status or "--json" in options:
            return result.output if status else json.loads(result.stdout)
        return (
            pl.read_csv(out, schema_overrides={"case": pl.String})
            if out == "out.csv"
            else pl.read_parquet(out)
        )

    return command


def test_the_three_shapes_and_formats_give_the_same_scores(run):
    scores = run(READS)
    assert scores.columns == ["case", "ICH", "SDH"]
    assert scores["case"].to_list() == ["7", "007"]
    assert (scores.drop("case").to_numpy() > 0.5).tolist() == [[False, False], [True, False]]
    assert run(WIDE).equals(scores)
    assert run(LONG).equals(scores)
    for name in ("votes.xlsx", "votes.parquet"):
        write_table(pl.read_csv(LONG.encode(), infer_schema=False).reverse(), name)
        assert run(name).equals(scores)
    assert run(READS, out="out.parquet")["ICH"].to_list() == pytest.approx(scores["ICH"].to_list())


def test_cq500_is_read_as_it_is(run, reference_data):
    wide, long = (
        run(reference_data / "votes" / "cq500" / name) for name in ("reads.csv", "votes.csv")
    )
    assert wide.shape == (491, 15)
    assert wide.drop("case").to_numpy() == pytest.approx(
        long[wide.columns[1:]].to_numpy(), abs=1e-5
    )
    assert (wide["ICH"] > 0.5).sum() == pytest.approx(205, abs=5)


def test_one_question_has_a_label_and_its_probabilities(run):
    votes = "case,reader,label\n1,a,Yes\n1,b,yes\n1,c,Yes\n2,a,No\n2,b,Yes\n2,c,NA\n3,a,\n"
    assert run(votes, "--method", "majority").rows(named=True) == [
        {"case": "1", "label": "Yes", "p_No": 0, "p_Yes": 1},
        {"case": "2", "label": None, "p_No": 0.5, "p_Yes": 0.5},
        {"case": "3", "label": None, "p_No": None, "p_Yes": None},
    ]
    assert run(votes, "--truth", "key", key="case,truth\n2,no\n9,no\n")["p_No"][1] == 1
    assert run(votes, "--labels", "Yes,No,Unsure").columns[2:] == ["p_Yes", "p_No", "p_Unsure"]


@pytest.mark.parametrize(
    ("grades", "options"),
    [(["none", "mild", "severe"], ["--labels", "none,mild,severe"]), (["-1", "2", "10"], [])],
)
def test_grades_keep_their_order_and_show_each_reader_s_lean(run, tmp_path, grades, options):
    rows = [
        f"{case},{reader},{grades[min(case % 3 + (reader == 'harsh'), 2)]}\n"
        for case in range(60)
        for reader in ("a", "b", "harsh")
    ]
    votes, outputs = "case,reader,label\n" + "".join(rows), ["--readers", "r.csv", "--report", "r"]
    figures = run(votes, "--ordered", *options, *outputs, "--json")
    scores = pl.read_csv("out.csv", infer_schema=False)
    assert scores.columns[2:] == [f"p_{grade}" for grade in grades]
    assert scores["label"].to_list() == grades * 20
    leans = [reader["lean"] for reader in figures["performance"]]
    assert leans == pytest.approx([0, 0, 2 / 3], abs=0.1)
    assert pl.read_csv("r.csv")["lean"][::3].to_list() == pytest.approx(leans)
    assert "Spread" in (tmp_path / "r").read_text()


def test_an_ontology_adds_parents_and_truth_is_kept(run):
    key = "case,finding,label\n7,SDH,1\n"
    scores = run(READS, "--ontology", "tree", "--truth", "key", tree=TREE, key=key)
    assert scores.columns == ["case", "bleed", "ich", "sdh"]
    assert (scores["bleed"][0], scores["sdh"][0]) == (1, 1)


def test_what_was_not_asked_is_left_empty(run):
    assert run("case,R1:A,R1:B\n1,1,\n2,0,0\n")["B"].is_null().to_list() == [True, False]
    votes = "case,reader,findings,asked_set\n1,a,A,1\n2,a,,2\n"
    assert "--asked" in run(votes, status=1)
    scores = run(votes, "--asked", "sets", sets="asked_set,findings\n1,A\n2,A;B\n")
    assert scores["B"].is_null().to_list() == [True, False]


@pytest.mark.parametrize(
    ("votes", "options", "words"),
    [
        ("case,label\n1,1\n", [], ["'reader'"]),
        ("case,reader,finding\n1,a,A\n", [], ["'label'"]),
        ("case,reader,label\n1,a,x\n,b,x\n", [], ["row 3", "'case'"]),
        ("case,reader,label\n1,a,x\n1,b,z\n", ["--labels", "x,y"], ["row 3", "'z'"]),
        ("case,reader,finding,label\n1,a,A,1\n1,b,A,2\n", [], ["row 3", "'2'"]),
        ("case,R1:A,R2:A\n1,0,0\n2,1,perhaps\n", [], ["row 3", "R2:A", "'perhaps'"]),
        ("case,R1:A,r1:a\n1,0,1\n", [], ["same votes"]),
        (
            "case,reader,findings\n1,a,ich\n1,b,ich;ivh\n",
            ["--ontology", "tree"],
            ["row 3", "'ivh'"],
        ),
        ('case,reader,findings\n1,a,A\n1,b,"A, B"\n2,a,B\n', [], ["row 3", "list"]),
        ("case,reader,findings\n1,a,['A']\n", [], ["row 2", "list"]),
        ("case,reader,findings\n1,a,A\n", ["--asked", "nowhere"], ["no file 'nowhere'"]),
        ("case,reader,findings\n1,a,\n", [], ["no vote"]),
        ("case,reader,label\n1,a,mild\n1,b,2\n", ["--ordered"], ["'mild'", "--labels"]),
        ("case,reader,findings\n1,a,A\n", ["--ordered"], ["one question"]),
        ("case,reader,label\n1,a,1\n", ["--ordered", "--method", "classic"], ["pooled"]),
        ("case,reader,label\n1,a,x\n", ["--report", "votes"], ["would replace"]),
    ],
)
def test_a_fault_is_named(run, votes, options, words):
    message = run(votes, *options, status=1, tree=TREE)
    assert all(word in message for word in words), message


@pytest.mark.parametrize("votes", [READS.replace("R1", "<b>R1"), "case,reader,label\n1,<b>R1,x\n"])
def test_the_report_shows_readers_and_agreement(run, tmp_path, votes):
    figures = run(votes, "--report", "report.html", "--readers", "readers.csv", "--json")
    html = (tmp_path / "report.html").read_text()
    assert figures["converged"]
    assert figures["performance"][0]["reader"] == pl.read_csv("readers.csv")["reader"][0] == "<b>R1"
    assert html.count("<img") == 6
    assert "&lt;b&gt;R1" in html
    assert "<b>R1" not in html


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("labels", [[1, 1, 0, 0], [True, True, False, False], list("xxyy")])
def test_frames_keep_their_types(frame, labels):
    result = aggregate(frame({"task": [10, 10, 9, 9], "worker": [1, 2, 1, 2], "label": labels}))
    assert result.scores.select("case", "label").rows() == [(9, labels[2]), (10, labels[0])]
    assert type(result.scores["label"][0]) is type(labels[0])
    assert result.readers["reader"].to_list() == [1, 1, 2, 2]


@pytest.mark.parametrize("nothing", ["None", "NA", "-", "n/a"])
def test_a_word_for_no_positives_is_no_finding(run, nothing):
    assert run(READS.replace(",\n", f",{nothing}\n")).equals(run(READS))


def test_a_finding_may_have_a_comma_in_its_name(run):
    votes = 'case,reader,findings\n1,a,"Fracture, skull;Fracture"\n1,b,"Fracture, face"\n'
    assert run(votes).columns == ["case", "Fracture", "Fracture, face", "Fracture, skull"]


def test_rates_on_a_yes_or_no_question_are_those_of_the_yes(run):
    rows = [
        f"{case},{reader},{int(case < 12 or (reader == 'keen' and case < 16))}\n"
        for case in range(20)
        for reader in ("a", "b", "keen")
    ]
    figures = run("case,reader,label\n" + "".join(rows), "--method", "classic", "--json")
    keen = figures["performance"][2]
    assert figures["positive_label"] == "1"
    assert (keen["votes"], keen["sensitivity"], keen["specificity"]) == pytest.approx(
        (20, 1, 0.5), abs=1e-3
    )


def test_the_command_gives_the_published_log_likelihood(run, reference_data):
    votes = reference_data / "votes" / "carcinoma" / "votes.csv"
    figures = run(votes, "--method", "classic", "--json")
    assert figures["log_likelihood"] == pytest.approx(-317.2568, abs=1e-4)


def test_mixed_columns_and_lazy_frames_are_read():
    votes = {"case": ["7", "7", "007"], "reader": list("aba"), "label": ["1", "1", "0"]}
    mixed = pd.DataFrame(votes | {"case": [7, 7, "007"], "label": [1, "1", 0]})
    assert aggregate(mixed).scores.equals(aggregate(pl.LazyFrame(votes)).scores)
    with pytest.raises(InputError, match="type dict"):
        aggregate(votes)


@pytest.mark.parametrize("tree", [None, TREE])
def test_new_cases_are_scored_as_the_fitted_ones_were(tmp_path, tree):
    (tmp_path / "reads").write_text(READS)
    (tmp_path / "tree").write_text(tree or "")
    result = aggregate(tmp_path / "reads", ontology=tree and load(tmp_path / "tree"))
    new = pl.DataFrame({"case": 5, "reader": ["R1", "R2", "R3"], "findings": ["", "sdh", ""]})
    assert result.score(new).row(0) == pytest.approx((5, *result.scores.row(0)[1:]))
    with pytest.raises(InputError, match=r"row 1.*ivh"):
        result.score(new.with_columns(findings=pl.lit("ivh")))


def test_a_question_is_scored_from_stored_parameters():
    votes = pl.DataFrame({"case": [1, 1, 2, 2], "reader": [1, 2, 1, 2], "label": list("xxyy")})
    result = aggregate(votes)
    assert result.score(votes.tail(2)).equals(result.scores.tail(1))
    stored = QuestionModel.from_bytes(result.fit.model.to_bytes())
    assert stored.score(result.votes) == pytest.approx(result.fit.scores)


def test_the_manual_s_examples_run():
    manual = (Path(__file__).parents[2] / "docs" / "consensus.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert (names["result"].scores["ICH"] > 0.5).to_list() == [True, False]
    assert names["later"]["SDH"][0] > 0.5
    assert names["fit"].scores[1, 0] == 0
    assert names["scores"][0] == pytest.approx(names["fit"].scores[0])
    assert names["question"].labels == [0, 2, 1]


def test_a_label_is_one_label_however_it_was_typed(run):
    votes = "case,reader,label\n1,a,ok\n1,b,ok\n1,c,OK.\n1,d,\uff4f\uff4b\n2,a,1\n2,b,1.0E+00\n"
    assert run(votes).columns == ["case", "label", "p_1", "p_ok"]


def test_a_parent_named_alone_denies_none_of_its_kinds(run):
    votes = "case,reader,findings\n1,a,bleed\n2,a,bleed;sdh\n3,a,\n4,a,ich\n"
    scores = run(votes, "--ontology", "tree", "--asked", "all", "--method", "majority", tree=TREE)
    assert scores.drop("case").rows() == [(1, None, None), (1, 0, 1), (0, 0, 0), (1, 1, 0)]


@pytest.mark.parametrize(
    ("votes", "labels"),
    [("Yes y 1 Yes no N NA", ["no", "Yes"]), ("T F N", list("FNT")), ("0 1 N", list("01N"))],
)
def test_spellings_of_yes_and_no_are_two_labels_unless_they_may_be_classes(run, votes, labels):
    rows = "".join(f"{case},R1,{vote}\n" for case, vote in enumerate([*votes.split()] * 2))
    rows += f"last,R1,{labels[0]}\n"
    assert run("case,reader,label\n" + rows).columns[2:] == [f"p_{label}" for label in labels]


def test_readers_match_in_any_letter_case_unless_two_spellings_meet(tmp_path):
    def readers(*names):
        votes = pl.DataFrame({"case": list("112233"), "reader": names, "label": list("xyxxyy")})
        votes.write_csv(path := tmp_path / "votes.csv")
        return question_votes(open_votes(path)).readers

    assert readers("Ann", "Bo", "ann", "Bo", "Ann", "BO") == ["Ann", "Bo"]
    assert readers("a", "A", "a", "b", "A", "b") == ["A", "a", "b"]
