"""Whole runs: stopped, shared among processes, held to a time, and refused."""

import fcntl
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from itertools import count
from types import SimpleNamespace

import polars as pl
import pytest
import torch
from monai.networks.nets import ResNet
from safetensors.torch import load_file, save_file

from radquorum.errors import InputError
from radquorum.model import folder, run
from radquorum.model.options import Training
from radquorum.model.predicting import predict
from radquorum.model.training import train
from tests.radquorum.model.exports import head, save, write_export

BRIEF = Training(folds=1, steps=2)
ALONE = {**os.environ, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}


@pytest.fixture
def export(tmp_path):
    return write_export(tmp_path / "export", 10, tested=4)


def same_weights(one, other):
    one, other = (load_file(each / "fold-0.safetensors") for each in (one, other))
    return all(torch.equal(one[name], other[name]) for name in one)


def test_a_killed_run_resumes_to_the_same_weights(export, tmp_path):
    out, options = tmp_path / "killed", Training(folds=1, steps=16)
    arguments = ["train", export, "--out", out, "--folds=1", "--steps=16", "--cache", tmp_path]
    with subprocess.Popen([sys.executable, "-m", "app", *arguments], env=ALONE) as process:
        while process.poll() is None and not (out / "unfinished" / "checkpoint.pt").exists():
            time.sleep(0.01)
        process.kill()
    assert any(tmp_path.glob("radquorum-*/*.safetensors"))
    with pytest.raises(InputError, match="is not finished"):
        folder.describe(out)
    seen, moved = [], export.rename(tmp_path / "moved")
    train(moved, out, options, cache=tmp_path, watch=lambda *said: seen.append(said))
    assert 0 < sum(stage == "Training fold 0" for *_, stage in seen) < 16
    assert not any(tmp_path.glob("radquorum-*"))
    train(moved, tmp_path / "unbroken", options)
    assert same_weights(out, tmp_path / "unbroken")


