/** Turns and shifts in patient space. */

import { cross, dot, plus, scaled, type Triple } from "./grid";

/** Three perpendicular unit vectors: where a turn takes the patient's left, back and head. */
export type Axes = [Triple, Triple, Triple];

/** A turn about the origin, and then a shift. */
export interface Motion {
  axes: Axes;
  shift: Triple;
}

export const UPRIGHT: Axes = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
export const STILL: Motion = { axes: UPRIGHT, shift: [0, 0, 0] };

/** Turned about a unit vector, by the right-hand rule. */
export function rotated(axes: Axes, about: Triple, degrees: number): Axes {
  const [sin, cos] = [Math.sin, Math.cos].map((ratio) => ratio((degrees * Math.PI) / 180));
  const one = (vector: Triple) =>
    plus(
      plus(scaled(vector, cos), cross(about, vector), sin),
      about,
      dot(about, vector) * (1 - cos),
    );
  return axes.map(one) as Axes;
}

export const turned = ([x, y, z]: Axes, vector: Triple) =>
  plus(plus(scaled(x, vector[0]), y, vector[1]), z, vector[2]);

export const moved = ({ axes, shift }: Motion, point: Triple) => plus(turned(axes, point), shift);

/** The motion with this turn that takes one point to another. */
export const taking = (axes: Axes, from: Triple, to: Triple): Motion => ({
  axes,
  shift: plus(to, turned(axes, from), -1),
});

export function undone({ axes, shift }: Motion): Motion {
  const back = [0, 1, 2].map((n) => axes.map((axis) => axis[n])) as Axes;
  return taking(back, shift, [0, 0, 0]);
}
