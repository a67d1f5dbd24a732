/** Cuts a plane or a thick slab from slices that each have their own position. */

import type { Axis, Grid } from "./grid";
import type { Plane } from "./planes";

type Samples = Int16Array | Float32Array | Uint8Array;

/** Evenly spaced samples along one axis of the frame. A negative step runs against the axis. */
export interface Ruler {
  axis: Axis;
  start: number;
  step: number;
  count: number;
}

/** Samples as they lie on screen, row by row. */
export interface Raster {
  data: Samples;
  x: Ruler;
  y: Ruler;
  /** Where it lies along the plane's fixed axis, in mm. */
  depth: number;
}

export interface Slab {
  /** In mm; 0 for a single slice. */
  thickness: number;
  mode: "mean" | "max";
}

export interface Source {
  slice(number: number): Samples | undefined;
  outside: number;
  /** Labels are never blended between slices. */
  labels?: boolean;
}

export const THIN: Slab = { thickness: 0, mode: "mean" };
const LONGEST = 2048;

/** Ruler along an axis that covers the whole series, its sheared corners included. */
export function rulerOf(grid: Grid, axis: Axis): Ruler {
  const [low, high] = grid.bounds[axis];
  if (axis > 0) {
    const step = grid.spacing(axis);
    return { axis, start: low, step, count: Math.round((high - low) / step) + 1 };
  }
  const from = low - grid.sliceWidth(0) / 2;
  const length = high + grid.sliceWidth(grid.slices - 1) / 2 - from;
  const parts = Math.ceil(grid.spacing(0) / Math.min(...grid.pixelSpacing) - 1e-6);
  const count = Math.min(Math.round((length / grid.spacing(0)) * parts), LONGEST);
  return { axis, start: from + length / count / 2, step: length / count, count };
}

/** The slices that a slab around one slice takes in. */
export function slabSlices(grid: Grid, centre: number, thickness: number): number[] {
  const reach = thickness / 2 + 1e-6;
  const height = grid.origins[centre][0];
  return grid.origins.flatMap(([other], slice) => (Math.abs(other - height) <= reach ? slice : []));
}

/** Gathers lines of samples into their weighted mean or their maximum. */
export class Projection {
  readonly total: Float32Array;
  private readonly weights: Float32Array;

  constructor(
    size: number,
    private readonly mode: Slab["mode"],
  ) {
    this.total = new Float32Array(size).fill(mode === "max" ? Number.NEGATIVE_INFINITY : 0);
    this.weights = new Float32Array(size);
  }

  add(to: number, data: Samples, from: number, stride: number, count: number, weight: number) {
    const { total, weights } = this;
    const max = this.mode === "max";
    for (const end = to + count; to < end; to++, from += stride) {
      if (!max) total[to] += data[from] * weight;
      else if (data[from] > total[to]) total[to] = data[from];
      weights[to] += weight;
    }
  }

  finish(outside: number): Float32Array {
    const { total, weights } = this;
    for (let at = 0; at < total.length; at++) {
      if (!weights[at]) total[at] = outside;
      else if (this.mode === "mean") total[at] /= weights[at];
    }
    return total;
  }
}

function acquired(grid: Grid, source: Source, depth: number, slab: Slab): Raster | undefined {
  const { rows, columns } = grid;
  const centre = grid.nearestSlice(depth);
  const [height, top, left] = grid.origins[centre];
  let data = source.slice(centre);
  if (data && slab.thickness) {
    const projection = new Projection(rows * columns, slab.mode);
    for (const slice of slabSlices(grid, centre, slab.thickness)) {
      const values = source.slice(slice);
      if (!values) return undefined;
      // Under tilt each slice is offset from the last; the slab goes straight through them.
      const down = Math.round((grid.origins[slice][1] - top) / grid.spacing(1));
      const across = Math.round((grid.origins[slice][2] - left) / grid.spacing(2));
      const [first, count] = [Math.max(across, 0), columns - Math.abs(across)];
      const width = grid.sliceWidth(slice);
      for (let row = Math.max(down, 0); row < Math.min(rows + down, rows); row++) {
        const from = (row - down) * columns + first - across;
        projection.add(row * columns + first, values, from, 1, count, width);
      }
    }
    data = projection.finish(source.outside);
  }
  const y: Ruler = { axis: 1, start: top, step: grid.spacing(1), count: rows };
  const x: Ruler = { axis: 2, start: left, step: grid.spacing(2), count: columns };
  return data && { data, x, y, depth: height };
}

