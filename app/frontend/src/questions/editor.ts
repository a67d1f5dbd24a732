/** What the editors of all kinds of answer share. */

import type { Api } from "../api";
import type { Painting, Paintings } from "../masks/painting";
import { el, setText } from "../viewer/dom";
import { keyText } from "../viewer/keys";
import type { Series, Triple, Viewer } from "../viewer/viewer";
import { type Drawing, type Look, swatch } from "./drawings";

export type Question = Api.AskedQuestion;
/** Undefined until it is given, and null for "cannot tell". docs/questions.md has the rest. */
export type Value = unknown;
export type Answers = Record<string, Value>;

/** Part of an answer in words, and where on the images it is. */
export interface Told {
  text: string;
  at?: Triple;
}

/** Each kind of answer has one of these, in a file of its own. */
export interface Kind<T = never> {
  Editor: new (question: Question, desk: Desk) => Editor;
  tell(value: T, question: Question, series: Series): Told[];
  draw?(value: T, question: Question, series: Series, look: Look): Drawing[];
}

/** Someone else's answer to one question. */
export interface Heard {
  who: string;
  look: Look;
  value: Value;
}

/** The row that the keyboard answers. */
export interface Cursor {
  readonly current?: Row;
  /** Whether the keys go to it, and not to the page. */
  readonly isListening: boolean;
  readonly hasSideKeys: boolean;
  /** With `staying`, the images stay as they are. */
  goTo(row: Row, how?: { staying?: boolean }): void;
  /** Goes on to the next row that wants an answer. */
  advance(): void;
  /** Gives the painting tools a mask, or puts them away. */
  paint(painting?: Painting): void;
  isFilled(painting: Painting): boolean;
}

/** What an editor has around it. */
export interface Desk {
  viewer: Viewer;
  cursor: Cursor;
  colour: string;
  paintings: Paintings;
  changed(): void;
}

export const CANNOT_TELL_KEY = "Alt+Shift+c";

export function told(kind: Kind, value: Value, question: Question, series: Series): Told[] {
  if (value === undefined) return [];
  return value === null ? [{ text: "cannot tell" }] : kind.tell(value as never, question, series);
}

/** A button that the pointer presses. The keyboard has keys for it, and so does not stop there. */
export const button = (className: string, run: () => unknown, ...label: (Node | string)[]) =>
  el(
    "button",
    { type: "button", className, tabIndex: -1, onclick: ({ detail }) => detail < 2 && run() },
    ...label,
  );

export const said = ({ who, look }: Heard, text: string) => [swatch(look), `${who}: ${text}`];

export abstract class Row {
  protected readonly title = el("strong");
  protected readonly status = el("output");
  protected readonly links = el("span", { className: "links" });
  protected readonly controls = el("div", { className: "choices" });
  protected readonly others = el("div", { className: "others" });
  protected readonly help = el("small", { className: "help muted" });
  readonly element = el(
    "div",
    { className: "question", tabIndex: 0, role: "group" },
    el("header", {}, this.title, this.status, this.links),
    this.controls,
    this.others,
    this.help,
  );
  /** For a lesion and its questions: the row that lists the lesions. */
  owner?: Row;
  /** For a lesion's question: the lesion, with which it shows. */
  lesion?: Row;
  painting?: Painting;
  /** It starts filled in although readers differ, so it is no decision until it has been opened. */
  protected isUnseen = false;

  constructor(
    readonly question: Question,
    protected readonly desk: Desk,
  ) {
    const { element } = this;
    element.addEventListener("click", () => desk.cursor.goTo(this), true);
    element.addEventListener("focusin", ({ target }) => {
      if ((target as Element).matches(":focus-visible")) desk.cursor.goTo(this);
    });
  }

  get series(): Series {
    return this.desk.viewer.series(this.question.series) as Series;
  }

  /** Itself, and those that belong to it. */
  get rows(): Row[] {
    return [this];
  }

  /** What is still needed before it can be submitted, such as "a side". */
  abstract get lack(): string | undefined;

  get drawings(): Drawing[] {
    return [];
  }

  /** The cursor has come to it. */
  enter() {}

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /** Says whether it had a use for the key. */
  abstract press(key: string): boolean;

  /** Takes the consensus, or with `next` the next reader's answer, where there is a dispute. */
  abstract borrow(next: boolean): void;

