"""Plans for each kind of scan and machine, and the way to a plan's grid and back."""

import math
from itertools import permutations, product

import nibabel
import numpy as np
import pytest
import torch

from radquorum.model.ensemble import Ensemble
from radquorum.model.folder import Finding
from radquorum.model.images import AXIAL, Image, read_image
from radquorum.model.machine import this_machine
from radquorum.model.network import Network
from radquorum.model.planning import make_plan
from radquorum.voxels.contents import Voxels
from tests.radquorum.model.exports import save

GPU = 24 * 2**30
FINDING = Finding(id="a", name="A", parent=None, criticality=3, side=True, mask=True)


class Scan(Image):
    """Of any size, with the values of a small one."""

    def in_units(self, hounsfield):
        rng = np.random.default_rng(0)
        tissues = np.r_[np.full(300, -1000), rng.normal(32, 8, 600), np.full(100, 1200)]
        return tissues if hounsfield else rng.normal(0, 1, 1000)


def plan_for(shape, spacing, *, ct=True, gpu=0):
    voxels = Voxels("NIfTI", np.empty(0), np.diag([*spacing[::-1], 1]), True)
    turn = np.c_[AXIAL, [1, 1, 1]]
    return make_plan([Scan(voxels, turn, (), np.broadcast_to(0, shape), ct)], gpu, None)


def test_thick_ct_keeps_its_slices_and_gets_a_brain_window():
    plan = plan_for((30, 400, 330), (5, 0.45, 0.45))
    assert (plan.dimensions, plan.spacing[0], plan.size[0]) == (2, 5, 30)
    assert 0.8 < plan.spacing[1] == plan.spacing[2] < 1
    low, high = plan.windows[0]
    assert -30 < low < 0 < 75 < high < 100
    assert plan.windows[-1] == (-1000, 1200)


def test_thin_ct_becomes_slabs_on_a_cpu_and_stays_a_volume_on_a_gpu():
    small, large = (plan_for((200, 400, 330), (0.8, 0.45, 0.45), gpu=gpu) for gpu in (0, GPU))
    assert (small.dimensions, large.dimensions) == (2, 3)
    assert 0.9 * 2**20 < math.prod(small.size) < 1.05 * 2**20
    assert small.spacing == pytest.approx((4.1, 1.03, 1.03), rel=0.05)
    assert large.spacing == pytest.approx((1.1, 0.55, 0.55), rel=0.05)
    assert math.prod(large.patch) > 10 * math.prod(small.patch)


def test_mr_is_scaled_by_itself_and_sliced_as_it_was_acquired():
    crop = plan_for((35, 50, 35), (1, 1, 1), ct=False)
    assert (crop.hounsfield, crop.dimensions, crop.spacing) == (False, 3, (1, 1, 1))
    sagittal = plan_for((200, 220, 24), (1, 1, 5), ct=False)
    assert (sagittal.axes, sagittal.across, sagittal.size[0]) == ((0, 2, 1), 0, 24)


@pytest.mark.parametrize(
    ("shape", "spacing", "gpu"),
    [
        ((1, 1, 1), (1, 1, 1), 0),
        ((1, 700, 500), (1, 0.2, 0.3), 0),
        ((9, 13, 11), (1, 1, 1), 0),
        ((20, 22, 5), (1, 1, 5), 0),
        ((20, 100, 100), (1, 1, 1), GPU),
    ],
)
def test_every_plan_makes_a_network_that_takes_any_size(shape, spacing, gpu):
    plan = plan_for(shape, spacing, gpu=gpu)
    assert plan.padded(plan.patch) == plan.patch
    ensemble = Ensemble([Network(plan, [FINDING])], True, this_machine())
    given = ensemble(torch.randn(3, 17, 10))
    assert given.mask(0).shape == (3, 17, 10)
    assert given.scores.isfinite().all()
    assert given.sides.sum().item() == pytest.approx(1)


def test_every_order_of_axes_gives_one_image_and_gets_its_own_mask_back(tmp_path):
    rng = np.random.default_rng(0)
    values = np.pad(rng.uniform(0, 100, (7, 6, 5)), ((1, 3), (2, 0), (0, 1)), constant_values=-1000)
    whole = nibabel.Nifti1Image(values.astype(np.float32), np.diag([1.0, 1, 2, 1]))
    plan = plan_for((5, 6, 7), (2, 1, 1))
    expected = torch.tensor(values[7:0:-1, :1:-1, :5].T.copy()).half()
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        turned = whole.as_reoriented(np.c_[order, signs])
        image = read_image(save(array := turned.get_fdata(), tmp_path / "a.nii", turned.affine))
        assert torch.allclose(image.on_grid(plan), expected, atol=0.1)
        shares = image.mask_on_grid(save(array > 50, tmp_path / "m.nii", turned.affine), (5, 6, 7))
        assert np.array_equal(image.mask_of(shares / 255), array > 50)


def test_mr_is_the_same_on_any_scale_and_with_missing_values(tmp_path):
    values = np.random.default_rng(0).uniform(0, 1, (6, 6, 6)).astype(np.float32)
    values[2, 2, 2] = 0
    plan, other = plan_for((6, 6, 6), (8, 2, 2), ct=False), 3e5 * values
    values[3, 3, 3], other[3, 3, 3] = 0, np.nan
    one, two = (
        read_image(save(each, tmp_path / "a.nii")).on_grid(plan) for each in (values, other)
    )
    assert torch.allclose(one, two, atol=0.01)
