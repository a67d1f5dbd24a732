"""Fusing masks beside SimpleITK, and saving, interpolating and growing on the server.

python -m benchmarks.masks [--seed N]
"""

import json
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import Cost, Row, print_table, time_call, time_process

SHAPE, SPACING = (200, 512, 512), (0.8, 0.45, 0.45)
LESION_ML = 100
# Each reader's radius and shift in mm, and share of holes. A small mask deep inside a large one is
# the worst for a tree of points, and the second set is at the limits on voxels and on surface.
LARGE = {
    "1,900 mL": [(77, 0, 0), (76, 2, 0), (8, 0, 0)],
    "the largest masks": [(108, shift, 0.003) for shift in range(3)],
}


def lesion(seed: int, reader: int = 0) -> NDArray[np.uint8]:
    """A lumpy ball of about 100 mL, with a reader's own shift and wobble."""
    shared, own = np.random.default_rng(seed), np.random.default_rng([seed, reader])
    centre = np.multiply(SHAPE, SPACING) / 2 + shared.uniform(-20, 20, 3) + own.normal(0, 1, 3)
    z, y, x = (
        np.arange(size) * step - middle
        for size, step, middle in zip(SHAPE, SPACING, centre, strict=True)
    )
    radius, phases = (LESION_ML * 750 / np.pi) ** (1 / 3), shared.uniform(0, 6, 2)
    turn, wobble = np.arctan2(y[:, None], x), own.uniform(0, 6)
    # Filled, not mapped, so that all of it is resident before memory is measured.
    mask = np.full(SHAPE, 0, np.uint8)
    for plane, height in zip(mask, z, strict=True):
        if abs(height) < 1.3 * radius:
            lumps = 0.15 * np.sin(3 * turn + phases[0]) * np.cos(height / 9 + phases[1])
            reach = radius * (1 + lumps + 0.03 * np.sin(7 * turn + wobble))
            plane[:] = height**2 + y[:, None] ** 2 + x**2 < reach**2
    return mask


def _peak_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _fuse_here(tool: str, seed: int) -> None:
    """Both give a probability map and a mask. Memory is what the process's peak grew by."""
    arrays = [lesion(seed, reader) for reader in range(3)]
    if tool == "simpleitk":
        import SimpleITK

        images = list(map(SimpleITK.GetImageFromArray, arrays))

        def fuse() -> object:
            return SimpleITK.STAPLE(images, 1.0) > 0.5
    else:
        from consensus import masks

        def fuse() -> object:
            fusion = masks.fuse(arrays)
            return fusion.probability, fusion.mask

    before = _peak_mb()
    cost = time_call(fuse, repeats=1 if tool == "simpleitk" else 5)
    print(json.dumps(asdict(cost) | {"peak_mb": _peak_mb() - before}))


def fusion_rows(seed: int) -> Iterator[Row]:
    command = [sys.executable, "-m", "benchmarks.masks", "--seed", str(seed), "--fuse-with"]
    ours, peer = (
        Cost(**json.loads(time_process([*command, tool]).output))
        for tool in ("radquorum", "simpleitk")
    )
    assert ours.peak_mb is not None
    assert peer.peak_mb is not None
    yield Row("Fuse 3 masks, CPU", ours.cpu, "s", peer.cpu, "30 ×", 30 * ours.cpu <= peer.cpu)
    yield Row("Fuse 3 masks, wall", ours.wall, "s", peer.wall, "30 ×", 30 * ours.wall <= peer.wall)
    met = 4 * ours.peak_mb <= peer.peak_mb
    yield Row("Memory beyond the inputs", ours.peak_mb, "MB", peer.peak_mb, "4 ×", met)


def _ball(radius_mm: float, shift_mm: float, holes: float, seed: int) -> NDArray[np.bool_]:
    """In the middle of the series, without a share `holes` of its voxels."""
    z, y, x = ((np.arange(n) - n / 2) * step for n, step in zip(SHAPE, SPACING, strict=True))
    flat, rng = y[:, None] ** 2 + (x - shift_mm) ** 2, np.random.default_rng(seed)
    mask = np.empty(SHAPE, bool)
    for plane, height in zip(mask, z, strict=True):
        plane[:] = flat < radius_mm**2 - height**2
        plane.ravel()[rng.integers(0, plane.size, int(holes * plane.size))] = False
    return mask


def _fuse_large_here(name: str, seed: int) -> None:
    """All that a worker computes for one finding. Memory is the whole process's peak."""
    from app.imaging.geometry import Geometry
    from app.imaging.masks.fused import fuse_masks
    from app.imaging.masks.mask import Mask

    geometry = Geometry.stack(SHAPE, pixel_spacing=SPACING[1:], gaps=SPACING[0])
    drawn = [Mask.from_array(_ball(*ball, seed + at)) for at, ball in enumerate(LARGE[name])]
    for mask in drawn:
        mask.require_fusable()

    def fuse() -> object:
        fused = fuse_masks(drawn, geometry, "staple")
        return fused.mask.encode(), fused.probability.encode()

    print(json.dumps(asdict(time_call(fuse, repeats=1)) | {"peak_mb": _peak_mb()}))


