/** Lengths and region means. They help the reader, and are not part of the read. */

import { plus, type Triple } from "./grid";
import type { Pane } from "./pane";
import type { Pointed, Tool } from "./pointer";
import type { Raster } from "./reslice";
import { figure, reading } from "./windows";

interface Measurement {
  kind: "length" | "region";
  /** The series, plane and slice on which it was drawn. */
  where: string;
  from: Triple;
  to: Triple;
}

const whereOf = (pane: Pane) => `${pane.series.id} ${pane.plane} ${pane.raster?.depth}`;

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

export class Measurements {
  private list: Measurement[] = [];

  readonly tools: Tool[] = [
    {
      ...this.tool("length", "Length", "Alt+l"),
      lasting: () => this.list.length > 0,
      draw: this.draw.bind(this),
    },
    this.tool("region", "Region", "Alt+o"),
  ];

  clear() {
    this.list = [];
  }

  /** The results on a pane's present slice, as text. */
  results(pane: Pane): string[] {
    return this.on(pane).map((measurement) => this.describe(measurement, pane));
  }

  private on(pane: Pane) {
    return this.list.filter(({ where }) => where === whereOf(pane));
  }

  private tool(kind: Measurement["kind"], label: string, key: string): Tool {
    const drag = ({ patient }: Pointed) => Object.assign(this.list.at(-1) ?? {}, { to: patient });
    return {
      id: kind,
      label,
      key,
      down: ({ pane, patient }) =>
        this.list.push({ kind, where: whereOf(pane), from: patient, to: patient }),
      drag,
      up: () => {
        this.list = this.list.filter(({ from, to }) => from !== to);
      },
    };
  }

  private describe({ kind, from, to }: Measurement, { series, raster }: Pane): string {
    if (kind === "length") return `${Math.hypot(...plus(to, from, -1)).toFixed(1)} mm`;
    const { grid } = series;
    const region = raster && regionStatistics(raster, grid.toFrame(from), grid.toFrame(to));
    if (!region?.count) return "";
    const { mean, deviation, area } = region;
    return `mean ${reading(series, mean)}, SD ${figure(deviation)}, ${figure(area)} mm²`;
  }

  private draw(context: CanvasRenderingContext2D, pane: Pane) {
    context.font = "13px system-ui, sans-serif";
    for (const measurement of this.on(pane)) {
      const [[x0, y0], [x1, y1]] = [measurement.from, measurement.to].map((p) => pane.toCanvas(p));
      context.beginPath();
      if (measurement.kind === "length") {
        context.arc(x0, y0, 1.5, 0, 7);
        context.arc(x1, y1, 1.5, 0, 7);
      } else {
        const [across, down] = [Math.abs(x1 - x0) / 2, Math.abs(y1 - y0) / 2];
        context.ellipse((x0 + x1) / 2, (y0 + y1) / 2, across, down, 0, 0, 7);
      }
      context.lineWidth = 1.5;
      context.strokeStyle = context.fillStyle = "#ffd166";
      context.stroke();
      const text = this.describe(measurement, pane);
      const room = pane.element.clientWidth - context.measureText(text).width - 4;
      const [x, y] = [Math.min(Math.max(x0, x1) + 8, room), Math.max(y0, y1) + 14];
      context.lineWidth = 3;
      context.strokeStyle = "#000";
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  }
}
