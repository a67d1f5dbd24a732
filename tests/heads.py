"""A generated head with a face, on any grid, with the parts that masking must leave alone."""

from dataclasses import dataclass

import numpy as np

from app.imaging.geometry import Geometry
from app.imaging.volume import Volume

COARSE = Geometry.stack((70, 120, 100), pixel_spacing=(2, 2), gaps=3)


@dataclass
class Head:
    volume: Volume
    vault: np.ndarray
    orbits: np.ndarray
    nose: np.ndarray
    """Its soft tip."""


def head_with_face(geometry=COARSE, *, turn_degrees=0, scale=1.0, noise=5, seed=0):
    points = geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1)) / scale
    left, back, z = np.moveaxis(points.astype(np.float32), -1, 0)
    cos, sin = np.cos(np.radians(turn_degrees)), np.sin(np.radians(turn_degrees))
    x, y = np.abs(cos * left + sin * back), cos * back - sin * left

    def ball(centre, radii):
        axes = zip((x, y, z), centre, np.broadcast_to(radii, 3), strict=True)
        return sum(((axis - at) / radius) ** 2 for axis, at, radius in axes) < 1

    vault = ball((0, 8, 35), (60, 80, 52))
    eyes = ball((31, -66, -8), 12)
    orbits = (ball((30, -52, -8), (18, 22, 16)) & ~ball((0, 8, 35), (63, 83, 55))) | eyes
    nose = ball((0, -82, -30), (11, 22, 24)) | ball((0, -76, -10), (7, 12, 22))
    values = np.full(geometry.shape, -1000.0)
    for part, value in (
        (ball((0, 8, 33), (73, 93, 67)) | ball((0, -15, -35), (64, 68, 62)), -90),
        (ball((31, -66, -8), 15) | nose | ball((0, -76, -64), (22, 9, 7)), -45),
        (ball((0, 8, 35), (66, 86, 58)) | ball((0, -15, -30), (53, 57, 56)), 900),
        (ball((0, 0, -40), (40, 50, 38)) | vault, 35),
        (orbits, -90),
        (eyes, 8),
    ):
        values[part] = value
    values += np.random.default_rng(seed).normal(0, noise, values.shape)
    return Head(Volume(values.astype(np.int16), geometry), vault, orbits, nose & (y < -90))
