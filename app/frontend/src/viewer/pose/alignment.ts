/**
 * Rigid registration by normalised mutual information, (H(a) + H(b)) / H(a, b). That asks only
 * that one series' values predict the other's, so it serves an MRI as well as a CT.
 */

import { valueAt } from "../cube";
import { plus } from "../grid";
import { type Motion, rotated, taking, UPRIGHT, undone } from "../rigid";
import type { Body } from "./body";
import { range, search } from "./search";

const BINS = 16;
const LEAST_OVERLAP = 0.4;
const LEAST_INFORMATION = 1.15;
const MOST_DEGREES = 50;

function entropy(counts: Float64Array, total: number): number {
  return counts.reduce(
    (sum, count) => (count ? sum - (count / total) * Math.log(count / total) : sum),
    0,
  );
}

function information(
  { samples }: Body,
  { cube }: Body,
  { axes: [u, v, w], shift }: Motion,
  most: number,
) {
  const count = Math.min(most, samples.length / 4);
  const joint = new Float64Array(BINS * BINS);
  let total = 0;
  for (let at = 0; at < 4 * count; at += 4) {
    const x = samples[at];
    const y = samples[at + 1];
    const z = samples[at + 2];
    const other = valueAt(
      cube,
      u[0] * x + v[0] * y + w[0] * z + shift[0],
      u[1] * x + v[1] * y + w[1] * z + shift[1],
      u[2] * x + v[2] * y + w[2] * z + shift[2],
    );
    if (Number.isNaN(other)) continue;
    // Sharing a sample between two bins keeps the score smooth.
    const bin = other * (BINS - 1.001);
    const cell = Math.round(samples[at + 3] * (BINS - 1)) * BINS + (bin | 0);
    joint[cell] += 1 - (bin - (bin | 0));
    joint[cell + 1] += bin - (bin | 0);
    total++;
  }
  if (total < LEAST_OVERLAP * count) return 0;
  const [rows, columns] = [new Float64Array(BINS), new Float64Array(BINS)];
  joint.forEach((share, cell) => {
    rows[Math.floor(cell / BINS)] += share;
    columns[cell % BINS] += share;
  });
  return (entropy(rows, total) + entropy(columns, total)) / entropy(joint, total) || 0;
}

const lengthOf = ({ cube }: Body) => cube.size[2] * cube.step;

/** What takes a point of one to the same anatomy in the other; undefined if they do not match. */
export function findAlignment(one: Body, other: Body): Motion | undefined {
  if (lengthOf(one) > lengthOf(other)) {
    // The shorter scan is looked for along the longer one.
    const back = findAlignment(other, one);
    return back && undone(back);
  }
  const motionAt = ([nod, lean, turn, x, y, z]: number[]) => {
    const axes = [nod, lean, turn].reduce((sum, by, n) => rotated(sum, UPRIGHT[n], by), UPRIGHT);
    return taking(axes, one.centre, plus(other.centre, [x, y, z]));
  };
  const score = (at: number[], count: number) =>
    Math.hypot(...at.slice(0, 3)) > MOST_DEGREES ? 0 : information(one, other, motionAt(at), count);
  const reach = 10 * Math.round(lengthOf(other) / 20);
  const starts = range(-reach, reach, 10).flatMap((z) =>
    range(-15, 15, 15).flatMap((nod) => range(-30, 30, 15).map((turn) => [nod, 0, turn, 0, 0, z])),
  );
  const best = search(score, starts);
  return best.score > LEAST_INFORMATION ? motionAt(best.at) : undefined;
}
