"""The commands of docs/whole-run.md, with a model that really learns in a process of its own."""

import json
import re
import shlex
from pathlib import Path
from string import Template

import pytest
from sqlalchemy import select

from app.core import db
from app.questions.models import Answer

PAGE = Path(__file__).parents[3] / "docs" / "whole-run.md"
#: With fewer steps or waiting cases, whether any mask is drawn depends on the CPU's arithmetic.
SMALL = {"CASES": 22, "SIZE": 24, "TESTED": 4, "DRAWN": 11, "FOLDS": 1, "STEPS": 60}


@pytest.fixture
def database():
    return "sqlite"


def test_the_documented_run_goes_from_import_to_a_study_s_report(cli, tmp_path, monkeypatch):
    sizes, *blocks = re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.S)
    assert set(re.findall(r"(\w+)=", sizes)) == SMALL.keys()
    monkeypatch.chdir(tmp_path)
    for line in Template("".join(blocks).replace("\\\n", "")).substitute(SMALL).splitlines():
        program, *words = shlex.split(line)
        assert program == "radquorum"
        cli(*words)

    answers = db.session().scalars(select(Answer)).all()
    aided = [one for one in answers if one.started_from == "net"]
    assert aided
    assert not any(one.target.is_test for one in aided)
    assert {one.target for one in aided} <= {one.target for one in answers if not one.started_from}
    judged = json.loads((tmp_path / "run/model/result.json").read_text())
    assert judged["cases"]["test"] == SMALL["TESTED"]
    study = json.loads((tmp_path / "run/study/result.json").read_text())
    assert (study["readers"], study["arms"]) == (3, ["aided", "unaided"])
    assert study["means"][0]["over"] == "parents"
    assert study["means"][0]["model"]["estimate"] is not None
    assert "Intracranial haemorrhage" in (tmp_path / "run/study/report.html").read_text()