  abstract update(): void;

  protected get isCurrent(): boolean {
    return this.desk.cursor.current === this;
  }

  protected showSeries() {
    const { viewer } = this.desk;
    if (viewer.active.series !== this.series) viewer.reveal(this.series.id);
  }

  protected setHelp(...parts: (string | false)[]) {
    setText(this.help, parts.filter(Boolean).join("\n"));
  }
}

export abstract class Editor<T = Value> extends Row {
  protected value?: T | null;
  protected heard: Heard[] = [];
  protected best: Value;
  protected figures?: Api.Figures;
  private borrowed = -1;
  private readonly unsure = button("link", () => this.cannotTell(), "Cannot tell");

  constructor(
    question: Question,
    desk: Desk,
    private readonly kind: Kind,
  ) {
    super(question, desk);
    this.title.textContent = this.element.ariaLabel = question.name;
    this.element.dataset.question = question.id;
    this.unsure.title = keyText(CANNOT_TELL_KEY);
    this.links.append(this.unsure);
  }

  /** What a draft keeps. A mask's voxels are kept apart. */
  get draft(): Value {
    return this.value;
  }

  /** What is submitted. */
  get answer(): Value {
    return this.value;
  }

  get isDisputed(): boolean {
    return Boolean(this.figures?.reasons.length);
  }

  get text(): string {
    return this.textOf(this.answer);
  }

  get lack(): string | undefined {
    return this.answer === undefined ? `an answer to “${this.question.name}”` : undefined;
  }

  /** Goes on from a draft. */
  load(draft: Value) {
    this.value = draft as T;
  }

  /** Makes an answer, in the form in which it is submitted, its own. */
  take(answer: Value) {
    this.load(answer);
  }

  set(answer: Value) {
    this.take(answer);
    this.desk.changed();
  }

  cannotTell() {
    this.set(this.draft === null ? undefined : null);
    if (this.draft === null) this.desk.cursor.advance();
  }

  /** Shows the readers' answers and what they come to, each to be taken with a click. */
  hear(heard: Heard[], best: Value, figures?: Api.Figures) {
    Object.assign(this, { heard, best, figures });
    this.element.classList.toggle("disputed", this.isDisputed);
    const { low, high } = figures ?? {};
    const range = low != null && high != null ? ` (${low.toFixed(1)} to ${high.toFixed(1)})` : "";
    const offer = (value: Value, label: (Node | string)[]) =>
      button("link", () => this.adopt(value), ...label);
    this.others.replaceChildren(
      ...heard.map((each) => offer(each.value, said(each, this.textOf(each.value)))),
      ...(best == null ? [] : [offer(best, [`Consensus: ${this.textOf(best)}${range}`])]),
    );
  }

  /** An adjudicator starts from the consensus, but never from an answer that is in dispute. */
  start() {
    this.take(this.isDisputed ? undefined : this.best);
  }

  borrow(next: boolean) {
    if (next) this.borrowed = (this.borrowed + 1) % Math.max(this.heard.length, 1);
    this.adopt(next ? this.heard[this.borrowed]?.value : this.best);
  }

  enter() {
    // A question that names no series leaves the reader where they are.
    if (this.series !== this.desk.viewer.primary) this.showSeries();
  }

  press(key: string): boolean {
    if (key === "Backspace") this.set(undefined);
    else if (key === "Enter") this.confirm();
    return key === "Backspace" || key === "Enter";
  }

  update() {
    this.unsure.ariaPressed = `${this.draft === null}`;
    this.element.classList.toggle("lacking", this.lack !== undefined);
    if (this.isCurrent) this.setHelp(this.question.definition, keyText(this.keys));
  }

  /** Its keys, in a few words. */
  protected abstract get keys(): string;

  /** Enter moves on from an answer. With none, it accepts the consensus, if there is one. */
  protected confirm() {
    if (this.lack && this.best !== undefined) this.set(this.best);
    if (!this.lack) this.desk.cursor.advance();
  }

  protected textOf(value: Value): string {
    const parts = told(this.kind, value, this.question, this.series);
    return parts.map(({ text }) => text).join("; ");
  }

  private adopt(value: Value) {
    if (value === undefined) return;
    this.set(value);
    const [first] = told(this.kind, value, this.question, this.series);
    if (first?.at) this.desk.viewer.reveal(this.series.id, first.at);
  }
}
