"""From several readers' masks to one, and how well they agree.

fusion = fuse([first, second, third])
fusion.mask, fusion.probability, fusion.sensitivity
compare([first, second, third], Grid.regular(first.shape, (5.0, 0.5, 0.5)))
"""

from consensus.masks.agreement import Pair, SurfaceDistance, compare, dice, surface_distance
from consensus.masks.fusion import Fusion, fuse
from consensus.masks.grid import Grid, MaskError
from consensus.masks.lesions import LoneLesion, find_lone_lesions, label_lesions

__all__ = [
    "Fusion",
    "Grid",
    "LoneLesion",
    "MaskError",
    "Pair",
    "SurfaceDistance",
    "compare",
    "dice",
    "find_lone_lesions",
    "fuse",
    "label_lesions",
    "surface_distance",
]
