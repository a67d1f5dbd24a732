"""Readers' masks on a series, fused and compared in the box that holds them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, ProbabilityMap, corner_of, grid_of, union
from consensus import masks


@dataclass(frozen=True)
class Fused:
    mask: Mask
    probability: ProbabilityMap
    sensitivity: list[float]
    pairs: list[masks.Pair]
    lone_lesions: list[masks.LoneLesion]


def fuse_masks(drawn: Sequence[Mask], geometry: Geometry, method: str) -> Fused:
    box = union(drawn).box
    arrays, grid = [mask.to_array(box) for mask in drawn], grid_of(geometry).crop(box)
    corner, pairs = corner_of(box), masks.compare(arrays, grid)
    lone_lesions = [
        replace(lesion, voxel=tuple(np.add(lesion.voxel, corner).tolist()))
        for lesion in masks.find_lone_lesions(arrays, grid)
    ]
    fusion = masks.fuse(arrays, method=method, grid=grid)
    del arrays  # The maps below are as large again.
    support, chances = fusion.above_zero()
    return Fused(
        Mask.from_array(fusion.mask, geometry.shape, corner),
        ProbabilityMap(Mask.from_array(support, geometry.shape, corner), chances),
        fusion.sensitivity.tolist(),
        pairs,
        lone_lesions,
    )
