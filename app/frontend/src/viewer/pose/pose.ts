/** How a patient lay: against the upright, and against another of their studies. */

import { boxAround, cubeOf, stepFor } from "../cube";
import type { Motion } from "../rigid";
import type { Series } from "../series";
import { ask } from "../workers";
import type { Scan } from "./body";
import type { Midline } from "./midline";

const STEP_MM = 2.5;
const MOST_VALUES = 1_200_000;

async function scanOf(series: Series): Promise<Scan> {
  const box = boxAround(series.grid.corners);
  const step = Math.max(STEP_MM, stepFor(box, MOST_VALUES));
  const { grid, slice } = await series.thinned(step);
  const cube = await cubeOf(grid, { slice, outside: Number.NaN }, box, step);
  return { cube, inHounsfield: series.inHounsfield };
}

/** Undefined when there is no answer, for whatever reason: the reader can then do it by hand. */
async function find<Answer>(...series: Series[]): Promise<Answer | undefined> {
  const scans = await Promise.all(series.map(scanOf));
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  const buffers = scans.map(({ cube }) => cube.values.buffer);
  return ask<Answer | undefined>(worker, scans, buffers).catch(() => undefined);
}

export const midlineOf = (series: Series) => find<Midline>(series);

export const alignmentOf = (from: Series, to: Series) => find<Motion>(from, to);
