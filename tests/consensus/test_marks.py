import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from app.cli import main
from consensus.marks import matching
from consensus.marks.matching import match_marks
from radquorum.errors import InputError


def groups(*marks):
    """Each mark is (reader, x, diameter)."""
    reader, x, diameter = zip(*marks, strict=True)
    return match_marks([0] * len(x), reader, [(at, 0, 0) for at in x], diameter).tolist()


def run(marks, out):
    return CliRunner().invoke(main, ["match", str(marks), "--out", str(out)])


def partition(*columns):
    frame = pl.DataFrame([pl.Series(str(n), c) for n, c in enumerate(columns)]).with_row_index()
    return set(map(frozenset, frame.group_by(frame.columns[1:]).agg("index")["index"].to_list()))


def test_reach_grows_with_size_from_three_millimetres():
    assert groups(("a", 0, 0), ("b", 2.9, 0), ("c", 6, 0)) == [1, 1, 2]
    assert groups(("a", 0, 30), ("b", 14.9, 10), ("c", -15.1, 10)) == [1, 1, 2]


def test_a_lesion_has_one_mark_from_each_reader_at_most():
    assert groups(("a", 0, 8), ("a", 4, 8), ("b", 3, 8), ("c", 1, 8)) == [1, 2, 2, 1]


@pytest.mark.parametrize("seed", range(5))
def test_crowded_marks_group_alike_in_any_order_and_place(seed):
    rng = np.random.default_rng(seed)
    case, reader = rng.integers(0, 30, 1500), rng.integers(0, 4, 1500)
    centre, diameter = rng.integers(0, 20, (1500, 3)), rng.integers(0, 12, 1500)
    lesion, order = match_marks(case, reader, centre, diameter), rng.permutation(1500)
    assert len(partition(case, lesion, reader)) == 1500 > len(partition(case, lesion))
    again = match_marks(case[order], reader[order], centre[order] - 500, diameter[order])
    assert partition(case, again[order.argsort()]) == partition(case, lesion)
    own = case == 7
    alone = match_marks(case[own], reader[own], centre[own], diameter[own])
    assert alone.tolist() == lesion[own].tolist()


def test_a_heap_of_marks_is_refused(monkeypatch):
    monkeypatch.setattr(matching, "MOST_PAIRS", 1000)
    with pytest.raises(InputError, match="on top of each other"):
        match_marks([0] * 100, range(100), np.zeros((100, 3)), np.ones(100))


def test_the_command_keeps_rows_and_other_columns(tmp_path):
    marks, out = tmp_path / "marks.csv", tmp_path / "out.csv"
    marks.write_text(
        "Marks\n\nNote;Case;Reader;X;Y;Z;Diameter (mm)\n"
        "far;007;ann;50;0;0;5\n;007;bo;1,5;0;0;\nother;7;bo;0;0;0;5\nnear;007;ann;0;0;0;5\n"
    )
    assert run(marks, out).exit_code == 0
    assert out.read_text().splitlines() == [
        "Note,case,reader,x,y,z,diameter,lesion",
        "far,007,ann,50.0,0.0,0.0,5.0,1",
        ",007,bo,1.5,0.0,0.0,,2",
        "other,7,bo,0.0,0.0,0.0,5.0,1",
        "near,007,ann,0.0,0.0,0.0,5.0,2",
    ]
    assert "already has a column 'lesion'" in run(out, tmp_path / "again.csv").output


def test_lidc_scans_are_grouped_as_their_outlines_are(reference_data, tmp_path):
    assert run(reference_data / "lesions/lidc/marks.csv", tmp_path / "out.csv").exit_code == 0
    scans = pl.read_csv(tmp_path / "out.csv").partition_by("case")
    exact = [partition(scan["lesion"]) == partition(scan["nodule"]) for scan in scans]
    assert np.mean(exact) >= 0.99, (sum(exact), len(exact))
