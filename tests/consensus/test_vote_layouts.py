"""The same votes give the same scores in any program's layout."""

import json

import polars as pl
import pytest
from click.testing import CliRunner

from consensus import aggregate, commands
from consensus.layouts import open_votes
from consensus.tables import findings_reads
from ontology import head_ct
from radquorum.errors import InputError


@pytest.fixture
def scores(tmp_path):
    def of(content, **options):
        (tmp_path / "votes").write_text(content)
        return aggregate(tmp_path / "votes", "majority", **options).scores

    return of


@pytest.mark.parametrize(
    "votes",
    [
        "task,performer,label,notes,notes\n1,a,x,,\n1,b,x,,\n2,a,y,,\n2,b,y,,",
        "item,rater_1,rater_2,rater_3,consensus,batch\n1,x,x,,y,y\n2,y,y,y,x,x",
        "scan,Ann,Bob,site,comment\n1,x,x,x,hard one\n2,y,y,x,",
        "ID,Annotator,Annotation ID,Lead Time,dx\n1,a,1,2,x\n2,a,2,2,y",
        "case,ann,testa,isla,contrast\n1,x,x,x,no\n2,y,y,y,yes",
        "case,rater_1,rater_2,contrast\n1,x,x,y\n2,y,y,x",
        "R1,R2\nx,x\ny,y",
        "Unnamed: 0,case,Reader A,Reader B\n0,1,x,x\n1,2,y,y",
        'id,annotator,label\n1,a,"[""x""]"\n2,a,"{""choices"": [""y""]}"',
        '[{"case": 1, "reader": "a", "label": "x"}, {"case": 2, "reader": "a", "label": "y"}]',
    ],
)
def test_one_question(scores, votes):
    assert scores(votes).rows() == [("1", "x", 1, 0), ("2", "y", 0, 1)]


@pytest.mark.parametrize(
    "votes",
    [
        "case,finding,R1,R2\n1,A,1,1\n1,B,1,0\n2,A,0,\n2,B,0,",
        "case,R1,R2\n1,A;B,A\n2,none,",
        "image_id,rad_id,A,B,comment\n1,a,1,1,hard\n1,b,yes,no,\n2,a,0,0,\n2,b,,,",
        "case,reader,finding,labels\n1,a,A,1\n1,a,B,1\n1,b,A,1\n1,b,B,0\n2,a,A,0\n2,a,B,0",
        'id,annotator,findings\n1,a,"{""choices"": [""A"", ""B""]}"\n1,b,A\n2,a,',
        'id,annotator,label\n1,a,"[""A"", ""B""]"\n1,b,A\n2,a,[]',
    ],
)
def test_findings(scores, votes):
    assert scores(votes).to_dicts() == [
        {"case": "1", "A": 1, "B": 0.5},
        {"case": "2", "A": 0, "B": 0},
    ]


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        ('case,reader,findings\n1,a,"{""text"": ""A""}"', "row 2.*names no choices"),
        ('case,reader,label\n1,a,"{""choices"": [""A"""', "row 2.*names no choices"),
        ('case,reader,finding,label\n1,a,"[""A"",""B""]",1', "several choices"),
        ("case,reader,A\n1,a,1\n2,a,0\n3,a,maybe", "row 4, column 'A': 'maybe'"),
        ("case,reader,diagnosis\n1,a,flu", "no column called 'label'"),
        ("case,reader,A,B\n1,a,x,\n1,b,,x", "only ticks"),
        ("case,who,ICH,SDH\n1,a,1,1\n1,b,0,1", "no column called 'reader'"),
        ("case,SAH,SDH,Ann\n1,1,0,0\n2,0,1,1", "SAH, SDH may not be"),
        ("case,Ann,Bob,contrast\n1,1,1,0\n2,0,0,1", "contrast may not be a reader's.*rater_1"),
        ("case,ann,bob,iv_contrast\n1,y,y,n\n2,n,n,y", "iv_contrast may not be"),
        ("case,Ann,Bob,Motion\n1,1,1,0\n2,0,0,1", "Motion may not be"),
        ("case,Ann,Bob,weekend\n1,1,1,0\n2,0,0,1", "weekend may not be"),
        ("case,Ann,Bob,SAH\n1,1,1,0\n2,0,0,1", "SAH may not be"),
        ("site,R1,R2\nA,1,1\nA,0,1", "no column called 'case'"),
        (
            "id,annotator,annotation_id,contrast,dx\n1,a,1,yes,flu\n2,a,2,no,flu",
            "which column has the answers: contrast, dx",
        ),
        ('[{"id": 1, "data": {}, "annotations": []}]', "no annotation with choices"),
        ('[{"id": 1, "data": {}, "annotations": [1]}]', "row 1.*not a list of annotations"),
        ('[{"id": 1,\n"data"', "not one whole JSON list.*line 2"),
    ],
)
def test_what_cannot_be_read_is_named(scores, votes, message):
    with pytest.raises(InputError, match=message):
        scores(votes)


