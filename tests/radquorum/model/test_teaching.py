"""What batches hold, and what the losses make of them."""

import numpy as np
import pytest
import torch

from radquorum.model.batches import MASKED_WEIGHT, Batches
from radquorum.model.cache import Cache
from radquorum.model.folder import SIDES, Finding
from radquorum.model.images import read_image
from radquorum.model.losses import Objective
from radquorum.model.network import Network
from radquorum.model.planning import make_plan
from radquorum.model.release import Known, read_release
from tests.radquorum.model.exports import write_export

BALL, BRIGHT, DARK = range(3)


def batches_of(folder, count=12, **options):
    release = read_release(write_export(folder, count, **options))
    plan = make_plan([read_image(release.image_path(0))], 0, None)
    return Batches(Cache(release, plan, folder / "cache"), np.arange(count), True, [0])


def objective_of(batches):
    torch.manual_seed(0)
    return Objective(Network(batches.cache.plan, batches.cache.release.findings), batches)


def test_only_a_negative_label_makes_background(tmp_path):
    def change(case, labels, masks):
        if case == "case00":
            labels["bright"] = None
        if case == "case03":
            masks.clear()
        if case == "case04":
            labels["ball"] = 0.9  # Some kind of ball, and the readers do not agree which.

    release = batches_of(tmp_path, 5, change=change).cache.release
    assert [each.id for each in release.findings] == ["ball", "bright", "dark"]
    nothing, background, mask = Known
    assert release.masks[:, 0].tolist() == [nothing, mask, background, nothing, nothing]


def test_a_gap_and_a_missing_mask_give_no_gradient(tmp_path):
    objective = objective_of(batches := batches_of(tmp_path))
    network, wholes, patches = objective.network, batches.wholes(0), batches.patches(0)
    wholes.labels[:, [BALL, DARK]] = torch.nan
    objective(None, wholes)["findings"].backward()
    assert network.findings.bias.grad.ne(0).tolist() == [False, True, False]

    objective.eval()
    patches.ranks[::2], patches.masks[::2] = Known.NOTHING, 0
    images = patches.images.requires_grad_()
    objective(patches, None)["masks"].backward()
    assert images.grad.flatten(1).any(1).tolist() == [False, True] * (len(images) // 2)


def test_classes_weigh_alike_and_scores_start_at_the_prevalence(tmp_path):
    def change(case, labels, masks):
        labels["dark"] = float(case in ("case02", "case06", "case10"))

    objective = objective_of(batches := batches_of(tmp_path, 20, change=change))
    dark = batches.cache.release.labels[:, DARK] > 0.5
    positive, negative = (20 * batches.chances[each].sum() + 0.5 for each in (dark, ~dark))
    assert objective.weight[DARK].item() * positive == pytest.approx(negative)
    wholes, network = batches.wholes(0), objective.network
    scores = network.read(network.encode(wholes.images), wholes.real).findings.sigmoid()
    assert scores[:, DARK].tolist() == pytest.approx([3.5 / 21] * len(scores), rel=1e-4)


def test_cases_with_masks_come_more_often_and_a_mirror_swaps_their_side(tmp_path):
    batches = batches_of(tmp_path)
    parts = zip(*map(batches.wholes, range(24)), strict=True)
    images, _, labels, sides = map(torch.cat, parts)
    bright = labels[:, BRIGHT] > 0.5
    assert bright.float().mean() == pytest.approx(MASKED_WEIGHT / (MASKED_WEIGHT + 1), abs=0.08)
    blood = (images[bright] > 70).sum((1, 2)).chunk(2, dim=1)
    seen = np.where(blood[1].sum(1) > blood[0].sum(1), "left", "right")
    assert set(seen) == {"left", "right"}
    assert np.take(SIDES, sides[bright, BRIGHT]).tolist() == seen.tolist()


def test_a_patchs_mask_moves_with_its_image(tmp_path):
    images, masks, ranks = batches_of(tmp_path).patches(0)
    assert images[masks[:, 0] > 0.9].min() > 70
    assert images[masks[:, 0] == 0].max() < 55
    assert torch.equal(ranks[:, 0] > Known.BACKGROUND, masks.flatten(1).any(1))


def test_a_parent_is_never_below_a_descendant_whatever_the_weights(tmp_path):
    batches, rng = batches_of(tmp_path, 2), np.random.default_rng(0)
    parents = [None, *(rng.integers(at) for at in range(1, 40))]
    plain = {"name": "", "criticality": 3, "side": False, "mask": False}
    findings = [
        Finding(id=str(at), parent=None if parent is None else str(parent), **plain)
        for at, parent in enumerate(parents)
    ]
    network, wholes = Network(batches.cache.plan, findings), batches.wholes(0)
    for each in (network.evidence.weight, network.findings.weight, network.shift):
        torch.nn.init.normal_(each)
    logits = network.read(network.encode(wholes.images), wholes.real).findings
    assert (logits[:, parents[1:]] >= logits[:, 1:]).all()
    assert (logits[:, parents[1:]] > logits[:, 1:]).any()
