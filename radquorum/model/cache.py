"""Training cases on the plan's grid. Each is prepared at its first use, and then memory-mapped."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from radquorum.errors import InputError
from radquorum.model.folder import Plan
from radquorum.model.images import UnitsError, read_image
from radquorum.model.release import Release

_POINTS = 128
#: With less room than this left on the disk, a case is prepared anew each time.
_SPARE_BYTES = 2**31


class Prepared(NamedTuple):
    image: Tensor
    """(slices, rows, columns)"""
    masks: Tensor
    """(the case's masks, slices, rows, columns), in 255ths."""
    points: Tensor
    """(the case's masks, points, 3): voxels spread evenly through each."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnitsError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


@dataclass(frozen=True)
class Cache:
    release: Release
    plan: Plan
    folder: Path

    def get(self, row: int) -> Prepared | None:
        """None for a case that is not in the plan's units."""
        path = self.folder / f"{row}.safetensors"
        try:
            tensors = load_file(path)
        except (FileNotFoundError, SafetensorError):
            tensors = self._prepare(row)
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if shutil.disk_usage(self.folder).free > _SPARE_BYTES:
                save_file(tensors, temporary := self.folder / secrets.token_hex(8))
                with temporary.open("rb") as file:
                    os.fsync(file.fileno())
                temporary.replace(path)
        return Prepared(**tensors) if tensors else None

    def _prepare(self, row: int) -> dict[str, Tensor]:
        try:
            with naming(path := self.release.image_path(row)):
                image = read_image(path, self.plan.axes)
                values = image.on_grid(self.plan)
        except UnitsError:
            return {}
        paths = self.release.mask_paths(row)
        masks = torch.zeros(len(paths), *values.shape, dtype=torch.uint8)
        points = torch.zeros(len(paths), _POINTS, 3, dtype=torch.int32)
        for at, path in enumerate(paths):
            with naming(path):
                masks[at] = image.mask_on_grid(path, values.shape)
            if len(inside := (masks[at] > masks[at].max() // 2).nonzero()):
                points[at] = inside[torch.linspace(0, len(inside) - 1, _POINTS).long()]
        return Prepared(values.contiguous(), masks, points)._asdict()
