"""Random, augmented batches. Each follows from its seed and number, so a resumed run goes on as if
it had never stopped.

Patches teach masks and evidence, and whole cases teach findings and sides.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from radquorum.errors import InputError
from radquorum.model.cache import Cache, Prepared
from radquorum.model.folder import MIRRORED
from radquorum.model.release import NO_SIDE, Known

#: How many times as often a case with a mask is taken whole.
MASKED_WEIGHT = 3
#: The masks that one patch teaches: those in it, and then the likeliest to be drawn by mistake.
MASKS_AT_ONCE = 3
_ON_A_MASK = 0.7
_MOST_TURN, _MOST_ZOOM = math.radians(15), 0.12


class Wholes(NamedTuple):
    images: Tensor
    real: Tensor
    """(cases, slices), and False for padding."""
    labels: Tensor
    sides: Tensor


class Patches(NamedTuple):
    images: Tensor
    masks: Tensor
    """(patches, masks at once, slices, rows, columns). Those past a patch's own are empty."""
    ranks: Tensor
    """(patches, findings that have masks): `Known`, but a patch's own masks count down from the
    highest rank in their order."""


@dataclass(frozen=True)
class Batches:
    cache: Cache
    rows: NDArray[np.integer]
    mirror: bool
    seed: Sequence[int]

    @cached_property
    def chances(self) -> NDArray[np.float64]:
        """Of each of `rows` being taken whole."""
        masked = (self.cache.release.masks[self.rows] == Known.MASK).any(axis=1)
        weights = np.where(masked, MASKED_WEIGHT, 1)
        return weights / weights.sum()

    @cached_property
    def masked(self) -> dict[int, NDArray[np.integer]]:
        """The rows that have a mask, for each finding that has any."""
        masks = self.cache.release.masks
        found = (self.rows[column[self.rows] == Known.MASK] for column in masks.T)
        return {at: rows for at, rows in enumerate(found) if len(rows)}

    @cached_property
    def _teaching_masks(self) -> NDArray[np.integer]:
        return self.rows[self.cache.release.masks[self.rows].any(axis=1)]

    def wholes(self, number: int) -> Wholes:
        rng, release = np.random.default_rng([*self.seed, 0, number]), self.cache.release
        plan = self.cache.plan
        # Without patches, batch normalisation learns from these, and needs more than one.
        wanted = plan.wholes if self.masked else max(plan.wholes, 2)
        taken = [self._usable(lambda: rng.choice(self.rows, p=self.chances)) for _ in range(wanted)]
        size = plan.padded(np.max([case.image.shape for _, case in taken], axis=0))
        images, real, sides = [], [], []
        for row, case in taken:
            start = (np.array(case.image.shape) - size) // 2
            mirrored = self.mirror and rng.random() < 0.5
            images.append(self._view(case, start, size, mirrored, rng, with_masks=False)[0])
            slices = torch.arange(size[0]) + start[0]
            inside = (slices >= 0) & (slices < len(case.image))
            real.append(inside.flip(0) if mirrored and plan.across == 0 else inside)
            side = release.sides[row].astype(np.int64)
            sides.append(np.where(mirrored & (side != NO_SIDE), np.take(MIRRORED, side), side))
        labels = torch.from_numpy(release.labels[[row for row, _ in taken]]).float()
        return Wholes(torch.stack(images), torch.stack(real), labels, torch.tensor(np.array(sides)))

    def patches(self, number: int) -> Patches:
        rng, plan = np.random.default_rng([*self.seed, 1, number]), self.cache.plan
        release, size = self.cache.release, np.array(plan.patch)
        at_once = min(MASKS_AT_ONCE, release.masks.shape[1])
        images = torch.empty(plan.patches, *plan.patch)
        masks = torch.zeros(plan.patches, at_once, *plan.patch)
        ranks = np.empty((plan.patches, release.masks.shape[1]), np.int64)
        for at in range(plan.patches):
            row, case, start = self._place(rng, size)
            view = self._view(case, start, plan.patch, self.mirror and rng.random() < 0.5, rng)
            images[at], own = view[0], np.flatnonzero(release.masks[row] == Known.MASK)
            shown = rng.permutation(np.flatnonzero(view[1:].sum((1, 2, 3)).numpy()))
            ranks[at] = release.masks[row].clip(max=Known.BACKGROUND)
            ranks[at, own[shown]] = Known.NOTHING
            for place, mask in enumerate(shown[:at_once]):
                ranks[at, own[mask]], masks[at, place] = (
                    Known.MASK + at_once - place,
                    view[1 + mask],
                )
        return Patches(images, masks, torch.from_numpy(ranks))

    def _usable(self, pick: Callable[[], Any]) -> tuple[int, Prepared]:
        for _ in range(1000):
            if case := self.cache.get(row := int(pick())):
                return row, case
        raise UnusableError

    def _place(self, rng: Generator, size: NDArray[Any]) -> tuple[int, Prepared, NDArray[Any]]:
        """A case, and where a patch starts. Every finding's masks are sought equally often."""
        on_a_mask, findings, finding = rng.random() < _ON_A_MASK, list(self.masked), 0

        def pick() -> Any:
            nonlocal finding
            finding = findings[rng.integers(len(findings))]
            rows = self.masked[finding] if on_a_mask else self._teaching_masks
            return rows[rng.integers(len(rows))]

        row, case = self._usable(pick)
        spare = np.array(case.image.shape) - size
        low, high = spare.clip(max=0) - size // 8, spare.clip(0) + size // 8
        if not on_a_mask:
            return row, case, rng.integers(low, high + 1)
        points = case.points[np.sum(self.cache.release.masks[row, :finding] == Known.MASK)]
        point = points[rng.integers(len(points))].numpy()
        first, last = point - size + 1 + size // 5, point - size // 5
        return row, case, rng.integers(first.clip(low, high), last.clip(low, high) + 1)

    def _view(
        self,
        case: Prepared,
        start: NDArray[Any],
        size: tuple[int, ...],
        mirrored: bool,
        rng: Generator,
        with_masks: bool = True,
    ) -> Tensor:
        """(1 + masks, *size): a part of the image and its masks, turned and zoomed in its plane."""
        plan, (slices, rows, columns) = self.cache.plan, case.image.shape
        first, last = max(start[0], 0), min(start[0] + size[0], slices)
        gain, offset = (0.03, 3) if plan.hounsfield else (0.2, 0.2)
        image = case.image[None, first:last].float() * (1 + rng.uniform(-gain, gain))
        slab = image.add_(rng.uniform(-offset, offset) - plan.floor)
        if with_masks:
            slab = torch.cat([slab, case.masks[:, first:last] / 255])
        # Half of the views are not resampled, so that the network also knows sharp images.
        turn, zoom = rng.uniform(-1, 1, 2) * (_MOST_TURN, _MOST_ZOOM) * (rng.random() < 0.5)
        cos, sin = math.exp(zoom) * math.cos(turn), math.exp(zoom) * math.sin(turn)
        y, x = (torch.arange(n) - (n - 1) / 2 for n in size[1:])
        across = cos * x + (start[2] + size[2] / 2 - sin * y[:, None])
        down = sin * x + (start[1] + size[1] / 2 + cos * y[:, None])
        grid = torch.stack([across * (2 / columns) - 1, down * (2 / rows) - 1], -1)
        view = functional.grid_sample(slab.flatten(0, 1)[None], grid[None], align_corners=False)
        view = view.view(len(slab), -1, *size[1:])
        view = functional.pad(view, (0, 0, 0, 0, first - start[0], start[0] + size[0] - last))
        view[0] += plan.floor
        return view.flip(1 + plan.across) if mirrored else view


class UnusableError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Most of the release's images are CT in Hounsfield units, but those that one fold must "
            "learn from are not. Release one kind of image at a time."
        )


@dataclass(frozen=True)
class _Numbered(Dataset[Any]):
    make: Callable[[int], Any]

    def __getitem__(self, index: int) -> Any:
        return self.make(index)


def stream(make: Callable[[int], Any], start: int, loaders: int) -> Iterator[Any]:
    """The batches from number `start` on, made ahead by `loaders` processes if there are any."""
    yield from DataLoader(_Numbered(make), None, sampler=count(start), num_workers=loaders)
