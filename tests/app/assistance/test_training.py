"""Training and predicting as jobs. The documented run in `test_whole_run` starts real processes."""

import contextvars
import io
import json
import zipfile
from functools import partial

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from sqlalchemy import select

from app.assistance import child, weights
from app.cli import main
from app.core import db, jobs
from app.core.installation import current
from app.core.models import Job
from app.operations import health
from app.predictions import outputs
from radquorum.errors import InputError
from radquorum.model import commands
from tests.studying import Lab

BRIEFLY = {"release": "r1", "folds": 2, "steps": 1, "mirror": False}


@pytest.fixture
def here(monkeypatch):
    """Runs the commands in this process, and then whatever is in the list that it gives."""
    meanwhile = []

    def run(words, progress, watch):
        result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
        if meanwhile:
            meanwhile.pop()()
        watch(0, None, "")
        return result.stdout

    monkeypatch.setattr(child, "run", run)
    return meanwhile


def scores(lab):
    names, values = outputs.scores_of(outputs.find(lab.project, "net"))
    return dict(zip(names, values.tolist(), strict=True))


def test_a_trained_model_is_stopped_resumed_judged_run_kept_and_erased(
    lab, cli, here, tmp_path, monkeypatch
):
    client, url = lab.client(lab.member("analyst")), f"{lab.api}/models/net"
    first, again = (client.post(f"{url}/training", json=BRIEFLY).json for _ in range(2))
    assert first == again
    assert health.unserved()[-1] == "model"
    assert client.post(f"{url}/training", json=BRIEFLY | {"seed": 1}).status_code == 409
    assert client.delete(url).status_code == 409
    here.append(partial(client.delete, f"{url}/jobs"))
    with pytest.raises(jobs.SupersededError):
        lab.run_jobs()
    home = current().config.home
    assert not list(home.rglob("*.nii.gz"))
    (written,) = home.glob("checkpoints/*/*/fold-0.safetensors")
    before = written.read_bytes()
    assert "Resume training" in client.get(f"{lab.pages}/evaluation/models/net").text
    assert client.post(f"{url}/predictions").status_code == 409

    client.post(f"{url}/training", json=BRIEFLY)
    lab.run_jobs()
    assert not list(home.glob("checkpoints/*"))
    assert scores(lab).keys() == {case.name for case in (*lab.trained, *lab.tested)}
    packed = zipfile.ZipFile(io.BytesIO(client.get(f"{url}/weights.zip").data))
    assert packed.read("fold-0.safetensors") == before
    everything = b"".join(map(packed.read, packed.namelist()))
    assert not any(case.name.encode() in everything for case in lab.trained)
    assert "Model card" in client.get(f"{url}/card.html").text
    assert "<svg" in client.get(f"{url}/curves.svg").text
    assert "Download the weights" in client.get(f"{lab.pages}/evaluation/models/net").text
    cli("model", "evaluate", "head", "net", "--release=r1")
    assert "trained here" in cli("model", "import", "head", "net", lab.scores(), status=1).stderr

    lab.study()
    out_of_fold, new = scores(lab), lab._read(0)
    done = json.loads(cli("model", "predict", "head", "net", "--json").stdout)
    assert (done["cases"], done["passed_over"]) == (3, 4)
    assert np.isfinite((now := scores(lab)).pop(new.name)).all()
    assert now == out_of_fold
    assert json.loads(cli("model", "predict", "head", "net", "--json").stdout)["cases"] == 0

    cli("erase", "head", lab.tested[0].name, "--yes")
    cli("model", "weights", "head", "net", tmp_path / "net.zip")
    assert "weights of net" in cli("erase", "head", lab.trained[0].name, "--yes").output
    assert lab.trained[0].name not in scores(lab)
    assert "erased" in client.get(f"{url}/weights.zip").json["message"]
    for name, value in current().config.as_environment().items():
        monkeypatch.setenv(name, value)
    cli("backup", tmp_path / "backup")
    key = outputs.find(lab.project, "net").training.key
    assert list((tmp_path / "backup").rglob(key.rpartition("/")[2]))
    cli("check")
    current().store.put(key, b"No weights.")
    assert key in cli("check", status=1).output


def test_an_erasure_during_training_starts_it_again_without_them(app, cli, here, tmp_path):
    lab = Lab(app, cli, tmp_path, tested=1)
    lab.trained.append(lab._read(0))
    lab.release("r2")
    gone = lab.trained[0].name
    erase = partial(CliRunner().invoke, main, ["erase", "head", gone, "--yes"], obj=lambda: app)
    here.append(partial(contextvars.Context().run, erase))
    cli("model", "train", "head", "net", "--release=r2", "--folds=1", "--steps=1")
    training = outputs.find(lab.project, "net").training
    assert (training.cases, weights.erased_since(training)) == (2, 0)
    cli("model", "remove", "head", "net")
    assert not list(current().store.sizes("models"))


def test_without_pytorch_it_says_what_to_install(lab, cli, monkeypatch):
    monkeypatch.setattr(commands, "find_spec", lambda name: None)
    client = lab.client(lab.manager)
    assert "[model]" in client.get(f"{lab.pages}/evaluation/train").text
    assert "[model]" in client.post(f"{lab.api}/models/net/training", json=BRIEFLY).json["message"]
    assert "[model]" in cli("model", "train", "head", "net", "--release=r1", status=1).stderr
    assert "[model]" in cli("worker", "--lane=model", status=1).stderr
    assert not outputs.everything(lab.project)
    health.sign()  # A worker on another machine has it.
    assert client.post(f"{lab.api}/models/net/training", json=BRIEFLY).status_code == 202
    assert db.session().scalar(select(Job.kind).order_by(Job.id.desc())) == "train"
    folder = BRIEFLY | {"encoder": "/srv/encoder"}
    assert client.post(f"{lab.api}/models/other/training", json=folder).status_code == 422


def test_the_process_ends_with_its_job_and_its_refusal_is_passed_on(app, tmp_path):
    started = []

    def cancel(*_):
        started.extend(psutil.Process().children())
        raise jobs.SupersededError

    words, before = ["train", tmp_path, "--out", tmp_path / "out"], psutil.Process().children()
    with pytest.raises(jobs.SupersededError):
        child.run(words, tmp_path / "progress", cancel)
    assert [each.is_running() for each in started if each not in before] == [False]
    with pytest.raises(InputError, match=r"^Invalid value for '--folds'"):
        child.run([*words, "--folds=many"], tmp_path / "progress", lambda *_: None)


def test_a_mask_that_cannot_be_kept_is_named(lab, cli, here, monkeypatch):
    cli("model", "train", "head", "net", "--release=r1", "--folds=1", "--steps=1")
    run, new = child.run, lab._read(0)

    def with_a_damaged_mask(words, *more):
        answer = run(words, *more)
        (words[words.index("--out") + 1] / f"{new.name}__fracture.nii.gz").write_bytes(b"No mask.")
        return answer

    monkeypatch.setattr(child, "run", with_a_damaged_mask)
    assert f"{new.name}__fracture" in cli("model", "predict", "head", "net").stdout
    page = lab.client(lab.member("analyst")).get(f"{lab.pages}/evaluation/models/net")
    assert "1 mask could not be kept" in page.text
