import io
import os
import zipfile

import pytest

from app.imaging.pool import Pool
from tests.app.imaging.reading import read
from tests.dicom_files import small_volume, write_series


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def slices(tmp_path):
    return {path.name: path.read_bytes() for path in write_series(tmp_path / "a", small_volume())}


def test_zips_in_zips_are_read_without_unpacking(tmp_path, slices):
    inner = zipped({f"../../{name}": data for name, data in slices.items()})
    (tmp_path / "outer.ZIP").write_bytes(zipped({"x/inner.zip": inner, "__MACOSX/._x": b"1"}))
    found = read(tmp_path / "outer.ZIP")
    assert (len(found.volumes[0].pixels), found.notices) == (4, [])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "outer.ZIP"]


def test_bad_archives_are_named_and_the_rest_go_on(tmp_path, slices):
    deep = zipped(slices)
    (tmp_path / "cut.zip").write_bytes(deep[:-30])
    for _ in range(3):
        deep = zipped({"deep.zip": deep})
    (tmp_path / "deep.zip").write_bytes(deep)
    (tmp_path / "other.7z").write_bytes(b"7z")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = read(tmp_path)
    assert len(found.series) == 1
    failed = found.said("failed")
    assert "cut short" in failed["cut.zip"]
    assert "nested over 3 deep" in failed["deep.zip"]
    assert "Only zip" in failed["other.7z"]


def halve(number, _opener):
    if number == 6:
        os._exit(1)
    return number // 2


def test_an_item_that_kills_its_worker_costs_no_other_item():
    with Pool(2) as pool:
        assert dict(pool.map(halve, [2, 6, 8, 10, 12])) == {2: 1, 6: None, 8: 4, 10: 5, 12: 6}
