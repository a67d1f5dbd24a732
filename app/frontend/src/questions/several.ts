/** Any number of choices. */

import { button, type Desk, Editor, type Kind, type Question } from "./editor";
import { nameOf, Options } from "./options";

class SeveralEditor extends Editor<string[]> {
  private readonly options = new Options(this.question.options, (value) => this.toggle(value));
  private readonly none = button("", () => this.chooseNone(), "None of these");

  constructor(question: Question, desk: Desk) {
    super(question, desk, several);
    this.controls.append(...this.options.buttons, this.none);
  }

  enter() {
    this.options.forget();
    super.enter();
  }

  press(key: string): boolean {
    if (key === "-") this.chooseNone();
    return key === "-" || this.options.press(key) || super.press(key);
  }

  update() {
    super.update();
    this.options.show(this.value ?? []);
    this.none.ariaPressed = `${this.value?.length === 0}`;
  }

  protected get keys(): string {
    return `${this.options.range} tick or untick, and Enter goes on. Minus says none of these.`;
  }

  private chooseNone() {
    this.set([]);
    this.desk.cursor.advance();
  }

  /** Unticking the last does not yet say that there are none. */
  private toggle(value: string) {
    const values = this.question.options.map((option) => option.value);
    const chosen = values.filter(
      (each) => (each === value) !== Boolean(this.value?.includes(each)),
    );
    this.set(chosen.length ? chosen : undefined);
  }
}

export const several: Kind<string[]> = {
  Editor: SeveralEditor,
  tell: (values, question) => [
    { text: values.map((value) => nameOf(value, question)).join(", ") || "none" },
  ],
};
