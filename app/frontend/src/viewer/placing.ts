/** Placing a figure: by dragging, by clicking each point, or with the crosshair and Enter. */

import { distance, type Triple } from "./grid";
import { keyText } from "./keys";
import { drawMarks, type Figure, type Mark, type Shape, sight } from "./marks";
import type { Pane } from "./pane";
import type { Series } from "./series";
import type { Stage } from "./stage";
import type { Pointed, Tool } from "./tool";

export interface ShapeOptions extends Pick<Tool, "id" | "label" | "key" | "icon" | "hidden"> {
  shape: Shape;
  placed(figure: Figure): void;
  /** What is written beside it as it is drawn. */
  caption?: Mark["label"];
}

export const DRAFT_COLOUR = "#ffd166";
const POINTS: Record<Shape, number> = { point: 1, line: 2, box: 2, ellipse: 2, angle: 3 };
const DRAG_PIXELS = 4;

export class ShapeTool implements Tool {
  readonly id: string;
  readonly label: string;
  readonly anyPlane: boolean;
  private series?: Series;
  private fixed: Triple[] = [];
  private loose?: { point: Triple; pane: Pane };

  constructor(
    protected readonly stage: Stage,
    private readonly options: ShapeOptions,
  ) {
    const { id, label, key, icon, hidden, shape } = options;
    Object.assign(this, { key, icon, hidden });
    [this.id, this.label] = [id, label];
    // A box follows the series' own axes, so it would not be what was drawn on an oblique plane.
    this.anyPlane = shape !== "box";
  }

  get begun(): boolean {
    return this.fixed.length > 0;
  }

  /** Brings up the crosshair, and takes the keyboard from any field. */
  aim() {
    this.stage.aiming = true;
    (document.activeElement as HTMLElement | null)?.blur();
  }

  /** Drops the figure that was begun, or else the tool. */
  escape() {
    if (this.begun) this.drop();
    else this.stage.putToolDown();
  }

  yieldsTo({ shape }: Mark): boolean {
    return shape === this.options.shape && !this.begun;
  }

  /** Fixes the next point. */
  set(point: Triple, pane: Pane) {
    if (pane.series !== this.series) this.drop();
    const last = this.fixed.at(-1);
    if (last && distance(last, point) * pane.scale < 0.5) return;
    this.series = pane.series;
    this.fixed.push(point);
    this.loose = { point, pane };
    if (this.fixed.length < POINTS[this.options.shape]) return;
    const figure = this.figureOf(this.fixed, pane);
    this.drop();
    this.options.placed(figure);
  }

  down({ patient, pane }: Pointed) {
    this.set(patient, pane);
  }

  hover({ patient, pane }: Pointed) {
    this.loose = { point: patient, pane };
  }

  drag(pointed: Pointed) {
    this.hover(pointed);
  }

  up({ patient, pane }: Pointed) {
    const last = this.fixed.at(-1);
    if (last && distance(last, patient) * pane.scale > DRAG_PIXELS) this.set(patient, pane);
  }

  drop() {
    this.fixed = [];
    this.series = this.loose = undefined;
  }

  leave() {
    this.drop();
  }

  hint(): string {
    if (!this.stage.aiming) return "";
    const pointer = this.options.shape === "point" ? "click" : "drag";
    const way = this.begun ? "" : `${pointer}, or `;
    return keyText(`${this.label}: ${way}move with Ctrl+arrows and press Enter. Escape stops.`);
  }

  draw(context: CanvasRenderingContext2D, pane: Pane) {
    const { aiming, active } = this.stage;
    const loose = aiming ? { point: active.crosshair, pane: active } : this.loose;
    if (!this.begun || !loose || loose.pane.focus?.series !== this.series) return;
    const figure = this.figureOf([...this.fixed, loose.point], loose.pane);
    const mark = { ...figure, colour: DRAFT_COLOUR, label: this.options.caption, reach: 0 };
    const sighting = sight(mark, this.series, pane);
    if (sighting) drawMarks(context, [sighting], pane);
  }

  private figureOf(points: Triple[], pane: Pane): Figure {
    const figure = { series: pane.series.id, shape: this.options.shape, points };
    if (figure.shape !== "ellipse") return figure;
    return {
      ...figure,
      points: points.map((each) => pane.flattened(each)),
      along: pane.directions,
    };
  }
}

/** Places one figure, and then gives way to the tool that was in use. */
export class Errand extends ShapeTool {
  private readonly focused = document.activeElement as HTMLElement | null;

  constructor(
    stage: Stage,
    shape: Shape,
    label: string,
    private readonly answer: (figure?: Figure) => void,
  ) {
    super(stage, { id: "place", label, shape, placed: (figure) => this.finish(figure) });
  }

  yieldsTo(): boolean {
    return false;
  }

  leave() {
    this.answer();
  }

  escape() {
    this.finish();
  }

  private finish(figure?: Figure) {
    if (this.stage.aiming) this.focused?.focus();
    this.answer(figure);
    this.stage.putToolDown();
  }
}
