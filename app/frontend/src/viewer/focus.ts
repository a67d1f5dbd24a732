import { type Axis, clamp, type Grid, type Triple } from "./grid";
import { TURNED, turnedGrid } from "./oblique";
import { acquiredPlane, axesOf, type Plane, type PlaneName, planeOf } from "./planes";
import { rulerOf } from "./reslice";
import type { Axes } from "./rigid";
import type { Series } from "./series";

/** A series, the way that its planes lie, and the patient point at which they cross. */
export class Focus {
  point: Triple;
  /** The plane shown when there is room for one only. */
  plane: PlaneName;
  /** What its planes follow: the series' own grid, or a turned one. */
  grid: Grid;

  constructor(readonly series: Series) {
    this.grid = series.grid;
    this.point = series.grid.centre;
    this.plane = acquiredPlane(series.grid);
  }

  get oblique(): boolean {
    return this.grid !== this.series.grid;
  }

  /** The directions that its views take for left, back and head. */
  get axes(): Axes {
    return this.oblique ? (this.grid.directions.toReversed() as Axes) : axesOf(this.grid);
  }

  facing(name: PlaneName): Plane {
    return planeOf(this.grid, name, this.oblique ? TURNED : undefined);
  }

  /** Which of the planes along an axis passes through the point, from 0, and how many there are. */
  position(axis: Axis): [number, number] {
    const { grid } = this;
    const depth = grid.toFrame(this.point)[axis];
    if (axis === 0) return [grid.nearestSlice(depth), grid.slices];
    const { start, step, count } = rulerOf(grid, axis);
    return [clamp(Math.round((depth - start) / step), 0, count - 1), count];
  }

  /** In mm along an axis of the frame. */
  depth(axis: Axis, position = this.position(axis)[0]): number {
    const { grid } = this;
    return axis ? grid.bounds[axis][0] + position * grid.spacing(axis) : grid.origins[position][0];
  }

  /** The point some planes further on, straight along the plane's normal. */
  stepped({ through }: Plane, steps: number, wrap = false): Triple {
    const [position, count] = this.position(through.axis);
    const next = position + steps * through.sign;
    const place = this.grid.toFrame(this.point);
    const landed = wrap ? (next + count) % count : clamp(next, 0, count - 1);
    place[through.axis] = this.depth(through.axis, landed);
    return this.grid.fromFrame(place);
  }

  moveTo(point: Triple) {
    this.point = point;
    const { series } = this;
    const slice = series.grid.nearestSlice(series.grid.toFrame(point)[0]);
    series.heading = Math.sign(slice - series.wanted) || series.heading;
    series.wanted = slice;
  }

  /** Turns its planes about the point. With no axes, they are the acquired ones again. */
  turnTo(axes?: Axes) {
    const { grid } = this.series;
    this.grid = axes && grid.slices > 2 ? turnedGrid(grid, axes, this.point) : grid;
  }
}