function reformat(grid: Grid, source: Source, axis: 1 | 2, wanted: number, slab: Slab): Raster {
  const x = rulerOf(grid, axis === 1 ? 2 : 1);
  const y = rulerOf(grid, 0);
  const through = rulerOf(grid, axis);
  const depth = through.start + Math.round((wanted - through.start) / through.step) * through.step;
  const [lines, length] = axis === 1 ? [grid.rows, grid.columns] : [grid.columns, grid.rows];
  const [lineStride, stride] = axis === 1 ? [grid.columns, 1] : [1, grid.columns];
  const reach = Math.floor(slab.thickness / 2 / through.step);
  // First one line from each slice, set at that slice's own offset.
  const projection = new Projection(grid.slices * x.count, slab.mode);
  grid.origins.forEach((origin, slice) => {
    const values = source.slice(slice);
    if (!values) return;
    const centre = Math.round((depth - origin[axis]) / through.step);
    const shift = Math.round((origin[x.axis] - x.start) / x.step);
    const count = Math.min(length, x.count - shift);
    for (
      let line = Math.max(centre - reach, 0);
      line <= Math.min(centre + reach, lines - 1);
      line++
    )
      projection.add(slice * x.count + shift, values, line * lineStride, stride, count, 1);
  });
  const cut = projection.finish(source.outside);
  // Then those lines are spread over even heights.
  const data = new Float32Array(x.count * y.count);
  for (let row = 0, to = 0; row < y.count; row++) {
    const place = Math.min(Math.max(grid.sliceAt(y.start + row * y.step), 0), grid.slices - 1);
    const slice = source.labels ? Math.round(place) : Math.floor(place);
    const share = source.labels ? 0 : place - slice;
    const next = share ? x.count : 0;
    for (let from = slice * x.count, end = to + x.count; to < end; to++, from++) {
      data[to] = cut[from] + (cut[from + next] - cut[from]) * share;
    }
  }
  return { data, x, y, depth };
}

/** Transposes and flips a raster until it lies as the plane asks. */
export function laidOut(raster: Raster, { right, down }: Plane): Raster {
  const swap = raster.x.axis !== right.axis;
  if (!swap && right.sign > 0 && down.sign > 0) return raster;
  const lay = (ruler: Ruler, stride: number, sign: number) => {
    const last = sign < 0 ? ruler.count - 1 : 0;
    const laid = { ...ruler, start: ruler.start + last * ruler.step, step: ruler.step * sign };
    return [laid, last * stride, stride * sign] as const;
  };
  const width = raster.x.count;
  const [x, xFirst, xStride] = swap
    ? lay(raster.y, width, right.sign)
    : lay(raster.x, 1, right.sign);
  const [y, yFirst, yStride] = swap ? lay(raster.x, 1, down.sign) : lay(raster.y, width, down.sign);
  const data = raster.data.slice();
  for (let row = 0, to = 0; row < y.count; row++) {
    let from = xFirst + yFirst + row * yStride;
    for (const end = to + x.count; to < end; to++, from += xStride) data[to] = raster.data[from];
  }
  return { data, x, y, depth: raster.depth };
}

/** The plane nearest to `depth`. An acquired plane is undefined until its slices have arrived. */
export function reslice(grid: Grid, plane: Plane, depth: number, source: Source, slab = THIN) {
  const { axis } = plane.through;
  const raster =
    axis === 0 ? acquired(grid, source, depth, slab) : reformat(grid, source, axis, depth, slab);
  return raster && laidOut(raster, plane);
}
