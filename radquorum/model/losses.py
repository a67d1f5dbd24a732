"""What a network is taught. Whatever is unknown adds nothing to a loss or to its gradient."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from radquorum.model.batches import Batches, Patches, Wholes
from radquorum.model.network import Network
from radquorum.model.release import NO_SIDE, Known

HEADS = ("findings", "sides", "masks")
#: A rarer class would have a larger weight, and one of its cases would then wreck a step.
_MOST_WEIGHT = 20


class Objective(nn.Module):
    """Gives each head's loss. It is a module so that PyTorch can share it among processes."""

    weight: Tensor
    """Of a positive label against a negative one, for each finding."""
    mean_weight: Tensor

    def __init__(self, network: Network, batches: Batches) -> None:
        """Sets a new network's scores to each finding's prevalence."""
        super().__init__()
        self.network, release = network, batches.cache.release
        odds, seen_odds, varies = np.array(
            [_odds(column[batches.rows], batches.chances) for column in release.labels.T]
        ).T
        weight = np.where(varies, 1 / seen_odds, 1).clip(1 / _MOST_WEIGHT, _MOST_WEIGHT)
        self.register_buffer("weight", torch.tensor(weight).float())
        mean_weight = (weight * seen_odds + 1) / (seen_odds + 1)
        self.register_buffer("mean_weight", torch.tensor(mean_weight).float())
        network.shift.copy_(torch.tensor(np.log(odds / seen_odds / weight)))
        network.findings.bias.data.copy_(torch.tensor(np.log(seen_odds * weight)))
        parents = {each.parent for each in release.findings}
        #: The number of positives of each leaf that has both classes.
        self.varied = {
            each.id: int((release.labels[batches.rows, at] > 0.5).sum())
            for at, each in enumerate(release.findings)
            if varies[at] and each.id not in parents
        }

    def forward(self, patches: Patches | None, wholes: Wholes | None) -> dict[str, Tensor]:
        losses = {} if patches is None else {"masks": self._of_patches(patches)}
        if wholes is not None:
            # Beside patches, a whole case is normalised by their statistics, as it will be in use.
            self.network.encoder.train(self.training and patches is None)
            losses |= self._of_wholes(wholes)
            self.network.encoder.train(self.training)
        return losses

    def _of_wholes(self, batch: Wholes) -> dict[str, Tensor]:
        reading = self.network.read(self.network.encode(batch.images), batch.real)
        each = functional.binary_cross_entropy_with_logits(
            reading.findings - self.network.shift,
            batch.labels.nan_to_num(),
            ~batch.labels.isnan() / self.mean_weight,
            pos_weight=self.weight,
            reduction="sum",
        )
        losses = {"findings": each / len(batch.labels) / max(len(self.varied), 1)}
        if (known := batch.sides != NO_SIDE).any():
            losses["sides"] = functional.cross_entropy(reading.sides[known], batch.sides[known])
        return losses

    def _of_patches(self, batch: Patches) -> Tensor:
        network, (patches, at_once) = self.network, batch.masks.shape[:2]
        encoded = network.encode(batch.images)
        evidence = network.drawn_evidence(encoded, patches)
        suspicion = evidence.detach().amax((2, 3, 4)).sigmoid()
        chosen = (batch.ranks + suspicion / 2).topk(at_once).indices
        known = batch.ranks != Known.NOTHING
        logits = network.draw(network.decode(encoded, patches), chosen)
        touched = torch.zeros_like(evidence)
        cells = functional.max_pool3d(batch.masks, network.plan.stride)
        touched[torch.arange(patches, device=chosen.device)[:, None], chosen] = cells
        voxels = mask_loss(logits, batch.masks, known.gather(1, chosen), chosen, known.shape[1])
        return voxels + evidence_loss(evidence, touched, known) / 2


def _odds(labels: np.ndarray, chances: np.ndarray) -> tuple[float, float, bool]:
    """A finding's odds among the cases, its odds in batches, and whether it has both classes."""
    known = ~np.isnan(labels)
    labels, weights = labels[known].astype(float), chances[known] * len(chances)
    plain = (labels.sum() + 0.5) / ((1 - labels).sum() + 0.5)
    seen = (labels @ weights + 0.5) / ((1 - labels) @ weights + 0.5)
    return plain, seen, bool((labels > 0.5).any() and (labels <= 0.5).any())


def evidence_loss(logits: Tensor, touched: Tensor, known: Tensor) -> Tensor:
    """Each finding's cross-entropy for each cell that it touches, so a small one weighs as much.

    The first two are (patches, findings, *cells), and `known` is (patches, findings).
    """
    entropy = functional.binary_cross_entropy_with_logits(logits, touched, reduction="none")
    sizes = touched.sum((0, 2, 3, 4))
    each = (entropy.sum((2, 3, 4)) * known).sum(0) / sizes.clamp(min=len(logits))
    return each.sum() / (sizes > 0).sum().clamp(min=1)


def mask_loss(logits: Tensor, masks: Tensor, known: Tensor, findings: Tensor, count: int) -> Tensor:
    """Cross-entropy, and Dice over the whole batch for each finding that it shows.

    The first two are (patches, n, *space) and the next two (patches, n). Dice makes a small finding
    weigh as much as a large one.
    """
    entropy = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none")
    chances, space = logits.sigmoid(), (2, 3, 4)
    sums = torch.stack([(chances * masks).sum(space), chances.sum(space), masks.sum(space)], -1)
    by_finding = sums.new_zeros(count, 3).index_add(0, findings[known], sums[known])
    shared, marked, true = by_finding.T
    missed = (1 - (2 * shared + 1) / (marked + true + 1)) * (true > 0)
    voxels = known.sum().clamp(min=1) * math.prod(logits.shape[2:])
    return missed.sum() / (true > 0).sum().clamp(min=1) + entropy.sum(space)[known].sum() / voxels
