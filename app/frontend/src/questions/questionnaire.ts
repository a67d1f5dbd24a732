/** The questions on a page: which of them the keyboard answers, and their marks on the images. */

import "../styles/questions.css";
import type { Painting } from "../masks/painting";
import { Toolbox } from "../masks/toolbox";
import { setChildren } from "../viewer/dom";
import { isTyping, keys } from "../viewer/keys";
import { ShapeTool } from "../viewer/placing";
import type { Viewer } from "../viewer/viewer";
import { Layer } from "./drawings";
import { CANNOT_TELL_KEY, type Cursor, Editor, type Row } from "./editor";
import { type Asking, Form } from "./form";
import { Lesion } from "./lesion";
import { NumberEditor } from "./number";
import { SIDES } from "./one";

export interface Manner {
  /** The page lists findings by typing, so it has no letters to spare and names each finding. */
  amongTicks?: boolean;
  /** The painting tools stay out while the keyboard is elsewhere. */
  keepsPainting?: boolean;
  /** Why nothing can be painted just now, if that is so. */
  obstacle?(): string;
  onUpdate?(): void;
}

const GROUP = "Questions";

export class Questionnaire implements Cursor {
  current?: Row;
  isListening = false;
  readonly hasSideKeys: boolean;
  private forms: Form[] = [];
  private drawn: Form[] = [];
  private toolbox?: Toolbox;
  private readonly layer: Layer;

  constructor(
    readonly element: HTMLElement,
    private readonly viewer: Viewer,
    private readonly manner: Manner = {},
  ) {
    this.hasSideKeys = !manner.amongTicks;
    this.layer = new Layer(viewer, "answers");
    element.classList.add("questions");
    document.addEventListener("keydown", (event) => this.onKey(event), true);
    document.addEventListener("focusin", ({ target }) => {
      if (isTyping(target) && !element.contains(target as Node)) this.rest();
    });
    viewer.addEventListener("case", () => this.show([]));
    viewer.addEventListener("measured", () => {
      for (const row of this.rows) if (row instanceof NumberEditor) row.measured();
    });
    this.addKeys();
  }

  get isBusy(): boolean {
    return this.drawn.some(({ paintings }) => paintings.all.some(({ busy }) => busy));
  }

  /** What stands in the way of submitting, apart from answers that are lacking. */
  get unfinished(): string | undefined {
    if (this.isBusy) return "A mask is still being worked on. Submit again in a moment.";
    const isOpen = this.toolbox?.outliner.unfinished;
    return isOpen ? "An outline is still open. Enter fills it, and Escape drops it." : undefined;
  }

  ask(asking: Asking): Form {
    return new Form(this.viewer, this, asking, (redraw) => this.update(redraw));
  }

  /** Lists these forms. The marks of those that are `drawn` are on the images. */
  show(forms: Form[], drawn = forms) {
    Object.assign(this, { forms, drawn });
    this.update(true);
  }

  /** Goes to what a form wants first: an open question, one in dispute, or something to draw. */
  begin({ rows }: Form) {
    const isDrawn = ({ painting, question }: Row) => painting || question.editor === "lesions";
    const wanting = rows.find(({ lack, question }) => lack && question.kind !== "side");
    const disputed = rows.find((each) => each instanceof Editor && each.isDisputed);
    const row = this.hasSideKeys ? (wanting ?? disputed ?? rows.find(isDrawn)) : undefined;
    const first = row ?? rows.find(({ lack }) => lack);
    if (first) this.goTo(first);
  }

  /** Says why the answers cannot be submitted yet, if so, and goes to the cause. */
  object(isWanted = (_: Row) => true): string | undefined {
    if (this.unfinished) return this.unfinished;
    for (const { rows, asking } of this.forms) {
      const [row, ...more] = rows.filter((each) => each.lack && isWanted(each));
      if (!row) continue;
      const { lack } = row; // A look at it may be all that it lacks.
      this.goTo(row);
      const where = row.lesion ? ` of ${row.lesion.element.ariaLabel?.toLowerCase()}` : "";
      const rest = more.length === 1 ? ` and ${more[0].lack}` : more.length ? ", and more" : "";
      return `${asking.name} needs ${lack}${where}${rest}.`;
    }
  }

  goTo(row: Row, { staying = false } = {}) {
    if (this.current === row && this.isListening) return;
    const lesionOf = (each?: Row) => (each instanceof Lesion ? each : (each?.lesion as Lesion));
    const before = this.isListening ? lesionOf(this.current) : undefined;
    this.viewer.stopPlacing();
    Object.assign(this, { current: row, isListening: true });
    if (lesionOf(row) !== before && (!staying || row.painting)) lesionOf(row)?.open();
    this.update(true);
    row.focus();
    // Where it is taller than its room, its name is what must show.
    for (const part of [row.element, row.element.firstElementChild])
      part?.scrollIntoView({ block: "nearest" });
    if (!row.lesion) row.enter();
  }

  advance() {
    const { current } = this;
    const rows = current?.owner?.rows ?? this.rows;
    const at = current ? rows.indexOf(current) : -1;
    const others = [...rows.slice(at + 1), ...rows.slice(0, Math.max(at, 0))];
    const next = others.find((row) => row.lack && row !== current?.owner) ?? current?.owner;
    if (next) this.goTo(next);
    else this.rest();
  }

