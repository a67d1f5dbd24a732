/** Seeded grids that are oblique, tilted and unequally spaced. */

import { Grid, plus, type Triple } from "../src/viewer/grid";

export const SEEDS = Array.from({ length: 25 }, (_, seed) => seed + 1);

export function generator(seed: number) {
  let state = seed * 7919;
  return (low: number, high: number) => {
    state = (state * 48271) % 2147483647;
    return low + ((high - low) * state) / 2147483647;
  };
}

export function example(seed: number) {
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

/** A series whose value at each voxel is `density` at the point where DICOM puts it. */
export function scan(grid: Grid, density: (point: Triple) => number) {
  const [, down, across] = grid.directions;
  const slices = grid.origins.map((origin) =>
    Float32Array.from({ length: grid.rows * grid.columns }, (_, at) => {
      const row = plus(grid.fromFrame(origin), down, Math.floor(at / grid.columns) * grid.spacing(1));
      return density(plus(row, across, (at % grid.columns) * grid.spacing(2)));
    }),
  );
  return (number: number) => slices[number];
}
