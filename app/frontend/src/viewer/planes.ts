/** How a grid is turned to be seen as radiologists expect, however it was stored. */

import { type Axis, type Grid, scaled, type Triple } from "./grid";
import type { Axes } from "./rigid";

export const PLANES = ["axial", "coronal", "sagittal"] as const;
export type PlaneName = (typeof PLANES)[number];

/** An axis of the grid's frame, and whether it runs with the screen's or against it. */
export interface Bearing {
  axis: Axis;
  sign: number;
}

export interface Plane {
  name: PlaneName;
  /** The axis held fixed. 0 gives the acquired slices. */
  through: Bearing;
  right: Bearing;
  down: Bearing;
}

/** The grid's axis nearest to each of the patient's x, y and z. */
function bearings(grid: Grid): Bearing[] {
  const [normal, rows, columns] = grid.directions.map((direction) => direction.map(Math.abs));
  const stacked = normal.indexOf(Math.max(...normal));
  const [one, other] = [0, 1, 2].filter((axis) => axis !== stacked);
  const straight = columns[one] + rows[other] >= columns[other] + rows[one];
  const axes: Axis[] = [0, 0, 0];
  axes[one] = straight ? 2 : 1;
  axes[other] = straight ? 1 : 2;
  return axes.map((axis, patient) => ({ axis, sign: grid.directions[axis][patient] < 0 ? -1 : 1 }));
}

export const directionOf = (grid: Grid, { axis, sign }: Bearing) =>
  scaled(grid.directions[axis], sign);

/** The grid's own directions that stand for left, back and head. */
export const axesOf = (grid: Grid) => bearings(grid).map((each) => directionOf(grid, each)) as Axes;

/** The patient's left is on the right of the screen, and a sagittal view faces left. */
export function planeOf(grid: Grid, name: PlaneName, [left, back, head] = bearings(grid)): Plane {
  const feet = { axis: head.axis, sign: -head.sign };
  if (name === "axial") return { name, through: head, right: left, down: back };
  if (name === "coronal") return { name, through: back, right: left, down: feet };
  return { name, through: left, right: back, down: feet };
}

export function acquiredPlane(grid: Grid): PlaneName {
  return PLANES.find((name) => planeOf(grid, name).through.axis === 0) ?? "axial";
}

// A second letter shows once a direction leans about 15° or more.
const LEAN = 0.26;

/** The letters of a patient direction, strongest first: L, R, A, P, S (head) and I (feet). */
export function letters(direction: Triple, sign: number): string {
  return direction
    .map((part, axis) => ({
      size: Math.abs(part),
      text: ["RL", "AP", "IS"][axis][+(part * sign > 0)],
    }))
    .filter(({ size }) => size > LEAN)
    .sort((a, b) => b.size - a.size)
    .map(({ text }) => text)
    .join("");
}
