/** The pointer's tools: brushes, the lasso, the polygon and the seed for growing. */

import type { Pane, Pointed, Tool, Triple, Viewer } from "../viewer/viewer";
import type { Painting } from "./painting";
import { enclose, sweep, type Visit } from "./shapes";
import { runsOf } from "./voxels";

export interface Easel {
  viewer: Viewer;
  /** The mask that can be painted in this pane now, if any. */
  paintingIn(pane: Pane): Painting | undefined;
  radius(): number;
  range(): [number, number];
  /** Called in the middle of a stroke, and when an outline ends. */
  changed(): void;
}

const CLOSING_PIXELS = 8;
const planeOf = ({ pane, voxel }: Pointed) => `${pane.axis} ${Math.round(voxel[pane.axis])}`;

/** Changes voxels at once, and hands them to the painting as one step at the end. */
class Stroke {
  private readonly changed: number[] = [];

  constructor(
    readonly painting: Painting,
    private readonly value: number,
    private readonly range?: [number, number],
  ) {}

  readonly visit: Visit = ([slice, row, column]) => {
    const { series, voxels } = this.painting;
    const at = row * series.grid.columns + column;
    if (this.range) {
      const value = series.values(slice)?.[at] ?? Number.NaN;
      if (!(value >= this.range[0] && value <= this.range[1])) return;
    }
    const index = slice * series.grid.rows * series.grid.columns + at;
    if (voxels.set(index, this.value)) this.changed.push(index);
  };

  finish() {
    const runs = runsOf(this.changed);
    this.painting.edit(this.value ? { paint: runs, erase: [] } : { paint: [], erase: runs });
  }
}

/** White on black, which shows on bone as well as on air. */
function trace(context: CanvasRenderingContext2D, path: Path2D, dashed = false) {
  Object.assign(context, { strokeStyle: "#000", lineWidth: 3 }).stroke(path);
  context.setLineDash(dashed ? [4, 4] : []);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 1 }).stroke(path);
}

export function brush(easel: Easel, id: "brush" | "eraser" | "range-brush"): Omit<Tool, "label"> {
  let held: { stroke: Stroke; last: Pointed } | undefined;
  const drag = (pointed: Pointed) => {
    if (!held) return;
    const from = planeOf(held.last) === planeOf(pointed) ? held.last : pointed;
    const { series, pane, voxel } = pointed;
    if (series !== held.stroke.painting.series || (pane.axis && !series.grid.regular)) return;
    sweep(series.grid, pane.axis, from.voxel, voxel, easel.radius(), held.stroke.visit);
    held.last = pointed;
    easel.changed();
  };
  return {
    id,
    down(pointed) {
      const painting = easel.paintingIn(pointed.pane);
      const value = id === "eraser" || pointed.event.shiftKey ? 0 : 1;
      const range = id === "range-brush" ? easel.range() : undefined;
      held = painting && { stroke: new Stroke(painting, value, range), last: pointed };
      drag(pointed);
    },
    drag,
    up() {
      held?.stroke.finish();
      held = undefined;
    },
    draw(context, pane) {
      if (!pane.pointer || !easel.paintingIn(pane)) return;
      const circle = new Path2D();
      circle.arc(...pane.pointer, easel.radius() * pane.scale, 0, 2 * Math.PI);
      trace(context, circle, id === "eraser");
    },
  };
}

/** Dragging draws freehand, and fills on release. Clicking sets corners, until it is closed. */
export class Outliner {
  private corners: Triple[] = [];
  private first?: Pointed;
  private plane = "";

  constructor(private readonly easel: Easel) {}

  tool(id: "lasso" | "polygon"): Omit<Tool, "label"> {
    const draw: Tool["draw"] = (context, pane) => this.draw(context, pane);
    if (id === "polygon") return { id, draw, down: (pointed) => this.corner(pointed) };
    return {
      id,
      draw,
      down: (pointed) => this.begin(pointed),
      drag: (pointed) => this.first && this.corners.push(pointed.voxel),
      up: () => this.close(),
    };
  }

  get unfinished(): boolean {
    return this.stands() && ["lasso", "polygon"].includes(this.easel.viewer.tool.id);
  }

  /** Fills the outline. False if none was begun. */
  close(): boolean {
    const { first, corners } = this;
    const painting = first && this.stands() && this.easel.paintingIn(first.pane);
    if (painting && corners.length > 2) {
      const stroke = new Stroke(painting, first.event.shiftKey ? 0 : 1);
      enclose(first.series.grid, first.pane.axis, corners, stroke.visit);
      stroke.finish();
    }
    return this.cancel();
  }

  cancel(): boolean {
    const begun = this.first !== undefined;
    this.first = undefined;
    if (begun) this.easel.changed();
    return begun;
  }

  private begin(pointed: Pointed) {
    this.first = this.easel.paintingIn(pointed.pane) && pointed;
    this.corners = [pointed.voxel];
    this.plane = this.shownIn(pointed.pane);
  }

  private shownIn(pane: Pane): string {
    return pane.focus ? `${pane.series.id} ${pane.axis} ${pane.focus.position(pane.axis)[0]}` : "";
  }

  /** Whether the slice on which the outline was begun is still shown. */
  private stands(): boolean {
    return this.first !== undefined && this.shownIn(this.first.pane) === this.plane;
  }

  private corner(pointed: Pointed) {
    const { pane, series } = pointed;
    if (!this.stands() || pane !== this.first?.pane) return this.begin(pointed);
    const [x, y] = pane.toCanvas(pointed.patient);
    const closes = [this.corners[0], this.corners[this.corners.length - 1]].some((corner, last) => {
      const [cornerX, cornerY] = pane.toCanvas(series.grid.toPatient(corner));
      return Math.hypot(x - cornerX, y - cornerY) < (last ? 2 : CLOSING_PIXELS);
    });
    if (closes && this.corners.length > 2) this.close();
    else this.corners.push(pointed.voxel);
  }

  private draw(context: CanvasRenderingContext2D, pane: Pane) {
    if (pane !== this.first?.pane || !this.stands()) return;
    const path = new Path2D();
    const places = this.corners.map((corner) => pane.toCanvas(pane.series.grid.toPatient(corner)));
    path.arc(...places[0], 3, 0, 2 * Math.PI);
    for (const place of [...places, ...(pane.pointer ? [pane.pointer] : [])]) path.lineTo(...place);
    trace(context, path);
  }
}
