/** Answers on the images, and how one person's differ from another's by more than colour. */

import { el } from "../viewer/dom";
import type { Mark, Overlay, Viewer } from "../viewer/viewer";

export type Drawing = Mark | Overlay;

export interface Look {
  colour: string;
  dash?: number[];
  label?: string;
}

const OWN_COLOURS = ["#ff8a4c", "#4cd0ff", "#b6e35c", "#f58fe0", "#ffd84c", "#a99bff"];
const COLOURS = ["#56b4e9", "#f0e442", "#e78ac3", "#66d9a8", "#b9a4ff", "#ffffff"];
const DASHES = [
  [8, 4],
  [2, 3],
  [10, 3, 2, 3],
  [5, 5],
  [14, 4],
  [2, 6],
];

/** Of one's own answers about a finding, which are drawn in a solid line. */
export const colourOf = (finding: number) => OWN_COLOURS[finding % OWN_COLOURS.length];

export const lookOf = (reader: number): Required<Omit<Look, "label">> => ({
  colour: COLOURS[reader % COLOURS.length],
  dash: DASHES[(reader + Math.floor(reader / COLOURS.length)) % DASHES.length],
});

export function swatch({ colour, dash = [] }: Look): HTMLCanvasElement {
  const canvas = el("canvas", { className: "swatch", width: 30, height: 8, ariaHidden: "true" });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setLineDash(dash);
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 }).stroke(new Path2D("M0 4H30"));
  return canvas;
}

/** Marks and masks that come and go together. */
export class Layer {
  private overlays = 0;

  constructor(
    private readonly viewer: Viewer,
    private readonly name: string,
  ) {}

  show(drawings: Drawing[]) {
    const overlays = drawings.filter((each) => "slice" in each);
    for (let number = 0; number < Math.max(overlays.length, this.overlays); number++) {
      this.viewer.setOverlay(`${this.name} ${number}`, overlays[number] ?? null);
    }
    this.overlays = overlays.length;
    this.viewer.setMarks(
      this.name,
      drawings.filter((each) => "shape" in each),
    );
  }
}
