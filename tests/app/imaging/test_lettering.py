"""Text is drawn by Pillow on generated heads."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from app.imaging.lettering import shows_text
from app.imaging.nifti_writer import write_nifti
from app.imaging.phantom import make_phantom
from tests.app.cases.importing import Desk
from tests.dicom_files import write_series

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
LINES = ("DOE^JANE 1957", "Okafor, Chidi", "MRN 4471923", "14/03/1957")


@pytest.fixture(scope="module")
def head():
    return make_phantom(1, shape=(3, 384, 384)).volume.pixels[1]


def stamped(pixels, text, *, font="DejaVuSans", size=14, at=(6, 6), ink=2000, smooth=True):
    image = Image.new("L", pixels.shape[::-1])
    draw = ImageDraw.Draw(image)
    draw.fontmode = "L" if smooth else "1"
    draw.text(at, text, 255, ImageFont.truetype(FONTS / f"{font}.ttf", size))
    share = np.array(image) / 255
    return np.rint(pixels * (1 - share) + ink * share).astype(pixels.dtype)


@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSansMono-Bold", "DejaVuSerif"])
@pytest.mark.parametrize("smooth", [False, True])
def test_a_line_is_found_at_any_size_in_the_margin_or_on_the_head(head, font, smooth):
    rng = np.random.default_rng(0)
    for size in (12, 16, 24, 40):
        for line in LINES:
            for at in ((rng.integers(4, 60), rng.choice([0, 7, 335])), (110, 190)):
                assert shows_text(stamped(head, line, font=font, size=size, at=at, smooth=smooth))


def test_it_is_found_however_it_is_turned_or_stored(head):
    pixels = stamped(head, LINES[0], size=18)
    for turns in range(4):
        assert shows_text(np.rot90(pixels, turns))
        assert shows_text(np.rot90(pixels[::-1], turns))
    assert shows_text((pixels + 1024).astype(np.uint16))
    assert shows_text(pixels.astype(np.float32) / 4000)
    assert shows_text(stamped((head + 1024).astype(np.uint16), LINES[0], ink=65535))
    assert shows_text(stamped(head, LINES[0], ink=100))
    assert shows_text(stamped(head, LINES[0], at=(130, 190), ink=-1000))


def test_what_is_not_text_passes(head):
    rng = np.random.default_rng(0)
    beads, bars = head.copy(), head.copy()
    rows, columns = np.ogrid[:384, :384]
    for number in range(9):
        beads[np.hypot(rows - 190, columns - 120 - 12 * number) < 4] = 3071
        bars[180:200, 120 + 6 * number : 123 + 6 * number] = 3071
    for pixels in (
        *(head, beads, bars, stamped(head, "L"), np.clip(head, 0, 80)),
        *(rng.integers(0, top, (128, 128), np.int16) for top in (1, 2, 4, 3000)),
        *(np.ones(shape, np.float32) for shape in ((1, 1), (6, 6), (2, 400))),
    ):
        assert not shows_text(pixels)


@pytest.mark.parametrize("database", ["sqlite"])
def test_one_lettered_slice_holds_its_series_until_a_manager_releases_it(world, cli, tmp_path):
    desk = Desk(world, cli, tmp_path)
    for seed, name in enumerate(("clean", "dicom", "voxels")):
        volume = make_phantom(seed, shape=(5, 160, 160)).volume
        if name != "clean":
            volume.pixels[3] = stamped(volume.pixels[3], LINES[0], size=12)
        if name == "voxels":
            write_nifti(volume, tmp_path / "export" / "voxels.nii.gz")
        else:
            write_series(tmp_path / "export" / name, volume, AccessionNumber=name)
    assert desk.run()["statuses"] == {"ready": 1, "held": 2}
    held = desk.listed("--status", "held")
    assert all("text" in str(case) for case in held)
    cli("images", "head", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == [
        f"{desk.listed('--status', 'ready')[0]['id']}.nii.gz"
    ]
    cli("case", "head", held[0]["id"], "--release")
    assert len(desk.listed("--status", "ready")) == 2
