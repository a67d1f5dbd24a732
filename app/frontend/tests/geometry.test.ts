/** Seeded properties of the browser's geometry, on oblique, tilted and unequally spaced grids. */

import { expect, test } from "vitest";
import { enclose, sweep, type Visit } from "../src/masks/shapes";
import { Voxels } from "../src/masks/voxels";
import { Grid, plus, type Triple } from "../src/viewer/grid";

const SEEDS = Array.from({ length: 25 }, (_, seed) => seed + 1);

function generator(seed: number) {
  let state = seed * 7919;
  return (low: number, high: number) => {
    state = (state * 48271) % 2147483647;
    return low + ((high - low) * state) / 2147483647;
  };
}

function example(seed: number) {
  const between = generator(seed);
  const [turn, nod, tilt] = [between(-3, 3), between(-1, 1), between(-0.5, 0.5)];
  const [sin, cos] = [Math.sin, Math.cos];
  const across: Triple = [cos(turn), sin(turn), 0];
  const down: Triple = [-sin(turn) * cos(nod), cos(turn) * cos(nod), sin(nod)];
  const normal: Triple = [sin(turn) * sin(nod), -cos(turn) * sin(nod), cos(nod)];
  const positions: Triple[] = [[between(-99, 99), between(-99, 99), between(-99, 99)]];
  for (let n = 0; n < 7; n++) {
    positions.push(plus(positions[n], plus(normal, down, tilt), between(0.5, 8)));
  }
  const spacing = [between(0.3, 0.6), between(0.3, 0.6)];
  const shape = { rows: 120, columns: 100, pixel_spacing: spacing, slice_thickness: 1, regular: false };
  const grid = new Grid({ ...shape, orientation: [...across, ...down], positions });
  return { between, grid, across, down, positions, spacing };
}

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
