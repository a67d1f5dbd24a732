/** Where each voxel lies in the patient: the browser's side of app/imaging/geometry.py. */

import type { Api } from "../api";

/** A patient point (LPS, mm), a voxel (slice, row, column), or a place in a grid's frame. */
export type Triple = [number, number, number];
export type Axis = 0 | 1 | 2;

export const dot = (a: number[], b: number[]) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const plus = (a: Triple, b: Triple, times = 1): Triple => [
  a[0] + b[0] * times,
  a[1] + b[1] * times,
  a[2] + b[2] * times,
];
export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);
export const scaled = (a: Triple, times: number) => plus([0, 0, 0], a, times);
export const unit = (a: Triple) => scaled(a, 1 / Math.hypot(...a));
export const distance = (a: Triple, b: Triple) => Math.hypot(...plus(a, b, -1));
export const cross = (a: Triple, b: Triple): Triple => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** The eight corners of a box. Bit n of a corner's number says which end of axis n it is at. */
export const corners = (one: Triple, other: Triple) =>
  Array.from(
    { length: 8 },
    (_, n) => one.map((low, axis) => ((n >> axis) & 1 ? other[axis] : low)) as Triple,
  );

/**
 * A series' acquired grid. Its *frame* measures mm along the slice normal, down the rows and across
 * the columns. Each slice has its own origin there, which is how tilt and unequal gaps stay true.
 */
export class Grid {
  readonly slices: number;
  readonly rows: number;
  readonly columns: number;
  /** mm between rows, then mm between columns. */
  readonly pixelSpacing: number[];
  readonly regular: boolean;
  /** The patient direction of each axis of the frame. */
  readonly directions: [Triple, Triple, Triple];
  /** Each slice's first pixel, in the frame. */
  readonly origins: Triple[];
  /** The lowest and highest voxel centres along each axis of the frame. */
  readonly bounds: [number, number][];
  private readonly duals: Triple[];
  private readonly knots: Triple[];

  constructor(geometry: Api.GeometryRecord) {
    this.slices = geometry.positions.length;
    this.rows = geometry.rows;
    this.columns = geometry.columns;
    this.pixelSpacing = geometry.pixel_spacing;
    this.regular = geometry.regular;
    const across = geometry.orientation.slice(0, 3) as Triple;
    const down = geometry.orientation.slice(3) as Triple;
    const normal = unit(cross(across, down));
    this.directions = [normal, down, across];
    // Rounded cosines are not quite orthonormal, so the way back needs the dual basis.
    this.duals = [normal, cross(normal, across), cross(down, normal)].map((dual, axis) =>
      scaled(dual, 1 / dot(dual, this.directions[axis])),
    );
    this.origins = geometry.positions.map((position) => this.toFrame(position as Triple));
    const [first] = this.origins;
    const lone = [first, plus(first, [geometry.slice_thickness || 1, 0, 0])];
    this.knots = this.slices > 1 ? this.origins : lone;
    const spans = [0, (this.rows - 1) * this.spacing(1), (this.columns - 1) * this.spacing(2)];
    this.bounds = spans.map((span, axis) => {
      const starts = this.origins.map((origin) => origin[axis]);
      return [Math.min(...starts), Math.max(...starts) + span];
    });
  }

  /** mm between voxels along an axis; between slices, the mean. */
  spacing(axis: Axis): number {
    if (axis > 0) return this.pixelSpacing[axis - 1];
    const last = this.knots.length - 1;
    return (this.knots[last][0] - this.knots[0][0]) / last;
  }

  /** The heights that a slice stands for: half-way to each neighbour. */
  sliceSpan(slice: number): [number, number] {
    return [this.originAt(slice - 0.5)[0], this.originAt(slice + 0.5)[0]];
  }

  /** The depth in mm of `sliceSpan`. */
  sliceWidth(slice: number): number {
    const [low, high] = this.sliceSpan(slice);
    return high - low;
  }

  /** The patient points at the corners of the first and the last slice's outer faces. */
  get corners(): Triple[] {
    const last: Triple = [this.slices - 0.5, this.rows - 0.5, this.columns - 0.5];
    return corners([-0.5, -0.5, -0.5], last).map((corner) => this.toPatient(corner));
  }

  /** In mm³. */
  voxelVolume(slice: number): number {
    return this.sliceWidth(slice) * this.pixelSpacing[0] * this.pixelSpacing[1];
  }

  toFrame(point: Triple): Triple {
    return this.duals.map((dual) => dot(dual, point)) as Triple;
  }

  fromFrame([height, down, across]: Triple): Triple {
    const [normal, rows, columns] = this.directions;
    return plus(plus(scaled(normal, height), rows, down), columns, across);
  }

  toPatient([slice, row, column]: Triple): Triple {
    const within: Triple = [0, row * this.spacing(1), column * this.spacing(2)];
    return this.fromFrame(plus(this.originAt(slice), within));
  }

  /** The inverse of `toPatient`. Points outside the series get indices outside it. */
  toIndex(point: Triple): Triple {
    const place = this.toFrame(point);
    const slice = this.sliceAt(place[0]);
    const [, down, across] = plus(place, this.originAt(slice), -1);
    return [slice, down / this.spacing(1), across / this.spacing(2)];
  }

  /** The slice number, whole or not, at a height along the normal. */
  sliceAt(height: number): number {
    let low = 0;
    let high = this.knots.length - 1;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.knots[middle][0] <= height) low = middle;
      else high = middle;
    }
    return low + (height - this.knots[low][0]) / (this.knots[high][0] - this.knots[low][0]);
  }

  nearestSlice(height: number): number {
    return clamp(Math.round(this.sliceAt(height)), 0, this.slices - 1);
  }

  /** The patient point of the middle voxel of the middle slice. */
  get centre(): Triple {
    return this.toPatient([this.slices >> 1, this.rows >> 1, this.columns >> 1]);
  }

  private originAt(slice: number): Triple {
    const piece = clamp(Math.floor(slice), 0, this.knots.length - 2);
    const [from, to] = [this.knots[piece], this.knots[piece + 1]];
    return plus(from, plus(to, from, -1), slice - piece);
  }
}