def test_two_processes_share_the_learning_and_the_scoring(export, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    arguments = ["train", export, "--out", tmp_path / "two", "--folds=2", "--steps=3", "--json"]
    done = subprocess.run([*torchrun, "-m", "app", *arguments], env=ALONE, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout)["machine"].startswith("2 × CPU")
    scored = pl.read_csv(tmp_path / "two" / "out_of_fold.csv").filter(finding="ball")
    assert sorted(scored["case"]) == ["case00", "case01", "case05", "case06"]
    # The leader's batches are those of a lone process, so any difference is the other's doing.
    train(export, tmp_path / "one", Training(folds=1, steps=3))
    assert not same_weights(tmp_path / "one", tmp_path / "two")


def test_nothing_of_a_test_patient_reaches_the_model(export, tmp_path):
    def swap(case, labels, masks):
        if case >= "case10":
            labels |= {"bright": 1 - labels["bright"], "never_asked": 1.0}

    other = write_export(tmp_path / "other", 10, tested=4, change=swap)
    tested = [path for path in other.rglob("*.nii.gz") if "case1" in str(path.relative_to(other))]
    assert len(tested) == 6
    for path in tested:
        path.write_text("Opening this would be an error.")
    for name, source in (("a", export), ("b", other)):
        train(source, tmp_path / name, BRIEF)
    assert same_weights(tmp_path / "a", tmp_path / "b")

    cases = pl.read_parquet(export / "cases.parquet")
    cases.with_columns(pl.col("patient").replace("patient12", "patient3")).write_parquet(
        export / "cases.parquet"
    )
    with pytest.raises(InputError, match=r"both for testing and for training.*patient3"):
        train(export, tmp_path / "c", BRIEF)


def test_the_folds_share_the_minutes_and_a_resumed_run_has_only_the_rest(
    export, tmp_path, monkeypatch
):
    ticks, stages = count(), []
    monkeypatch.setattr(run.Run, "seconds", property(lambda run: now[0] - run.began))
    now, options = [1.0], Training(folds=2, minutes=3)

    def watch(done, total, stage):
        """Each step takes ten seconds, and the thirteenth is interrupted."""
        if stage.startswith("Training"):
            if next(ticks) == 12:
                raise KeyboardInterrupt
            now[0] += 10
            stages.append(stage)

    monkeypatch.setattr(run, "time", SimpleNamespace(monotonic=lambda: now[0]))
    with pytest.raises(KeyboardInterrupt):
        train(export, tmp_path / "model", options, watch=watch, began=now[0])
    now[0] += 86_400
    model = train(export, tmp_path / "model", options, watch=watch, began=now[0])
    assert [(each.steps, each.cases) for each in model.folds] == [(9, 2), (9, 2)]
    assert len(stages) == 18


def test_a_folder_is_only_ever_one_runs(export, tmp_path):
    first = train(export, out := tmp_path / "model", BRIEF)
    assert train(export, out, BRIEF) == first
    with pytest.raises(InputError, match=r"other options \(steps 2\)"):
        train(export, out, Training(folds=1, steps=3))
    with pytest.raises(InputError, match="other data"):
        train(write_export(tmp_path / "other", 5), out, BRIEF)
    with pytest.raises(InputError, match="holds other files"):
        train(export, export, BRIEF)
    fcntl.flock(held := os.open(out, os.O_RDONLY), fcntl.LOCK_EX)
    with pytest.raises(InputError, match="Another run"):
        train(export, out, BRIEF)
    os.close(held)


def test_an_export_that_cannot_teach_says_why(export, tmp_path):
    out = tmp_path / "model"
    with pytest.raises(InputError, match="in one fold"):
        train(write_export(tmp_path / "lone", 1), out, BRIEF)
    (export / "nifti" / "images" / "case03.nii.gz").write_bytes(b"\x1f\x8b")
    with pytest.raises(InputError, match=r"case03\.nii\.gz: .* damaged"):
        train(export, out, BRIEF)
    (export / "labels.parquet").write_text("Damaged.")
    with pytest.raises(InputError, match="Export the release again"):
        train(export, out, BRIEF)
    shutil.rmtree(export / "nifti")
    with pytest.raises(InputError, match="--format nifti"):
        train(export, out, BRIEF)
    with pytest.raises(InputError, match="not a whole export"):
        train(tmp_path, out, BRIEF)


def test_the_card_owns_to_changed_tables_and_unscored_cases(export, tmp_path):
    save(head(0, {})[0].clip(0), export / "nifti" / "images" / "case00.nii.gz")
    (export / "labels.csv").write_text("case\n")
    train(export, tmp_path / "model", BRIEF)
    card = (tmp_path / "model" / "card.html").read_text()
    assert "changed after the export: labels.csv." in card
    assert "Held-out cases with no score: 1." in card


@pytest.mark.parametrize("block", ["basic", "bottleneck"])
def test_a_pretrained_encoder_starts_the_run_and_is_not_needed_after_it(export, tmp_path, block):
    shape = {"layers": [1, 2, 1, 1], "block_inplanes": [8, 16, 16, 32], "spatial_dims": 2}
    resnet = ResNet(block, **shape, conv1_t_stride=2, bias_downsample=False)
    (encoder := tmp_path / "encoder").mkdir()
    options = Training(folds=1, steps=1, encoder=str(encoder))
    weights = resnet.state_dict()
    save_file(weights | {"layer2.0.se.weight": torch.ones(1)}, encoder / "model.safetensors")
    with pytest.raises(InputError, match="not a plain ResNet"):
        train(export, tmp_path / "model", options)
    save_file(weights, encoder / "model.safetensors")
    train(export, tmp_path / "model", options)
    learnt = load_file(tmp_path / "model" / "fold-0.safetensors")["encoder.layer2.1.conv1.weight"]
    assert torch.allclose(learnt, weights["layer2.1.conv1.weight"], atol=1e-3)
    shutil.rmtree(encoder)
    image = export / "nifti" / "images" / "case01.nii.gz"
    assert predict(tmp_path / "model", [image], tmp_path / "out").cases == 1


def test_without_pytorch_help_works_and_training_says_what_to_install(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from app.cli import main; main()"

    def radquorum(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert "--minutes" in radquorum("train", "--help").stdout
    refused = radquorum("train", tmp_path, "--out", tmp_path / "model")
    assert (refused.returncode, 'pip install ".[model]"' in refused.stderr) == (1, True)
