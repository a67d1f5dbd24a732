"""A face is judged as a rendering shows it: by the depth of the first tissue along each ray."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from app.imaging.faces import mask_face
from app.imaging.geometry import Geometry
from app.imaging.phantom import FINDINGS, make_phantom
from app.imaging.resampling import resample_volume
from app.imaging.volume import Volume
from tests.app.imaging.reading import read
from tests.dicom_files import ORIENTATIONS
from tests.heads import COARSE, head_with_face


@pytest.fixture(scope="module")
def head():
    return head_with_face()


def likeness(before, after, rays, level=-400):
    """The correlation of two surfaces' detail, over the rays (slices, columns) given."""
    depths = [(each > level).argmax(axis=1).astype(float) for each in (before, after)]
    details = [(each - ndimage.gaussian_filter(each, 3))[rays].ravel() for each in depths]
    return abs(np.corrcoef(details)[0, 1]) if details[1].any() else 0


def check(head, masked):
    before, after = head.volume.values(), masked.values()
    changed = before != after
    assert not changed[head.vault | head.orbits | (before >= 150)].any()
    assert (after[head.nose] == 0).mean() > 0.9
    # No skin of the face meets the air any longer.
    air = ndimage.binary_dilation(after < -500)
    assert not air[ndimage.binary_dilation(head.nose)].any()


def test_no_threshold_shows_the_face(head):
    pixels = head.volume.pixels.copy()
    masked = mask_face(head.volume, hounsfield=True)
    check(head, masked)
    assert np.array_equal(head.volume.pixels, pixels)
    face = np.s_[8:36, 32:68]
    for level in (-800, -400, -150):
        assert likeness(pixels, masked.pixels, face, level) < 0.3


@pytest.mark.parametrize("name", ORIENTATIONS)
def test_in_every_orientation(name):
    grid = Geometry.stack((84,) * 3, pixel_spacing=(3, 3), gaps=3, orientation=ORIENTATIONS[name])
    head = head_with_face(grid)
    check(head, mask_face(head.volume, hounsfield=True))


@pytest.mark.parametrize(
    "options",
    [
        {"turn_degrees": 25},
        {"turn_degrees": -45},
        {"turn_degrees": 85},
        {"scale": 0.7},
        {"noise": 40},
        {"geometry": Geometry.stack((34, 130, 100), pixel_spacing=(2, 2), gaps=6, tilt_degrees=22)},
        {"geometry": Geometry.stack((40, 120, 100), pixel_spacing=(2, 2), centre=(0, 0, -30))},
    ],
    ids=lambda options: next(iter(options)),
)
def test_turned_small_noisy_tilted_and_partial_heads(options):
    wide = Geometry.stack((60, 120, 120), pixel_spacing=(2, 2), gaps=3)
    head = head_with_face(**{"geometry": wide} | options)
    check(head, mask_face(head.volume, hounsfield=True))


def test_raised_arms_and_a_blanket_do_not_hide_the_face():
    head = head_with_face(Geometry.stack((50, 120, 190), pixel_spacing=(2, 2), gaps=3))
    pixels = head.volume.pixels
    rows, columns = np.ogrid[:120, :190]
    pixels[:, np.hypot(rows - 25, np.abs(columns - 95) - 66) < 24] = 40
    pixels[:, 108:114] = 100  # A board joins them to the head.
    pixels[:, 25:108, [29, 30, 31, 32, 158, 159, 160, 161]] = 40
    pixels[:, 3] = -100
    check(head, mask_face(head.volume, hounsfield=True))


def test_each_slice_keeps_its_own_scale_and_kept_voxels_stay(head):
    intercepts = -1024.0 - np.arange(len(head.vault))
    stored = (head.volume.pixels - intercepts[:, None, None]).clip(0).astype(np.uint16)
    volume = Volume(stored, COARSE, intercepts=tuple(intercepts))
    check(replace(head, volume=volume), mask_face(volume, hounsfield=True))
    masked = mask_face(volume, hounsfield=True, kept=lambda: head.nose)
    assert np.array_equal(masked.pixels[head.nose], stored[head.nose])


def test_without_hu_no_tissue_changes_and_no_threshold_shows_the_face(head):
    values = head.volume.pixels
    signal = np.select([values < -500, values > 150, values < -60], [8, 20, 900], 400)
    pixels = (signal + values % 7).astype(np.int16)
    pixels[:, -25:, :20] = pixels[:, -25:, -20:] = pixels[:, -6:] = -2000
    masked = mask_face(Volume(pixels, COARSE), hounsfield=False).pixels
    assert np.array_equal(masked[values > -500], pixels[values > -500])
    for level in (100, 600):
        assert likeness(pixels, masked, np.s_[8:36, 32:68], level) < 0.3
    assert np.array_equal(masked, mask_face(Volume(pixels, COARSE), hounsfield=False).pixels)


def test_a_scan_with_no_face_is_left_alone(head):
    crown = Volume(head.volume.pixels[45:], replace(COARSE, positions=COARSE.positions[45:]))
    trunk = Volume(head.volume.pixels, Geometry.stack(COARSE.shape, pixel_spacing=(4, 5), gaps=3))
    eggs = [make_phantom(n, FINDINGS[n::3], shape=(12, 48 * n, 48 * n)).volume for n in (1, 2)]
    flat = [Volume(np.full(COARSE.shape, value, np.int16), COARSE) for value in (-1000, 0)]
    for volume in (crown, trunk, *eggs, *flat):
        for hounsfield in (True, False):
            assert mask_face(volume, hounsfield=hounsfield) is None


def test_the_real_head_keeps_its_eyes_and_all_within_its_bones(reference_data):
    (volume,) = read(reference_data / "images" / "ge_head_tilt_unequal").volumes
    before, after = volume.values(), mask_face(volume, hounsfield=True).values()
    changed = before != after
    for values, changes in zip(before, changed, strict=True):
        assert not changes[ndimage.binary_fill_holes(values >= 150)].any()
    rows, columns = np.ogrid[:512, :512]
    # The eyes' middles, as a model read them off the slices.
    for row, column in ((108, 141), (72, 311)):
        eye = (np.hypot(rows - row, columns - column) < 26) & (before[2:9] > -250)
        assert not changed[2:9][eye].any()
    assert likeness(before, after, np.s_[:9, 140:340]) < 0.3
    assert mask_face(resample_volume(volume), hounsfield=True)


@pytest.mark.parametrize("name", ["nifti_head_ct", "philips_phantom_thin", "enhanced_ct_2frame"])
def test_real_scans_of_a_dry_skull_and_of_vessels_have_no_face(reference_data, name):
    found = read(reference_data / "images" / name)
    assert found.series
    for series, volume in zip(found.series, found.volumes, strict=True):
        assert mask_face(volume, hounsfield=series.hounsfield) is None
