/** A key slice. It is stored by its place in the series, from 0, and shown as the viewer counts. */

import { complain } from "../reading/workbench";
import { setText } from "../viewer/dom";
import type { Series } from "../viewer/viewer";
import { button, type Desk, Editor, type Kind, type Question } from "./editor";

const middleOf = ({ grid }: Series, slice: number) =>
  grid.toPatient([slice, grid.rows >> 1, grid.columns >> 1]);

class SliceEditor extends Editor<number> {
  private readonly chosen = button("link", () => this.visit());

  constructor(question: Question, desk: Desk) {
    super(question, desk, slice);
    this.status.append(this.chosen);
    this.controls.append(button("", () => this.takeShown(), "Take the slice on screen"));
  }

  enter() {
    this.showSeries();
    this.visit();
  }

  press(key: string): boolean {
    if (key === "Enter") this.takeShown();
    return key === "Enter" || super.press(key);
  }

  update() {
    super.update();
    this.chosen.hidden = typeof this.value !== "number";
    setText(this.chosen, this.text);
  }

  protected get keys(): string {
    return "Scroll to it and press Enter.";
  }

  /** In a dispute an empty one shows the consensus, so that Enter accepts that. */
  private visit() {
    const [series, value] = [this.series, this.value ?? this.best];
    if (typeof value === "number") this.desk.viewer.reveal(series.id, middleOf(series, value));
  }

  private takeShown() {
    const { series, axis, oblique, focus } = this.desk.viewer.active;
    if (series !== this.series || axis || oblique) {
      this.showSeries();
      return complain(`Choose among the acquired slices of “${this.series.label}”.`);
    }
    this.set(focus.position(0)[0]);
    this.desk.cursor.advance();
  }
}

export const slice: Kind<number> = {
  Editor: SliceEditor,
  tell: (value, _, series) => [{ text: `slice ${value + 1}`, at: middleOf(series, value) }],
};
