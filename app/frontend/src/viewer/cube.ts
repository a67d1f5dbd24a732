/** A series on an even grid along the patient's axes, which is what vtk.js and registration need. */

import type { Grid, Triple } from "./grid";
import type { Source } from "./reslice";
import { lineSampler } from "./sampling";

/** Its lowest and highest patient points. */
export type Box = [Triple, Triple];

export interface Cube {
  /** x runs fastest, then y. */
  values: Float32Array;
  size: Triple;
  origin: Triple;
  /** In mm, along every axis. */
  step: number;
}

const TURN_MS = 25;

export const boxAround = (points: Triple[], margin = 0): Box => [
  [0, 1, 2].map((axis) => Math.min(...points.map((point) => point[axis])) - margin) as Triple,
  [0, 1, 2].map((axis) => Math.max(...points.map((point) => point[axis])) + margin) as Triple,
];

/** The step in mm at which a box holds about this many values. */
export const stepFor = ([low, high]: Box, count: number) =>
  Math.cbrt(high.reduce((volume, end, axis) => volume * (end - low[axis]), 1) / count);

/** It gives way to the reader's keys as it goes. */
export async function cubeOf(grid: Grid, source: Source, [origin, end]: Box, step: number) {
  const size = end.map((high, axis) => Math.ceil((high - origin[axis]) / step) + 1) as Triple;
  const values = new Float32Array(size[0] * size[1] * size[2]).fill(source.outside);
  const sample = lineSampler(grid, source);
  let began = performance.now();
  for (let z = 0, at = 0; z < size[2]; z++) {
    for (let y = 0; y < size[1]; y++, at += size[0]) {
      const first: Triple = [origin[0], origin[1] + y * step, origin[2] + z * step];
      sample(values.subarray(at, at + size[0]), first, [step, 0, 0]);
    }
    if (performance.now() - began < TURN_MS) continue;
    await new Promise((resolve) => setTimeout(resolve));
    began = performance.now();
  }
  return { values, size, origin, step } satisfies Cube;
}

/** Averages each value with its neighbours, by weights of 1, 2 and 1 along each axis. */
export function blur({ values, size: [width, depth] }: Cube) {
  for (const stride of [1, width, width * depth]) {
    const before = values.slice();
    for (let at = stride; at < values.length - stride; at++) {
      const mean = (before[at - stride] + 2 * before[at] + before[at + stride]) / 4;
      if (!Number.isNaN(mean)) values[at] = mean;
    }
  }
}

/** Interpolated at a patient point; NaN outside. */
export function valueAt({ values, size, origin, step }: Cube, px: number, py: number, pz: number) {
  const x = (px - origin[0]) / step;
  const y = (py - origin[1]) / step;
  const z = (pz - origin[2]) / step;
  if (!(x >= 0 && y >= 0 && z >= 0 && x < size[0] - 1 && y < size[1] - 1 && z < size[2] - 1)) {
    return Number.NaN;
  }
  const u = x - (x | 0);
  const v = y - (y | 0);
  let total = 0;
  for (let layer = 0; layer < 2; layer++) {
    const at = (((z | 0) + layer) * size[1] + (y | 0)) * size[0] + (x | 0);
    const front = values[at] * (1 - u) + values[at + 1] * u;
    const back = values[at + size[0]] * (1 - u) + values[at + size[0] + 1] * u;
    total += (front * (1 - v) + back * v) * (layer ? z - (z | 0) : 1 - z + (z | 0));
  }
  return total;
}
