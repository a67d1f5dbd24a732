"""The findings that a phantom can have.

Each planter takes the head and the side (1 for left, -1 for right), and returns a field that is
positive inside the finding, in mm, and the finding's density in HU.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from app.imaging.phantom_anatomy import Field, Head

Shape = tuple[Field, Field | float]


def _patch(head: Head, azimuth: float, half_angle: float, z: float, half_height: float) -> Field:
    """1 in the middle of an oval of the head's surface, falling to 0 at its rim."""
    return 1 - ((head.azimuth - azimuth) / half_angle) ** 2 - ((head.z - z) / half_height) ** 2


def _collection(head: Head, thickness: Field) -> Field:
    """What lies between the inner table and `thickness` mm below it."""
    return np.minimum(thickness - head.depth, head.depth - head.edge / 2)


def _mca_territory(head: Head, sign: int, rng: Generator) -> Field:
    wedge = _patch(head, sign * rng.uniform(1.4, 1.8), rng.uniform(0.5, 0.7), 4, 36)
    reach = rng.uniform(30, 40) + 2.5 * head.grain
    return _collection(head, np.minimum(reach, 90 * wedge + 5 * head.grain))


def _acute_infarct(head: Head, sign: int, rng: Generator) -> Shape:
    return 0.4 * _mca_territory(head, sign, rng), 19 + 0.8 * head.grain


def _chronic_infarct(head: Head, sign: int, rng: Generator) -> Shape:
    return _mca_territory(head, sign, rng), 8 + 2 * head.grain


def _subarachnoid(head: Head, sign: int, rng: Generator) -> Shape:
    region = _patch(head, sign * rng.uniform(1.1, 1.9), 0.9, rng.uniform(0, 15), 34)
    return np.minimum(_collection(head, 60 * region), head.sulci + 1), 62.0


def _intraparenchymal(head: Head, sign: int, rng: Generator) -> Shape:
    radius = rng.uniform(10, 15)
    centre = sign * rng.uniform(30, 36), rng.uniform(-18, 20), rng.uniform(-6, 12)
    clot = head.ellipsoid(centre, (radius, 1.35 * radius, 1.2 * radius)) + 1.1 * head.grain
    oedema = np.minimum(clot + 4, head.depth - 2)
    head.paint(np.where(head.values < 50, 0.4 * oedema, -head.edge), 18)
    return clot, 68 + 2.5 * head.grain


def _intraventricular(head: Head, _sign: int, rng: Generator) -> Shape:
    # Blood settles at the back of the ventricle of a patient who lies face up.
    return np.minimum(head.ventricles, head.y - rng.uniform(-8, 8)), 66 + 2 * head.grain


def _subdural(head: Head, sign: int, rng: Generator) -> Shape:
    crescent = _patch(head, sign * rng.uniform(1.4, 1.7), rng.uniform(1.1, 1.35), 10, 50)
    thickness = rng.uniform(7, 11) * crescent + 0.5 * head.grain
    return _collection(head, thickness), 70 + 2.5 * head.grain


def _epidural(head: Head, sign: int, rng: Generator) -> Shape:
    lens = _patch(head, sign * rng.uniform(0.9, 2.1), rng.uniform(0.4, 0.5), 4, 27)
    return _collection(head, rng.uniform(14, 20) * lens), 72 + 3 * head.grain


def _fracture(head: Head, sign: int, rng: Generator) -> Shape:
    course = sign * (rng.uniform(1.0, 2.1) + head.z * rng.uniform(-0.008, 0.008))
    line = 1.0 - 72 * np.abs(head.azimuth - course) + 0.2 * head.grain
    through = np.minimum(-head.depth, head.depth + head.skull_mm) + head.edge / 2
    return np.minimum(np.minimum(line, through), 38 - np.abs(head.z)), 90.0


# In the order of painting: blood is drawn over infarcts.
PLANTERS: dict[str, Callable[[Head, int, Generator], Shape]] = {
    "acute_mca_infarct": _acute_infarct,
    "chronic_mca_infarct": _chronic_infarct,
    "acute_subarachnoid_haemorrhage": _subarachnoid,
    "acute_intraparenchymal_haematoma": _intraparenchymal,
    "intraventricular_haemorrhage": _intraventricular,
    "acute_subdural_haematoma": _subdural,
    "acute_epidural_haematoma": _epidural,
    "linear_skull_fracture": _fracture,
}
