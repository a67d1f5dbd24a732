/** A series' value anywhere in the patient, from slices that each have their own position. */

import type { Grid, Triple } from "./grid";
import type { Source } from "./reslice";

/**
 * Gives a function that fills `line` with the values at evenly spaced patient points. It leaves
 * those alone that lie outside the series, or in slices that are not there.
 */
export function lineSampler(grid: Grid, source: Source) {
  const { rows, columns, slices } = grid;
  const [rowStep, columnStep] = grid.pixelSpacing;
  const heights = Float64Array.from(grid.origins, ([height]) => height);
  const tops = Float64Array.from(grid.origins, ([, top]) => top / rowStep);
  const lefts = Float64Array.from(grid.origins, ([, , left]) => left / columnStep);
  const [lowest, highest] = [grid.sliceSpan(0)[0], grid.sliceSpan(slices - 1)[1]];
  const planes = grid.origins.map((_, slice) => source.slice(slice));
  const { labels } = source;

  const within = (slice: number, down: number, across: number) => {
    const values = planes[slice];
    const y = down - tops[slice];
    const x = across - lefts[slice];
    if (!values || y < -0.5 || x < -0.5 || y >= rows - 0.5 || x >= columns - 0.5) return Number.NaN;
    if (labels) return values[((y + 0.5) | 0) * columns + ((x + 0.5) | 0)];
    const at = (y | 0) * columns + (x | 0);
    const right = x > 0 && x < columns - 1 ? 1 : 0;
    const below = y > 0 && y < rows - 1 ? at + columns : at;
    const upper = values[at] + (values[at + right] - values[at]) * (x - (x | 0));
    const lower = values[below] + (values[below + right] - values[below]) * (x - (x | 0));
    return upper + (lower - upper) * (y - (y | 0));
  };

  return (line: Float32Array, first: Triple, step: Triple) => {
    const [start, move] = [grid.toFrame(first), grid.toFrame(step)];
    const [height0, down0, across0] = [start[0], start[1] / rowStep, start[2] / columnStep];
    const [rise, descent, advance] = [move[0], move[1] / rowStep, move[2] / columnStep];
    let slice = Math.max(grid.nearestSlice(height0) - 1, 0);
    for (let at = 0; at < line.length; at++) {
      const height = height0 + at * rise;
      if (height < lowest || height > highest) continue;
      while (slice < slices - 1 && height >= heights[slice + 1]) slice++;
      while (slice > 0 && height < heights[slice]) slice--;
      const between = slice < slices - 1 && height > heights[slice];
      const share = between ? (height - heights[slice]) / (heights[slice + 1] - heights[slice]) : 0;
      const down = down0 + at * descent;
      const across = across0 + at * advance;
      const near = share < 0.5 ? slice : slice + 1;
      let value = within(near, down, across);
      if (Number.isNaN(value)) continue;
      if (share && !labels) {
        const far = within(2 * slice + 1 - near, down, across);
        if (!Number.isNaN(far)) value += (far - value) * Math.min(share, 1 - share);
      }
      line[at] = value;
    }
  };
}
