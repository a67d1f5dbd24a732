"""What a template brings to a project."""

import pytest

from app.cases.primary import Candidate, best
from app.cases.settings import PrimarySettings
from app.imaging.geometry import Geometry
from app.imaging.headers import SeriesHeader
from app.projects import projects
from app.projects.ontologies import versions
from app.viewing.settings import ViewingSettings
from ontology import When, head_ct, parse_yaml, templates
from tests.dicom_files import series_datasets, small_volume

#: Description, slice gap and kernel.
STUDY = [
    ("Head 5.0", 5, "H31s"),
    ("Head 1.0", 1, "H31s"),
    ("CTA Head 3.0", 3, "H20f"),
    ("CTA Head 1.25", 1.25, "H20f"),
    ("CTA Head MIP", 1, "H20f"),
    ("Chest 5.0 lung", 5, "B70f"),
    ("Chest 1.5 soft", 1.5, "B31f"),
    ("Chest 1.5 lung contrast", 1.5, "B70f"),
]


def primary(project):
    wanted, candidates = PrimarySettings.of(project), []
    for name, gap, kernel in STUDY:
        first, *_ = series_datasets(
            small_volume(), SeriesDescription=name, ConvolutionKernel=kernel
        )
        geometry = Geometry.stack((round(150 / gap), 4, 4), gaps=gap)
        candidates.append(Candidate.of(SeriesHeader.read(first, "CT"), geometry, wanted))
    return STUDY[best(candidates, "CT", wanted)][0]


@pytest.mark.parametrize(
    ("name", "window", "series", "finding", "questions"),
    [
        ("head-ct", "Brain", "Head 1.0", "midline_shift", ["side", "shift"]),
        ("aneurysms", "CTA", "CTA Head 1.25", "aneurysm", ["aneurysms"]),
        ("lung-nodules", "Lung", "Chest 1.5 lung contrast", "nodule", ["nodules"]),
    ],
)
def test_a_template_brings_its_questions_windows_and_primary_series(
    app, cli, name, window, series, finding, questions
):
    assert "model-written" in cli("project", "create", "new", "--template", name).stdout
    tree = versions.tree(project := projects.find("new"))
    assert "model-written" in tree.description
    assert [each.id for each in tree[finding].asked] == questions
    assert parse_yaml(tree.to_yaml()) == tree == templates.find(name).tree
    assert all(tree[id_].definition for id_ in tree.leaves)
    assert ViewingSettings.of(project).listed[0]["name"] == window
    assert primary(project) == series


def test_without_a_template_nothing_is_asked_with_the_read(app, cli):
    cli("project", "create", "new")
    tree = versions.tree(projects.find("new"))
    assert tree == head_ct()
    assert {each.when for finding in tree.findings for each in finding.asked} == {When.AFTER}


def test_the_page_and_the_api_take_a_template(world):
    client = world.client(world.member("manager"))
    assert "Aneurysms on CTA" in client.get("/").text
    client.post("/projects", data={"name": "by page", "template": "aneurysms"})
    client.post("/api/v1/projects", json={"name": "by api", "template": "aneurysms"})
    for name in ("by page", "by api"):
        assert versions.tree(projects.find(name)) == templates.find("aneurysms").tree
    refusal = client.post("/api/v1/projects", json={"name": "other", "template": "knees"})
    assert "Use head-ct, aneurysms, lung-nodules" in refusal.json["message"]
