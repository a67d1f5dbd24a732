/** Seeded properties of the browser's geometry, on oblique, tilted and unequally spaced grids. */

import { expect, test } from "vitest";
import { enclose, sweep, type Visit } from "../src/masks/shapes";
import { Voxels } from "../src/masks/voxels";
import { type Grid, plus, type Triple } from "../src/viewer/grid";
import { example, SEEDS } from "./grids";

function area(grid: Grid, draw: (visit: Visit) => void): number {
  const seen = new Set<string>();
  draw((voxel) => seen.add(voxel.join()));
  return seen.size * grid.spacing(1) * grid.spacing(2);
}

test.each(SEEDS)("a voxel lies where DICOM puts it, and is found there again (%i)", (seed) => {
  const { between, grid, across, down, positions, spacing } = example(seed);
  positions.forEach((position, slice) => {
    const voxel: Triple = [slice, between(0, 119), between(0, 99)];
    const point = plus(plus(position, down, voxel[1] * spacing[0]), across, voxel[2] * spacing[1]);
    expect(Math.hypot(...plus(grid.toPatient(voxel), point, -1))).toBeLessThan(1e-9);
    expect(Math.hypot(...plus(grid.toIndex(point), voxel, -1))).toBeLessThan(1e-9);
  });
});

test.each(SEEDS)("a stroke and a triangle cover their areas in mm (%i)", (seed) => {
  const { between, grid, spacing } = example(seed);
  const radius = between(5, 8);
  const length = Math.hypot(20 * spacing[0], 13 * spacing[1]);
  const stroke = area(grid, (visit) => sweep(grid, 0, [2, 50, 45], [2, 70, 58], radius, visit));
  expect(stroke / (Math.PI * radius ** 2 + 2 * radius * length)).toBeCloseTo(1, 1);

  const corners: Triple[] = [
    [2, 10.5, 10.5],
    [2, 10.5, 90.5],
    [2, 110.5, between(10, 90)],
  ];
  const triangle = area(grid, (visit) => enclose(grid, 0, corners, visit));
  expect(triangle / (4000 * spacing[0] * spacing[1])).toBeCloseTo(1, 2);
});

test.each(SEEDS)("runs survive a round trip, across the ends of slices (%i)", (seed) => {
  const { between, grid } = example(seed);
  const runs = Array.from({ length: 12 }, () => Math.ceil(between(0, 7000)));
  const voxels = new Voxels(grid, runs);
  expect(voxels.runs).toEqual(runs);
  voxels.apply({ paint: [], erase: runs.slice(0, -2) });
  expect(voxels.runs).toEqual([runs.slice(0, -1).reduce((sum, n) => sum + n), runs.at(-1)]);
});
