import io
import zipfile


def test_an_analyst_freezes_packs_and_compares(team):
    case = team.agreed("subdural")
    analyst = team.client(team.member("analyst"))
    releases = f"{team.api}/releases"
    for name in ("one", "two"):
        started = analyst.post(releases, json={"name": name})
        team.run_jobs()
        assert analyst.get(started.json["url"]).json["result"]["splits"] == {"train": 1}
        team.decide(case, fracture="present")
    assert analyst.post(releases, json={"name": "ONE"}).status_code == 409
    assert analyst.post(releases, json={"name": "../x"}).status_code == 422

    started = analyst.post(f"{releases}/one/downloads", json={})
    team.run_jobs()
    download = analyst.get(started.json["url"]).json["result"]["download"]
    packed = zipfile.ZipFile(io.BytesIO(analyst.get(f"{releases}/one/downloads/{download}").data))

    assert packed.read("labels.csv") == analyst.get(f"{releases}/one/files/labels.csv").data
    assert set(packed.namelist()) == set(analyst.get(f"{releases}/one").json["files"])
    assert analyst.get(f"{releases}/one/files/private_links.parquet").status_code == 404
    assert analyst.get(f"{releases}/two/changes/one").json["labels_changed"] == 1
    with_sources = {"formats": ["dicom-seg"], "source_uids": True}
    assert analyst.post(f"{releases}/one/downloads", json=with_sources).status_code == 403
    for page in ("", "/named/one", "/named/two/changes?since=one", "/test-set"):
        assert analyst.get(f"{team.pages}/releases{page}").status_code == 200
