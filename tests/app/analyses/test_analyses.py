import io
import shutil
import zipfile
from itertools import product

import pytest

from app.analyses.kinds import ReleaseLesions
from app.core.api import from_form
from app.core.installation import current
from tests.localising import block

TABLES = "study,tp,fp,fn,tn\na,40,5,10,90\nb,31,9,4,70\nc,22,2,9,55\nd,60,20,6,130\ne,9,1,4,30\n"


@pytest.fixture
def analyse(lab):
    client = lab.client(lab.manager)

    def run(kind, **fields):
        started = client.post(f"{lab.api}/analyses/{kind}", data=fields)
        assert started.status_code == 202, started.json
        lab.run_jobs()
        return lambda name="": client.get(
            f"{lab.api}/analyses/{started.json['id']}/{name}".rstrip("/")
        )

    return run


def upload(path):
    return io.BytesIO(path.read_bytes()), path.name


def test_uploads_give_what_the_command_gives_and_are_then_deleted(lab, cli, analyse):
    (table := lab.folder / "sites.csv").write_text(TABLES)
    fetch = analyse("pool", studies=upload(table))
    assert fetch("result.json").text == cli("evaluate", "pool", table, "--json").stdout.strip()
    assert "sandbox" in fetch("report.html").headers["Content-Security-Policy"]
    assert zipfile.ZipFile(io.BytesIO(fetch("all.zip").data)).namelist() == fetch().json["files"]
    assert not [path for path in current().config.home.rglob("uploads/**/*") if path.is_file()]


def test_a_model_s_files_and_zipped_masks_are_taken_through_the_api(lab, analyse):
    files = [
        upload(lab.scores()),
        (upload(lab.mask(lab.tested[0]))[0], f"{lab.tested[0].name}__subdural.nii.gz"),
    ]
    client = lab.client(lab.manager)
    client.post(f"{lab.api}/models", data={"name": "net", "files": files})
    lab.run_jobs()
    assert client.get(f"{lab.api}/models/net").json["masks"] == 1
    result = analyse("release-model", model="net", release="r1")("result.json").json
    assert result["findings"][0]["test"]["auc"]["estimate"] == 0.75
    rule = {"finding": "subdural", "match": "iou", "no_mask_is_empty": True}
    found = analyse("release-lesions", model="net", release="r1", **rule)
    assert (
        found().json["subject"].startswith("net, r1, Subdural haematoma, matching: iou, a scored")
    )
    page = client.get(f"{lab.pages}/evaluation/{found().json['id'] - 1}").text
    assert page.index("<figure>") < page.index("<td>Subdural haematoma")

    sides = {}
    for side, mask in (("truth", block()), ("predicted", block(36))):
        folder = lab.mask(lab.tested[1], mask).parent
        packed = shutil.make_archive(lab.folder / side, "zip", folder)
        sides[side] = upload(lab.folder / packed)
    assert analyse("lesions", **sides)("result.json").json["dice"][
        "found_lesions"
    ] == pytest.approx(0.75)


def test_bad_options_are_refused_at_once(world):
    client = world.client(world.member("analyst"))
    for kind, fields, words in (
        ("pool", {}, "studies: Field required"),
        ("coverage", {"readers": "1"}, "readers: Input should be greater"),
        ("release-model", {"model": "net", "release": "r1"}, "no model"),
        ("nothing", {}, "no operation POST"),
    ):
        response = client.post(f"{world.api}/analyses/{kind}", data=fields)
        assert (response.status_code // 100, words in response.text) == (4, True), response.text


def test_the_command_and_the_api_have_one_default_for_the_bootstrap(lab, cli, analyse):
    rows = (
        f"r{r},c{c},{a},{(r + c * a) % 7 + 1},{c % 2}"
        for r, c, a in product(range(3), range(8), (1, 2))
    )
    (table := lab.folder / "rated.csv").write_text(
        "reader,case,arm,score,truth\n" + "\n".join(rows)
    )
    result = analyse("readers", ratings=upload(table))("result.json")
    assert result.text == cli("evaluate", "readers", table, "--json").stdout.strip()
    assert result.json["settings"]["bootstrap"] == 0


def test_a_page_s_ticked_box_outweighs_its_hidden_field(app):
    named = {"model": "net", "release": "r1", "finding": "subdural"}
    for sent, wanted in ((["false"], False), (["false", "true"], True)):
        with app.test_request_context(method="POST", data=named | {"no_mask_is_empty": sent}):
            assert from_form(ReleaseLesions).no_mask_is_empty is wanted
