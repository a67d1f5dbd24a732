/** One choice, a grade or a side. */

import { el } from "../viewer/dom";
import { type Desk, Editor, type Kind, type Question } from "./editor";
import { nameOf, Options } from "./options";

/** In the order in which they lie on the image. */
export const SIDES = ["right", "midline", "left", "bilateral"];

class OneEditor extends Editor<string> {
  private readonly options: Options;

  constructor(question: Question, desk: Desk) {
    super(question, desk, one);
    const isSide = question.kind === "side";
    const listed = isSide
      ? SIDES.map((value) => ({ value, name: nameOf(value, question) }))
      : question.options;
    this.options = new Options(listed, (value) => {
      this.set(value);
      desk.cursor.advance();
    });
    for (const each of isSide && desk.cursor.hasSideKeys ? this.options.buttons : []) {
      each.append(el("kbd", { className: "always" }, `⇧${each.dataset.value?.[0].toUpperCase()}`));
    }
    this.controls.append(...this.options.buttons);
  }

  get lack(): string | undefined {
    return super.lack && this.question.id === "side" ? "a side" : super.lack;
  }

  enter() {
    this.options.forget();
    super.enter();
  }

  press(key: string): boolean {
    return this.options.press(key) || super.press(key);
  }

  update() {
    super.update();
    this.options.show([this.value]);
  }

  protected get keys(): string {
    return `${this.options.range} answer. Alt and a digit choose a window.`;
  }
}

export const one: Kind<string> = {
  Editor: OneEditor,
  tell: (value, question) => [{ text: nameOf(value, question) }],
};
