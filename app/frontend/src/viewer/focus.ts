import { type Axis, clamp, type Triple } from "./grid";
import { acquiredPlane, type Plane, type PlaneName } from "./planes";
import { rulerOf } from "./reslice";
import type { Series } from "./series";

/** A series and the patient point at which its planes cross. */
export class Focus {
  point: Triple;
  /** The plane shown when there is room for one only. */
  plane: PlaneName;

  constructor(readonly series: Series) {
    this.point = series.grid.centre;
    this.plane = acquiredPlane(series.grid);
  }

  /** Which of the planes along an axis passes through the point, from 0, and how many there are. */
  position(axis: Axis): [number, number] {
    const { grid } = this.series;
    const depth = grid.toFrame(this.point)[axis];
    if (axis === 0) return [grid.nearestSlice(depth), grid.slices];
    const { start, step, count } = rulerOf(grid, axis);
    return [clamp(Math.round((depth - start) / step), 0, count - 1), count];
  }

  /** In mm along an axis of the frame. */
  depth(axis: Axis, position = this.position(axis)[0]): number {
    const { grid } = this.series;
    return axis ? grid.bounds[axis][0] + position * grid.spacing(axis) : grid.origins[position][0];
  }

  /** The point some planes further on, straight along the plane's normal. */
  stepped({ through }: Plane, steps: number, wrap = false): Triple {
    const [position, count] = this.position(through.axis);
    const next = position + steps * through.sign;
    const place = this.series.grid.toFrame(this.point);
    const landed = wrap ? (next + count) % count : clamp(next, 0, count - 1);
    place[through.axis] = this.depth(through.axis, landed);
    return this.series.grid.fromFrame(place);
  }

  moveTo(point: Triple) {
    this.point = point;
    const [slice] = this.position(0);
    this.series.heading = Math.sign(slice - this.series.wanted) || this.series.heading;
    this.series.wanted = slice;
  }
}
