/** What the 3D view can show, and the surfaces of that. None is cut at a level as low as skin. */

import { type Box, boxAround, cubeOf, stepFor } from "../cube";
import { corners, type Grid, type Triple } from "../grid";
import type { Overlay } from "../overlays";
import type { Source } from "../reslice";
import type { Series } from "../series";
import { ask } from "../workers";
import type { Mesh, SurfaceJob } from "./surface";

export interface Rendering {
  name: string;
  tip: string;
  /** In HU. */
  level: number;
  opacity: number;
  tinted?: boolean;
  /** How far above the horizon it is first seen from, in degrees. */
  elevation: number;
  /** The part of the series that it shows, if that follows the crosshair. */
  crop?(whole: Box, point: Triple): Box;
  /** How many mm that part may be out of date. */
  slack?: number;
}

const VESSELS_MM = 80;

export const RENDERINGS: Rendering[] = [
  { name: "Masks", tip: "Masks inside translucent bone", level: 250, opacity: 0.24, elevation: 20 },
  { name: "Bone", tip: "Bone, from outside", level: 250, opacity: 1, elevation: 20 },
  {
    name: "Base",
    tip: "The bone below the crosshair, from inside",
    level: 250,
    opacity: 1,
    elevation: 65,
    crop: ([low, high], [, , z]) => [low, [high[0], high[1], Math.max(z, low[2] + 10)]],
    slack: 1,
  },
  {
    name: "Vessels",
    tip: "Contrast and bone around the crosshair",
    level: 160,
    opacity: 1,
    tinted: true,
    elevation: 65,
    crop: (_, point) => boxAround([point], VESSELS_MM / 2),
    slack: VESSELS_MM / 5,
  },
];

const [COARSE, FINE, MASK] = [600_000, 10_000_000, 2_000_000];
const FINEST_MM = 0.45;

async function meshOf(
  grid: Grid,
  slice: Source["slice"],
  box: Box,
  step: number,
  job: Omit<SurfaceJob, "cube">,
  signal: AbortSignal,
): Promise<Mesh> {
  const cube = await cubeOf(grid, { slice, outside: 0 }, boxAround(box, step), step);
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  return ask<Mesh>(worker, { ...job, cube }, [cube.values.buffer], signal);
}

export function boundsOf(meshes: Mesh[]): Box | undefined {
  const [low, high] = [1e9, -1e9].map((far): Triple => [far, far, far]);
  for (const { points } of meshes) {
    for (let at = 0; at < points.length; at++) {
      low[at % 3] = Math.min(low[at % 3], points[at]);
      high[at % 3] = Math.max(high[at % 3], points[at]);
    }
  }
  return low[0] <= high[0] ? [low, high] : undefined;
}

export function regionOf(series: Series, { crop }: Rendering, point: Triple): Box {
  const whole = boxAround(series.grid.corners);
  return crop?.(whole, point) ?? whole;
}

/** A coarse surface at once. If it is opaque, a fine one follows, for which there is no hurry. */
export async function* anatomyOf(
  series: Series,
  rendering: Rendering,
  box: Box,
  signal: AbortSignal,
) {
  const job = { level: rendering.level, anatomy: true, tinted: rendering.tinted };
  const least = Math.max(Math.min(...series.grid.pixelSpacing), FINEST_MM);
  const meshIn = async (part: Box, values: number) => {
    const step = Math.max(stepFor(part, values), least);
    const { grid, slice } = await series.thinned(step);
    signal.throwIfAborted();
    return meshOf(grid, slice, part, step, job, signal);
  };
  const coarse = await meshIn(box, COARSE);
  yield coarse;
  const found = boundsOf([coarse]);
  if (!found || rendering.opacity < 1 || stepFor(box, COARSE) <= least) return;
  const [low, high] = boxAround(found, 6);
  const filled = [
    low.map((at, axis) => Math.max(at, box[0][axis])),
    high.map((at, axis) => Math.min(at, box[1][axis])),
  ] as Box;
  yield await meshIn(filled, FINE);
}

/** Where a mask lies, its mm³, and a number that changes when it does. */
export function surveyOf(overlay: Overlay, grid: Grid) {
  const ends: Triple[] = [];
  let [volume, stamp] = [0, 0];
  for (let slice = 0; slice < grid.slices; slice++) {
    const voxels = overlay.slice(slice) ?? [];
    let [count, first, last, left, right] = [0, -1, 0, grid.columns, 0];
    for (let at = 0; at < voxels.length; at++) {
      if (!voxels[at]) continue;
      if (!count++) first = at;
      last = at;
      left = Math.min(left, at % grid.columns);
      right = Math.max(right, at % grid.columns);
      stamp = (Math.imul(stamp, 31) + at + slice * voxels.length) | 0;
    }
    if (!count) continue;
    const [top, bottom] = [first, last].map((at) => Math.floor(at / grid.columns));
    const around = corners([slice - 1, top - 1, left - 1], [slice + 1, bottom + 1, right + 1]);
    ends.push(...boxAround(around.map((voxel) => grid.toPatient(voxel))));
    volume += count * grid.voxelVolume(slice);
  }
  return { box: ends.length ? boxAround(ends) : undefined, volume, stamp };
}

/** The smaller a mask is, the more finely it is sampled. */
export function maskOf(
  overlay: Overlay,
  grid: Grid,
  box: Box,
  volume: number,
  signal: AbortSignal,
) {
  const suited = Math.min(Math.cbrt(volume) / 40, 1);
  const step = Math.max(suited, stepFor(box, MASK), Math.min(...grid.pixelSpacing) / 2);
  return meshOf(grid, (n) => overlay.slice(n), box, step, { level: 0.5, anatomy: false }, signal);
}
