import hashlib
import json

import pyarrow.parquet as pq
import pytest

from app.cases import cases
from app.cases.models import Status, Use
from app.core import db, jobs
from app.core.installation import current
from app.projects.ontologies import versions
from app.releases import export, files, releases
from ontology import Finding, Ontology


def test_scores_decisions_and_gaps(team):
    agreed = team.agreed("subdural")
    overruled = team.answered([["fracture", "epidural"], ["fracture"], ["fracture"]])
    split = team.answered([["subdural"], [], []])
    team.decide(overruled, fracture="absent", epidural="present", subdural="indeterminate")

    out = team.export()

    labels, hard, sources = out["labels"], out["hard_labels"], out["sources"]
    assert list(labels[agreed.name]) == ["case", "bleed", "subdural", "epidural", "fracture"]
    assert 0.5 < float(labels[agreed.name]["subdural"]) <= float(labels[agreed.name]["bleed"]) < 1
    assert 0 < float(labels[agreed.name]["fracture"]) < 0.5
    assert list(hard[agreed.name].values())[1:] == ["1", "1", "0", "0"]
    assert list(labels[overruled.name].values())[1:] == ["1.0", "", "1.0", "0.0"]
    assert list(hard[overruled.name].values())[1:] == ["1", "", "1", "0"]
    assert set(list(sources[overruled.name].values())[1:]) == {"decision"}
    assert sources[agreed.name]["subdural"] == "consensus"
    assert out["read_counts"][split.name]["subdural"] == "3"
    assert [(row["case"], row["finding"]) for row in out.rows("contested")] == [
        (split.name, "subdural")
    ]
    ticked = sorted(row["findings"] for row in out.rows("reads") if row["case"] == overruled.name)
    assert ticked == ["epidural;fracture", "fracture", "fracture"]
    assert {row["reader"] for row in out.rows("reads")} == {m.pseudonym for m in team.labellers}
    everything = b"".join(out.contents().values())
    assert not any(member.name.encode() in everything for member in team.labellers)
    parquet = pq.read_table(out.folder / "labels.parquet").to_pylist()
    for row in parquet:
        written = labels[row.pop("case")]
        assert row == pytest.approx(
            {id_: float(written[id_]) if written[id_] else None for id_ in row}
        )


def test_what_is_not_known_is_left_out_or_empty(team):
    read, unread, thin = team.agreed(), team.case(), team.answered([[], []])
    held, teaching = team.agreed(), team.agreed()
    cases.set_status(held, Status.HELD, "Shows the name Ann Example")
    cases.set_use(teaching, Use.TRAINING)
    tree = versions.tree(team.project)
    versions.publish(team.project, Ontology(tree.name, [*tree.findings, Finding("cyst", "Cyst")]))

    out = team.export()

    assert list(out["labels"]) == [read.name]
    assert out["labels"][read.name]["cyst"] == out["hard_labels"][read.name]["cyst"] == ""
    assert out.column("left_out", "reason") == {
        unread.name: "unread",
        thin.name: "under-read",
        held.name: "held",
        teaching.name: "a training case for labellers",
    }
    assert b"Ann Example" not in b"".join(out.contents().values())


def test_a_release_keeps_its_bytes_and_can_be_compared(team, cli, tmp_path):
    changed = team.agreed("subdural")
    first = team.export()
    team.decide(changed, subdural="absent", epidural="absent")
    team.agreed("fracture")
    team.export()

    assert team.export("--release", "r1").contents() == first.contents()
    for line in (first.folder / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256(first.contents()[name]).hexdigest() == digest
    result = cli("release", "compare", "head", "r1", "r2", "--json", "--out", tmp_path / "d.csv")
    changes = json.loads(result.stdout)
    assert (changes["cases_added"], changes["cases_removed"], changes["labels_changed"]) == (
        1,
        0,
        2,
    )
    assert (tmp_path / "d.csv").read_text().splitlines()[1:] == [
        f"{changed.name},bleed,1,0",
        f"{changed.name},subdural,1,0",
    ]


def test_text_is_safe_in_a_spreadsheet_and_in_the_data_sheet(team):
    case = team.agreed(site="=cmd|'/c calc'!A1", scanner="<script>alert(1)</script>")
    out = team.export()
    assert out["cases"][case.name]["site"] == "'=cmd|'/c calc'!A1"
    assert "<script" not in (out.folder / "datasheet.html").read_text()


def test_a_case_page_leads_to_its_labels(team):
    case = team.agreed("subdural")
    manager = team.client(team.member("manager"))
    labels = f"{team.pages}/consensus/cases/{case.name}"
    assert f'href="{labels}"' in manager.get(f"{team.pages}/cases/{case.name}").text
    assert 'data-finding="subdural"' in manager.get(labels).text


def test_an_export_that_is_cut_short_or_damaged_leaves_no_labels(team, cli, tmp_path):
    team.agreed()
    cli("release", "freeze", "head", "first")
    release = releases.find(team.project, "first")

    def interrupt(done, total, stage):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export.write(release, tmp_path / "out", progress=interrupt)
    assert list((tmp_path / "out").iterdir()) == []

    other = files.store_text(jobs.Run(0, None, {}), "case\n")["key"]
    current().store.put(release.files["labels.csv"]["key"], current().store.get(other))
    result = cli("export", "head", tmp_path / "out", "--release", "first", status=1)
    assert "labels.csv of the release first is damaged" in result.stderr
    assert list((tmp_path / "out").iterdir()) == []


def test_an_export_replaces_only_an_untouched_earlier_one(team, cli):
    team.agreed()
    out = team.export()
    cli("export", "head", out.folder)
    assert json.loads((out.folder / "release.json").read_text())["release"] == "r2"
    (out.folder / "labels.csv").write_text("my edits")
    assert "holds labels.csv" in cli("export", "head", out.folder, status=1).stderr
    assert (out.folder / "labels.csv").read_text() == "my edits"
    assert len(releases.everything(team.project)) == 2


def test_refusals_name_their_cause(team, cli, tmp_path):
    team.answered([[]])
    assert "1 under-read" in cli("export", "head", tmp_path / "a", status=1).stderr
    assert (
        "no release 'x'" in cli("export", "head", tmp_path / "a", "--release", "x", status=1).stderr
    )


def test_a_waiver_does_not_name_its_reader(team):
    team.agreed("fracture")
    with db.writing():
        team.labellers[0].user.name = "radiologist.okafor"
        team.labellers[0].gate_note = "Dr Okafor is a radiologist."
    contents = team.export().contents()

    assert b"is a radiologist" in contents["readers.csv"]
    assert not any(b"Okafor" in content for content in contents.values())
