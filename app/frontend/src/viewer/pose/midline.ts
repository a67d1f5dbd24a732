/** The midsagittal plane: the mirror in which a head looks most like itself. */

import { valueAt } from "../cube";
import { dot, plus, type Triple } from "../grid";
import { rotated, UPRIGHT } from "../rigid";
import type { Body } from "./body";
import { range, search } from "./search";

export interface Midline {
  /** Its unit normal, towards the patient's left. */
  left: Triple;
  through: Triple;
}

// A head is nearly as symmetric from front to back, so a plane must stay nearer to sagittal.
const MOST_DEGREES = 50;
const LEAST_CORRELATION = 0.6;

export function findMidline({ cube, samples, centre }: Body): Midline | undefined {
  const planeAt = ([turn, lean, offset]: number[]): Midline => {
    const [left] = rotated(rotated(UPRIGHT, UPRIGHT[1], lean), UPRIGHT[2], turn);
    return { left, through: plus(centre, left, offset) };
  };
  const correlation = (parameters: number[], most: number) => {
    if (Math.hypot(parameters[0], parameters[1]) > MOST_DEGREES) return -1;
    const { left, through } = planeAt(parameters);
    const [[nx, ny, nz], height] = [left, dot(left, through)];
    const count = Math.min(most, samples.length / 4);
    let [n, a, b, aa, bb, ab] = [0, 0, 0, 0, 0, 0];
    for (let at = 0; at < 4 * count; at += 4) {
      const twice = 2 * (nx * samples[at] + ny * samples[at + 1] + nz * samples[at + 2] - height);
      const own = samples[at + 3];
      const other = valueAt(
        cube,
        samples[at] - twice * nx,
        samples[at + 1] - twice * ny,
        samples[at + 2] - twice * nz,
      );
      if (Number.isNaN(other)) continue;
      n++;
      a += own;
      b += other;
      aa += own * own;
      bb += other * other;
      ab += own * other;
    }
    if (n < count / 3) return -1;
    return (n * ab - a * b) / Math.sqrt((n * aa - a * a) * (n * bb - b * b)) || -1;
  };
  const starts = range(-40, 40, 8).flatMap((turn) =>
    range(-24, 24, 8).map((lean) => [turn, lean, 0]),
  );
  const best = search(correlation, starts);
  return best.score > LEAST_CORRELATION ? planeAt(best.at) : undefined;
}
