/** The voxels that a brush or a polygon covers, in one plane of a series. Sizes are in mm. */

import type { Axis } from "../viewer/grid";
import type { Grid, Triple } from "../viewer/viewer";

export type Visit = (voxel: Triple) => void;

class Plane {
  readonly axes: [Axis, Axis];
  private readonly sizes: number[];
  private readonly voxel: Triple = [0, 0, 0];

  constructor(
    grid: Grid,
    private readonly axis: Axis,
    at: Triple,
  ) {
    this.axes = [axis === 0 ? 1 : 0, axis === 2 ? 1 : 2];
    this.sizes = [grid.slices, grid.rows, grid.columns];
    this.voxel[axis] = Math.round(at[axis]);
  }

  /** The whole numbers from `low` to `high` that are inside the series, along an axis. */
  *between(axis: Axis, low: number, high: number): Generator<number> {
    const last = Math.min(Math.floor(high), this.sizes[axis] - 1);
    for (let at = Math.max(Math.ceil(low), 0); at <= last; at++) yield at;
  }

  visit(u: number, v: number, visit: Visit) {
    const fixed = this.voxel[this.axis];
    if (fixed < 0 || fixed >= this.sizes[this.axis]) return;
    this.voxel[this.axes[0]] = u;
    this.voxel[this.axes[1]] = v;
    visit(this.voxel);
  }
}

/** A disc dragged in a straight line. However small, it covers the voxels under its centre. */
export function sweep(
  grid: Grid,
  axis: Axis,
  from: Triple,
  to: Triple,
  radius: number,
  visit: Visit,
) {
  const plane = new Plane(grid, axis, to);
  const [a, b] = plane.axes;
  const [du, dv] = [grid.spacing(a), grid.spacing(b)];
  const [x, y] = [(to[a] - from[a]) * du, (to[b] - from[b]) * dv];
  const span = (along: Axis) => {
    const reach = Math.max(radius / grid.spacing(along), 0.5);
    const [low, high] = [Math.min(from[along], to[along]), Math.max(from[along], to[along])];
    return [...plane.between(along, low - reach, high + reach)];
  };
  const across = span(b);
  for (const u of span(a)) {
    for (const v of across) {
      const [px, py] = [(u - from[a]) * du, (v - from[b]) * dv];
      const share = Math.min(Math.max((px * x + py * y) / (x * x + y * y || 1), 0), 1);
      const [offX, offY] = [px - share * x, py - share * y];
      const under = Math.abs(offX) < du / 2 && Math.abs(offY) < dv / 2;
      if (under || offX * offX + offY * offY <= radius * radius) plane.visit(u, v, visit);
    }
  }
}

/** The voxels whose centres the outline goes round. A loop that overshoots leaves no hole. */
export function enclose(grid: Grid, axis: Axis, corners: Triple[], visit: Visit) {
  const plane = new Plane(grid, axis, corners[0]);
  const [a, b] = plane.axes;
  const heights = corners.map((corner) => corner[a]);
  for (const u of plane.between(a, Math.min(...heights), Math.max(...heights))) {
    const crossings: [number, number][] = [];
    corners.forEach((p, i) => {
      const q = corners[(i + 1) % corners.length];
      if (p[a] <= u === q[a] <= u) return;
      crossings.push([p[b] + ((u - p[a]) / (q[a] - p[a])) * (q[b] - p[b]), Math.sign(q[a] - p[a])]);
    });
    crossings.sort(([one], [other]) => one - other);
    let winding = 0;
    crossings.forEach(([start, turn], i) => {
      winding += turn;
      if (!winding) return;
      for (const v of plane.between(b, start, crossings[i + 1][0])) plane.visit(u, v, visit);
    });
  }
}
