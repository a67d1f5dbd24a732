/** A coarse copy of a series, as the searches for its midline and its alignment use it. */

import { blur, type Cube, valueAt } from "../cube";
import { clamp, plus, scaled, type Triple } from "../grid";

export interface Scan {
  /** NaN outside the series. */
  cube: Cube;
  inHounsfield: boolean;
}

export interface Body {
  /** From 0 for air to 1 for bone, or for the brightest tissue. */
  cube: Cube;
  /** x, y, z and the value, for points that are spread evenly. Any first part of them is too. */
  samples: Float32Array;
  centre: Triple;
}

export const TISSUE = 0.15;
const SAMPLES = 16_000;
// Multiples of these fill a cube evenly, and line up with no grid.
const SPREAD = [0.8191725134, 0.6710436067, 0.5497004779];
const AROUND_MM = 8;

function brightest(values: Float32Array): number {
  const some = values.filter((value, at) => at % 17 === 0 && !Number.isNaN(value)).sort();
  return some[Math.floor(0.99 * some.length)];
}

/** Undefined when the series shows no outline against air, and so has no shape to go by. */
export function bodyOf({ cube, inHounsfield }: Scan): Body | undefined {
  const { values, size, origin, step } = cube;
  const [low, high] = inHounsfield ? [-400, 600] : [0, brightest(values)];
  for (let at = 0; at < values.length; at++)
    values[at] = clamp((values[at] - low) / (high - low), 0, 1);
  blur(cube);
  const samples: number[] = [];
  let [scanned, solid, sum] = [0, 0, [0, 0, 0] as Triple];
  for (let n = 0; samples.length < 4 * SAMPLES && n < 40 * SAMPLES; n++) {
    const point = origin.map(
      (at, axis) => at + ((n * SPREAD[axis]) % 1) * size[axis] * step,
    ) as Triple;
    const value = valueAt(cube, ...point);
    if (Number.isNaN(value)) continue;
    scanned++;
    if (value > TISSUE) [solid, sum] = [solid + 1, plus(sum, point)];
    const beside = (axis: number, mm: number) =>
      valueAt(cube, ...(point.with(axis, point[axis] + mm) as Triple)) > TISSUE;
    const near =
      value > TISSUE || [0, 1, 2].some((a) => beside(a, AROUND_MM) || beside(a, -AROUND_MM));
    if (near) samples.push(...point, value);
  }
  if (!(solid > 0.02 * scanned && solid < 0.9 * scanned)) return undefined;
  return { cube, samples: Float32Array.from(samples), centre: scaled(sum, 1 / solid) };
}
