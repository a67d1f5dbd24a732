/** Planes at any angle. They are cut straight from the acquired slices, so nothing is lost twice. */

import { type Axis, dot, Grid, scaled, type Triple } from "./grid";
import { acquiredPlane, type Bearing, type Plane } from "./planes";
import { laidOut, Projection, type Raster, rulerOf, type Source, THIN } from "./reslice";
import { type Axes, turned } from "./rigid";
import { lineSampler } from "./sampling";

/** How a turned grid lies, however far it has been turned. */
export const TURNED: Bearing[] = ([2, 1, 0] as const).map((axis) => ({ axis, sign: 1 }));
const MOST_PIXELS = 900;

/** An even grid along `axes` that holds the whole of a series, and has a voxel at `through`. */
export function turnedGrid(acquired: Grid, axes: Axes, through: Triple): Grid {
  const spans = axes.map((axis) => {
    const along = acquired.corners.map((corner) => dot(axis, corner));
    return [Math.min(...along), Math.max(...along)];
  });
  const pixel = Math.max(
    Math.min(...acquired.pixelSpacing),
    ...spans.map(([low, high]) => (high - low) / MOST_PIXELS),
  );
  const widths = acquired.origins.map((_, n) => acquired.sliceWidth(n)).sort((a, b) => a - b);
  const gap = acquiredPlane(acquired) === "axial" ? widths[widths.length >> 2] : pixel;
  const [x, y, z] = spans.map(([low, high], axis) => {
    const [step, at] = [axis === 2 ? gap : pixel, dot(axes[axis], through)];
    const first = at - Math.floor((at - low) / step) * step;
    return { first, count: Math.floor((high - first) / step) + 1 };
  });
  return new Grid({
    rows: y.count,
    columns: x.count,
    pixel_spacing: [pixel, pixel],
    orientation: [...axes[0], ...axes[1]],
    positions: Array.from({ length: z.count }, (_, n) =>
      turned(axes, [x.first, y.first, z.first + n * gap]),
    ),
    slice_thickness: gap,
    regular: true,
  });
}

/** The plane of `grid` at `depth`, with the values of a series that lies on `acquired`. */
export function cutObliquely(
  acquired: Grid,
  grid: Grid,
  plane: Plane,
  depth: number,
  source: Source,
  slab = THIN,
): Raster {
  const { axis } = plane.through;
  const [x, y] = ([2, 1, 0] as Axis[]).filter((each) => each !== axis).map((a) => rulerOf(grid, a));
  const sample = lineSampler(acquired, source);
  const reach = Math.floor(slab.thickness / 2 / grid.spacing(axis) + 1e-6);
  const step = scaled(grid.directions[x.axis], x.step);
  const place: Triple = [0, 0, 0];
  place[x.axis] = x.start;
  const layer = (offset: number) => {
    const values = new Float32Array(x.count * y.count).fill(source.outside);
    place[axis] = depth + offset * grid.spacing(axis);
    for (let row = 0; row < y.count; row++) {
      place[y.axis] = y.start + row * y.step;
      sample(values.subarray(row * x.count, (row + 1) * x.count), grid.fromFrame(place), step);
    }
    return values;
  };
  const projected = () => {
    const projection = new Projection(x.count * y.count, slab.mode);
    for (let n = -reach; n <= reach; n++) projection.add(0, layer(n), 0, 1, x.count * y.count, 1);
    return projection.finish(source.outside);
  };
  return laidOut({ data: reach ? projected() : layer(0), x, y, depth }, plane);
}