  /** Gives the keyboard back to the page. */
  rest() {
    if (!this.isListening) return;
    this.isListening = false;
    this.viewer.stopPlacing();
    if (!this.manner.keepsPainting) this.paint(undefined);
    if (this.element.contains(document.activeElement))
      (document.activeElement as HTMLElement).blur();
    this.update(false);
  }

  paint(painting?: Painting) {
    if (painting)
      this.toolbox ??= new Toolbox(this.element, this.viewer, {
        obstacle: () => this.manner.obstacle?.() ?? "",
        redraw: () => this.update(true),
      });
    if (this.toolbox?.painting === painting) return;
    this.toolbox?.use(painting);
    this.update(true);
  }

  isFilled(painting: Painting): boolean {
    return painting === this.toolbox?.painting && !this.toolbox.outlineOnly;
  }

  /** Brings the panel up to date, and with `redraw` the images too. */
  update(redraw: boolean) {
    const { rows, current, toolbox } = this;
    if (current && !rows.includes(current)) {
      Object.assign(this, { current: undefined, isListening: false });
      this.viewer.stopPlacing();
    }
    const painting = toolbox?.painting;
    if (painting && !rows.some((row) => row.painting === painting)) toolbox.use(undefined);
    for (const row of rows) {
      row.update();
      row.element.ariaCurrent = row === this.current && this.isListening ? "true" : null;
    }
    const isShown = ({ lesion }: Row) => !lesion || (lesion as Lesion).isOpen;
    const elements = this.forms.flatMap((form) => [
      ...(this.manner.amongTicks ? [form.heading] : []),
      ...form.rows.filter(isShown).map(({ element }) => element),
    ]);
    // The tools come beneath the mask that they paint, or beneath its lesion's questions.
    const last = rows
      .find((row) => row.painting && row.painting === toolbox?.painting)
      ?.rows.findLast(isShown);
    if (toolbox) elements.splice(last ? elements.indexOf(last.element) + 1 : 0, 0, toolbox.element);
    setChildren(this.element, elements);
    this.element.hidden = !rows.length;
    toolbox?.update();
    if (redraw) this.layer.show(this.drawn.flatMap(({ rows }) => rows.flatMap((r) => r.drawings)));
    this.manner.onUpdate?.();
  }

  private get rows(): Row[] {
    return this.forms.flatMap(({ rows }) => rows);
  }

  private get isOpen(): boolean {
    return this.forms.length > 0 && !this.element.closest("[inert], [hidden]");
  }

  private addKeys() {
    const when = () => this.isOpen;
    const cannotTell = () => this.current instanceof Editor && this.current.cannotTell();
    keys.add(
      {
        key: "Alt+f",
        label: "Go to the next open question",
        group: GROUP,
        when,
        run: () => this.seek(),
      },
      { key: "Digits", label: "Answer the question that is marked", group: GROUP },
      { key: "Tab", label: "Next question; with Shift, the one before", group: GROUP },
      { key: "Backspace", label: "Take the answer back", group: GROUP },
      { key: "Escape", label: "Give the digits back to the windows", group: GROUP },
      {
        key: CANNOT_TELL_KEY,
        label: "Cannot tell",
        group: GROUP,
        when: () => when() && this.isListening,
        run: cannotTell,
      },
    );
    for (const side of this.hasSideKeys ? SIDES : []) {
      const run = () => this.setSide(side);
      keys.add({ key: `Shift+${side[0]}`, label: `Side: ${side}`, group: GROUP, when, run });
    }
  }

  private seek() {
    const { rows, current } = this;
    const at = this.isListening && current ? rows.indexOf(current) + 1 : 0;
    const ahead = [...rows.slice(at), ...rows.slice(0, at)];
    this.goTo(ahead.find(({ lack }) => lack) ?? ahead[0]);
  }

  /** Of the question that is marked, or else of its lesion, or else of the finding. */
  private setSide(side: string) {
    const { current } = this;
    const sides = this.rows.filter(({ question }) => question.kind === "side");
    const row =
      sides.find((each) => each === current) ??
      sides.find(({ lesion }) => lesion && (lesion as Lesion).isOpen) ??
      sides.find(({ lesion }) => !lesion);
    (row as Editor | undefined)?.set(side);
    if (row && row === current) this.advance();
  }

  private onKey(event: KeyboardEvent) {
    const { current, viewer } = this;
    const { key, target, ctrlKey, metaKey, altKey } = event;
    if (!current || !this.isListening || !this.isOpen || ctrlKey || metaKey || altKey) return;
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const isElsewhere = target !== document.body && !(target as Element).closest?.(".question");
    // An open outline and a figure that is being placed have their own use for these two.
    const isPlacing = viewer.tool instanceof ShapeTool && (viewer.aiming || key === "Escape");
    const isDrawing = isPlacing || this.toolbox?.outliner.unfinished;
    if (isElsewhere || (isDrawing && (key === "Enter" || key === "Escape"))) return;
    if (key === "Tab") {
      const next = this.rows[this.rows.indexOf(current) + (event.shiftKey ? -1 : 1)];
      if (!next) return this.rest();
      this.goTo(next);
    } else if (key === "Escape") this.rest();
    // A key that is held down would answer one question after another.
    else if (event.repeat ? !/^(\d|Enter|Delete)$/.test(key) : !current.press(key)) return;
    event.preventDefault();
  }
}
