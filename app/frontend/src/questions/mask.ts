/** A mask of the whole finding. The tools that paint it are in ../masks. */

import type { Api } from "../api";
import { agreement, millilitres } from "../masks/outlines";
import type { Painting } from "../masks/painting";
import { type Runs, Voxels } from "../masks/voxels";
import { el, setText } from "../viewer/dom";
import type { Overlay } from "../viewer/viewer";
import type { Drawing } from "./drawings";
import { type Desk, Editor, type Heard, type Kind, type Question, type Value } from "./editor";

export const overlayOf = (painting: Painting, { colour, cursor }: Desk): Overlay => ({
  series: painting.series.id,
  colour,
  style: cursor.isFilled(painting) ? "fill" : "outline",
  slice: painting.voxels.slice,
});

export function stateOf({ busy, voxels, outbox, isEmpty }: Painting): string {
  if (busy) return "Working…";
  const volume = isEmpty ? "" : millilitres(voxels.millilitres);
  return outbox?.trouble ? `${volume} ⚠ not saved` : volume;
}

class MaskEditor extends Editor<null> {
  readonly painting = this.desk.paintings.of(this.series, this.question.id);

  constructor(question: Question, desk: Desk) {
    super(question, desk, mask);
  }

  get draft(): Value {
    return this.painting.isEmpty ? this.value : undefined;
  }

  get answer(): Value {
    return this.painting.isEmpty ? this.value : this.painting.voxels.runs;
  }

  get text(): string {
    return stateOf(this.painting) || this.textOf(this.value);
  }

  get lack(): string | undefined {
    if (this.isUnseen) return `a look at “${this.question.name}”`;
    if (!this.painting.isEmpty || this.value === null) return undefined;
    return this.question.id === "mask" ? "a mask" : `a mask for “${this.question.name}”`;
  }

  get drawings(): Drawing[] {
    return [overlayOf(this.painting, this.desk)];
  }

  take(answer: Value) {
    this.isUnseen = false;
    this.load(answer === null ? null : undefined);
    this.painting.replace((answer as Runs) ?? []);
  }

  hear(heard: Heard[], best: Value, figures?: Api.Figures) {
    super.hear(heard, best, figures);
    this.isUnseen = this.isDisputed;
    this.others.append(el("ul", {}, ...agreement(this.desk.viewer, this.series, figures)));
  }

  /** A fusion is worth correcting, even one that is in dispute. */
  start() {
    this.take(this.best);
    this.isUnseen = this.isDisputed;
  }

  enter() {
    this.isUnseen = false;
    this.desk.cursor.paint(this.painting);
  }

  /** A stray key must not wipe a mask. */
  press(key: string): boolean {
    return key === "Enter" && super.press(key);
  }

  update() {
    super.update();
    setText(this.status, stateOf(this.painting));
  }

  protected get keys(): string {
    return "";
  }
}

export const mask: Kind<Runs> = {
  Editor: MaskEditor,
  tell(runs, _, { grid }) {
    const voxels = new Voxels(grid, runs);
    return [{ text: millilitres(voxels.millilitres), at: voxels.centre }];
  },
  draw: (runs, _, { id, grid }, look) => [
    { ...look, series: id, style: "outline", slice: new Voxels(grid, runs).slice },
  ],
};
