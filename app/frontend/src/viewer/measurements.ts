/** Lengths, angles and region means. They help the reader, and last as long as the case is open. */

import angleBetweenLines from "@cornerstonejs/tools/utilities/math/angle/angleBetweenLines";
import { distance, dot, type Triple } from "./grid";
import { type Figure, labelOf, type Mark, markAt } from "./marks";
import type { Pane } from "./pane";
import { DRAFT_COLOUR, type ShapeOptions } from "./placing";
import type { Raster } from "./reslice";
import type { Stage } from "./stage";
import { figure, reading } from "./windows";

export interface Length extends Figure {
  mm: number;
}

const LAYER = "measurements";

/** Of the samples whose centres lie in the ellipse between two corners, given in the frame. */
export function regionStatistics({ data, x, y }: Raster, from: Triple, to: Triple) {
  const [[left, right], [top, bottom]] = [x, y].map(({ axis, start, step }) =>
    [from, to].map((corner) => (corner[axis] - start) / step).sort((a, b) => a - b),
  );
  let [count, sum, squares] = [0, 0, 0];
  for (let row = Math.max(Math.ceil(top), 0); row <= Math.min(bottom, y.count - 1); row++) {
    const down = (2 * row - top - bottom) / (bottom - top);
    for (let at = Math.max(Math.ceil(left), 0); at <= Math.min(right, x.count - 1); at++) {
      if (!(((2 * at - left - right) / (right - left)) ** 2 + down ** 2 <= 1)) continue;
      const value = data[row * x.count + at];
      count++;
      sum += value;
      squares += value * value;
    }
  }
  const mean = sum / count;
  const deviation = Math.sqrt(Math.max(squares / count - mean * mean, 0));
  return { count, mean, deviation, area: count * Math.abs(x.step * y.step) };
}

/** Whether a pane's plane lies as the one in which an ellipse was drawn, so that it has its values. */
const liesAsDrawn = ({ along }: Figure, pane: Pane) =>
  along?.every((direction, n) => dot(direction, pane.directions[n]) > 0.9999) ?? false;

export class Measurements {
  private figures: Figure[] = [];
  /** By a region's points: what it came to in its own plane. */
  private readonly regions = new WeakMap<Triple[], string>();

  readonly tools: ShapeOptions[] = (
    [
      { id: "length", label: "Length", shape: "line", key: "Alt+l" },
      { id: "angle", label: "Angle", shape: "angle", key: "Alt+k" },
      { id: "region", label: "Region's mean", shape: "ellipse", key: "Alt+o" },
    ] as const
  ).map((tool) => ({
    ...tool,
    icon: tool.id,
    caption: (figure, pane) => this.describe(figure, pane),
    placed: (figure) => this.keep([...this.figures, figure]),
  }));

  constructor(private readonly stage: Stage) {
    stage.addEventListener("case", () => this.clear());
  }

  get lengths(): Length[] {
    const lines = this.figures.filter(({ shape }) => shape === "line");
    return lines.map((line) => ({ ...line, mm: distance(line.points[0], line.points[1]) }));
  }

  clear() {
    this.keep([]);
  }

  /** Removes the one under the pointer, or else the last. False if there is none. */
  remove(): boolean {
    const pane = this.stage.shown.find(({ pointer }) => pointer);
    const pointed = pane?.pointer && markAt(this.stage.sightings(pane, LAYER), pane.pointer);
    const points = pointed?.mark.points ?? this.figures.at(-1)?.points;
    this.keep(this.figures.filter((each) => each.points !== points));
    return points !== undefined;
  }

  /** The results in a pane's present plane, as text. */
  results(pane: Pane): string[] {
    const seen = this.stage.sightings(pane, LAYER).filter(({ lies }) => lies !== "near");
    return seen.map(({ mark }) => labelOf(mark, pane));
  }

  private keep(figures: Figure[]) {
    this.figures = figures;
    const marks = figures.map(
      (each, n): Mark => ({
        ...each,
        colour: DRAFT_COLOUR,
        reach: 0,
        label: (figure, pane) => this.describe(figure, pane),
        moved: (points) => this.keep(this.figures.with(n, { ...each, points })),
      }),
    );
    this.stage.setMarks(LAYER, marks);
    this.stage.dispatchEvent(new Event("measured"));
  }

  private describe(measured: Figure, pane: Pane): string {
    const { shape, points } = measured;
    const [first, second, third] = points;
    if (shape === "line") return `${distance(first, second).toFixed(1)} mm`;
    if (shape === "angle") {
      const degrees = third && angleBetweenLines([first, second], [second, third]);
      return Number.isFinite(degrees) ? `${degrees.toFixed(1)}°` : "";
    }
    const { raster, grid, series } = pane;
    if (raster && liesAsDrawn(measured, pane) && !pane.waiting) {
      const { count, mean, deviation, area } = regionStatistics(
        raster,
        grid.toFrame(first),
        grid.toFrame(second),
      );
      const text = `mean ${reading(series, mean)}, SD ${figure(deviation)}, ${figure(area)} mm²`;
      this.regions.set(points, count ? text : "");
    }
    return this.regions.get(points) ?? "";
  }
}