def label_studio(kind, reads):
    """`reads` has a task, an annotator and each control's choices. Task 9 is never annotated."""

    def data(task):
        return {"image": f"/data/upload/1/0a1b2c3{task}-ct{task}.png", "study": "trial"}

    if kind == "json":
        tasks = {task: {"id": task, "data": data(task), "annotations": []} for task in (1, 2, 9)}
        tasks[9]["annotations"].append({"completed_by": 1, "was_cancelled": True, "result": []})
        for task, annotator, controls in reads:
            result = [
                {"from_name": name, "type": "choices", "value": {"choices": choices}}
                for name, choices in controls.items()
            ]
            result.append({"from_name": "remark", "type": "textarea", "value": {"text": ["Hm"]}})
            who = {"id": annotator, "email": f"{annotator}@example.org"}
            tasks[task]["annotations"].append({"completed_by": who, "result": result})
        return json.dumps(list(tasks.values()), indent=1)
    rows = [
        {"id": task, "annotator": annotator, "annotation_id": number, "lead_time": number / 3}
        | {
            name: each[0] if len(each) == 1 else {"choices": each}
            for name, each in controls.items()
        }
        | {"remark": f"Remark {number}", "created_at": f"2024-01-0{number}", **data(task)}
        for number, (task, annotator, controls) in enumerate(reads, 1)
    ] + [{"id": 9, **data(9)}]
    if kind == "json-min":
        return json.dumps(rows)
    cells = [{k: json.dumps(v) if isinstance(v, dict) else v for k, v in r.items()} for r in rows]
    frame = pl.DataFrame(cells)
    return frame.select(sorted(frame.columns)).write_csv(quote_style="non_numeric")


@pytest.mark.parametrize("kind", ["json", "json-min", "csv"])
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (
            [{"dx": ["x"]}, {"dx": ["x"]}, {"dx": ["y"]}, {}],
            {"label": ["x", "y"], "p_x": [1, 0], "p_y": [0, 1]},
        ),
        (
            [{"seen": ["A", "B"]}, {"seen": ["A"]}, {}, {"seen": ["B"]}],
            {"A": [1, 0], "B": [0.5, 0.5]},
        ),
        (
            [{"A": ["Yes"], "B": ["No"]}, {"A": ["No"]}, {"A": ["No"]}, {"A": ["No"]}],
            {"A": [0.5, 0], "B": [0, None]},
        ),
        ([{"A": ["Yes"], "B": ["No"]}, {}, {}, {}], {"A": [0.5, 0], "B": [0, None]}),
        (
            [{"A": ["Yes"], "seen": ["B", "C"]}, {"seen": ["C"]}, {"A": ["No"]}, {}],
            {"A": [1, 0], "B": [0.5, 0], "C": [1, 0]},
        ),
    ],
)
def test_label_studio(scores, kind, answers, expected):
    reads = zip([1, 1, 2, 2], [1, 2, 1, 2], answers, strict=True)
    found = scores(label_studio(kind, list(reads))).to_dict(as_series=False)
    assert found == {"case": ["ct1.png", "ct2.png"], **expected}


def test_a_single_yes_or_no_control_can_be_a_finding():
    export = label_studio("json", [(1, 1, {"bleed": ["yes"]}), (2, 1, {"bleed": ["no"]})])
    reads = findings_reads(open_votes(export.encode(), findings=True))
    assert (list(reads.findings), list(reads.readers)) == (["bleed"], ["1@example.org"])
    assert reads.tick_read.tolist() == [0]


def test_regions_and_taxonomies_tick_findings_but_a_region_s_own_choice_does_not(scores):
    values = {
        "box": {"x": 1, "y": 1, "rectanglelabels": ["A"]},
        "side": {"x": 1, "y": 1, "choices": ["left"]},
        "tree": {"taxonomy": [["Bleed", "B"], ["C"]]},
    }
    result = [{"from_name": name, "value": value} for name, value in values.items()]
    task = {"id": 4, "data": {"x": 1}, "annotations": [{"completed_by": 7, "result": result}]}
    assert scores(json.dumps([task])).to_dicts() == [{"case": "4", "A": 1, "B": 1, "C": 1}]


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("kind", ["json", "csv"])
def test_an_export_is_imported_into_a_project(world, cli, tmp_path, kind, database):
    first, second = head_ct().leaves[:2]
    reads = [(1, 1, {"seen": [first, second]}), (1, 2, {"seen": [first]}), (2, 1, {})]
    (tmp_path / "export").write_text(label_studio(kind, reads))
    arguments = "import-reads", "head", tmp_path / "export", "--asked", "all"
    assert "Added 3 reads" in cli(*arguments).output
    assert "found 3 there already" in cli(*arguments).output


def test_the_command_says_which_columns_it_took_for_readers(tmp_path):
    (votes := tmp_path / "votes.csv").write_text("case,Ann,Bob,age\n1,x,x,61\n2,y,x,40")
    result = CliRunner().invoke(commands.aggregate, [str(votes), "--out", str(tmp_path / "o.csv")])
    assert "The readers are Ann, Bob." in result.stderr
