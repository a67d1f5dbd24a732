/** Options as buttons, each with a number that picks it. */

import { el } from "../viewer/dom";
import { button, type Question } from "./editor";
import { numbersOf } from "./option-numbers";

type Option = Question["options"][number];

export const nameOf = (value: string, { options }: Question) =>
  options.find((option) => option.value === value)?.name ?? value;

export class Options {
  readonly buttons: HTMLButtonElement[];
  private readonly numbers: string[];
  private typed = "";

  constructor(
    private readonly options: Option[],
    private readonly pick: (value: string) => void,
  ) {
    this.numbers = numbersOf(options);
    this.buttons = options.map(({ value, name }, at) => {
      const made = button("", () => pick(value), el("kbd", {}, this.numbers[at]), name);
      made.dataset.value = value;
      return made;
    });
  }

  get range(): string {
    return `${this.numbers[0]} to ${this.numbers.at(-1)}`;
  }

  forget() {
    this.typed = "";
  }

  press(key: string): boolean {
    if (!/^\d$/.test(key)) return false;
    this.typed += key;
    const at = this.numbers.indexOf(this.typed);
    if (at >= 0 || !this.numbers.some((number) => number.startsWith(this.typed))) this.forget();
    if (at >= 0) this.pick(this.options[at].value);
    return true;
  }

  show(chosen: unknown[]) {
    for (const each of this.buttons) each.ariaPressed = `${chosen.includes(each.dataset.value)}`;
  }
}