def large_rows(seed: int) -> Iterator[Row]:
    for name in LARGE:
        command = [sys.executable, "-m", "benchmarks.masks", "--seed", str(seed), "--large", name]
        cost = Cost(**json.loads(time_process(command).output))
        assert cost.peak_mb is not None
        yield Row(f"Fuse and compare {name}, CPU", cost.cpu, "s", None, "under 5 s", cost.cpu < 5)
        met = cost.peak_mb < 1000
        yield Row(f"Fuse and compare {name}, memory", cost.peak_mb, "MB", None, "under 1 GB", met)


def _timed(work: str, cost: Cost, limit_ms: int) -> Iterator[Row]:
    for clock, seconds in (("CPU", cost.cpu), ("wall", cost.wall)):
        taken = 1000 * seconds
        yield Row(f"{work}, {clock}", taken, "ms", None, f"under {limit_ms} ms", taken < limit_ms)


def server_rows(seed: int, home: str) -> Iterator[Row]:
    """Whole requests, on a series that is read from the store each time."""
    from app.factory import create_app
    from app.imaging.geometry import Geometry
    from app.imaging.masks.mask import Mask
    from app.imaging.volume import Volume
    from config import Config
    from tests.localising import Team
    from tests.world import World

    voxels, rng = lesion(seed), np.random.default_rng(seed)
    geometry = Geometry.stack(SHAPE, pixel_spacing=SPACING[1:], gaps=SPACING[0])
    pixels = np.empty(SHAPE, np.int16)
    for plane, inside in zip(pixels, voxels, strict=True):
        plane[:] = 32 + 36 * inside + 5 * rng.standard_normal(plane.shape, np.float32)
    whole, keys = Mask.from_array(voxels), voxels.copy()
    painted = np.flatnonzero(voxels.any(axis=(1, 2)))
    keys[np.setdiff1d(painted, [*painted[::6], painted[-1]])] = 0

    app = create_app(Config.from_environment({"RADQUORUM_HOME": home}))
    with app.app_context():
        team = Team(World(app))
        team.positive(volume=Volume(pixels, geometry))
        url, client = f"/api/v1/assignments/{team.take(0)['assignment']}/mask", team.clients[0]

        def send(method: Callable[..., object], path: str, body: object) -> None:
            response = method(url + path, json=body)
            if response.status_code != 200:
                raise RuntimeError(response.text)

        def tool(name: str, body: object, start: Mask) -> tuple[Cost, float]:
            costs = []
            for _ in range(3):
                everything = [0, int(np.prod(SHAPE))]
                send(client.patch, "", {"erase": everything, "paint": start.runs.tolist()})
                costs.append(time_call(partial(send, client.post, f"/{name}", body)))
            result = Mask.from_runs(team.take(0)["targets"][0]["draft"]["mask"], SHAPE)
            return sorted(costs, key=lambda cost: cost.cpu)[1], result.volume_ml(geometry)

        cost, volume = tool("interpolate", {}, Mask.from_array(keys))
        yield from _timed(f"Interpolate {volume:.0f} mL from every 6th slice", cost, 500)
        seed_voxel = np.argwhere(voxels).mean(axis=0).astype(int).tolist()
        cost, volume = tool("grow", {"seed": seed_voxel, "low": 50, "high": 100}, Mask.empty(SHAPE))
        yield from _timed(f"Grow {volume:.0f} mL", cost, 500)

        dab = np.ones((1, 14, 80), bool)
        strokes = [
            {"paint": Mask.from_array(dab, SHAPE, (number, 30, 30)).runs.tolist()}
            for number in range(21)
        ]
        yield Row("A stroke, sent", len(json.dumps(strokes[0])), "bytes")
        yield Row("The whole mask would be", len(json.dumps(whole.runs.tolist())), "bytes")
        cost = time_call(lambda: send(client.patch, "", strokes.pop()), repeats=len(strokes))
        yield from _timed(f"Save a stroke on {volume:.0f} mL", cost, 100)


@click.command()
@click.option("--seed", default=0, help="Another seed gives another lesion.")
@click.option("--fuse-with", hidden=True)
@click.option("--large", hidden=True)
def main(seed: int, fuse_with: str | None, large: str | None) -> None:
    if large:
        return _fuse_large_here(large, seed)
    if fuse_with:
        return _fuse_here(fuse_with, seed)
    with tempfile.TemporaryDirectory() as home:
        rows = [*fusion_rows(seed), *large_rows(seed), *server_rows(seed, home)]
    return print_table("Masks of 512 × 512 × 200", rows, peer="SimpleITK")


if __name__ == "__main__":
    main()
