/** A number, typed or taken from a length on the images. */

import { el, setText } from "../viewer/dom";
import { ShapeTool } from "../viewer/placing";
import type { Length, Triple } from "../viewer/viewer";
import { button, type Desk, Editor, type Kind, type Question, type Value } from "./editor";

const MOST_LENGTHS = 3;

/** A comma is a decimal one, except where it might mark thousands: that is no number. */
function parse(text: string): number {
  const isPlain = /^-?(\d+[.,]?\d*|[.,]\d+)$/.test(text) && !/^-?[1-9]\d{0,2},\d{3}$/.test(text);
  return isPlain ? Number(text.replace(",", ".")) : Number.NaN;
}

const short = (value: number) => `${Number(value.toPrecision(6))}`;

/** Its draft is the text as it was typed. */
export class NumberEditor extends Editor<string> {
  private readonly input = el("input", {
    inputMode: "decimal",
    autocomplete: "off",
    maxLength: 24,
    tabIndex: -1,
    ariaLabel: this.question.name,
    oninput: () => {
      this.value = this.input.value.trim() || undefined;
      this.desk.changed();
    },
  });
  private readonly lengths = el("span", { className: "lengths" });
  /** The ends of the lengths that are on offer. Moving one gives it new ends. */
  private known: Triple[][] = [];

  constructor(question: Question, desk: Desk) {
    super(question, desk, number);
    this.input.placeholder = `${question.min} to ${question.max}`;
    this.input.onkeydown = (event) => this.passOn(event);
    this.controls.append(this.input, question.unit);
    if (!question.from_length) return;
    this.controls.append(
      button("", () => this.measure(false), "Measure"),
      this.lengths,
    );
    this.offerLengths();
  }

  get answer(): Value {
    if (typeof this.value !== "string") return this.value;
    const [typed, { min, max }] = [parse(this.value), this.question];
    return typed >= (min ?? typed) && typed <= (max ?? typed) ? typed : undefined;
  }

  get lack(): string | undefined {
    return this.isWrong ? `a number ${this.range} for “${this.question.name}”` : super.lack;
  }

  load(draft: Value) {
    super.load(draft);
    this.input.value = this.value ?? "";
  }

  take(answer: Value) {
    this.load(typeof answer === "number" ? `${answer}` : answer);
  }

  /** A length that is drawn or changed while it is asked is the answer. */
  measured() {
    const { viewer, cursor } = this.desk;
    const [fresh] = this.offerLengths();
    if (!fresh || !this.question.from_length || !this.isCurrent || !cursor.isListening) return;
    this.set(this.inUnit(fresh.mm));
    viewer.putToolDown();
  }

  focus() {
    // It hears of no length while it is off the page, and those were drawn for other questions.
    this.offerLengths();
    this.input.focus({ preventScroll: true });
    this.input.select();
  }

  press(key: string): boolean {
    if (key === "Enter") {
      const isBlank = this.value === undefined && this.best === undefined;
      if (isBlank && this.question.from_length) this.measure(true);
      else if (!this.isWrong) this.confirm();
      return true;
    }
    // The key then lands in the field.
    if (/^([\d.,-]|Backspace)$/.test(key) && document.activeElement !== this.input) this.focus();
    return false;
  }

  update() {
    super.update();
    this.input.ariaInvalid = this.isWrong ? "true" : null;
    setText(this.status, this.isWrong ? `⚠ ${this.range}` : "");
  }

  protected get keys(): string {
    const measuring = this.question.from_length ? " Or measure it: Alt+l." : "";
    return `Type it and press Enter.${measuring} Alt and a digit choose a window.`;
  }

  private get isWrong(): boolean {
    return typeof this.value === "string" && this.answer === undefined;
  }

  private get range(): string {
    const { min, max, unit } = this.question;
    return `from ${min} to ${max} ${unit}`.trim();
  }

  private inUnit(mm: number): number {
    return Math.round(mm * 10) / (/^cm$/i.test(this.question.unit) ? 100 : 10);
  }

  /** Offers the latest lengths, and gives those that are new to it. */
  private offerLengths(): Length[] {
    const { viewer } = this.desk;
    const own = viewer.lengths.filter(({ series }) => !viewer.series(series)?.study);
    const fresh = own.filter(({ points }) => !this.known.includes(points));
    if (!fresh.length && own.length === this.known.length) return [];
    this.known = own.map(({ points }) => points);
    const offers = own.slice(-MOST_LENGTHS).map(({ mm }) => this.inUnit(mm));
    this.lengths.replaceChildren(
      ...offers.map((each) => button("link", () => this.set(each), this.textOf(each))),
    );
    return fresh;
  }

  private measure(byKeyboard: boolean) {
    const { viewer } = this.desk;
    viewer.useTool("length");
    if (byKeyboard && viewer.tool instanceof ShapeTool) viewer.tool.aim();
  }

  /** Letters and the slice's arrows have no use here, so they act as they do on the page. */
  private passOn(event: KeyboardEvent) {
    const isLetter =
      /^\p{L}$/u.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
    if (!isLetter && !/^Arrow(Up|Down)$/.test(event.key)) return;
    if (isLetter) this.input.blur();
    event.stopPropagation();
    if (!document.body.dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
  }
}

export const number: Kind<number> = {
  Editor: NumberEditor,
  tell: (value, { unit }) => [{ text: `${short(value)} ${unit}`.trim() }],
};
