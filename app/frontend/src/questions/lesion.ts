/** One lesion: its mark, and the answers about it. */

import type { Api } from "../api";
import type { Runs } from "../masks/voxels";
import { complain } from "../reading/workbench";
import { el, setText } from "../viewer/dom";
import { distance, plus, scaled } from "../viewer/grid";
import type { Series, Shape, Triple } from "../viewer/viewer";
import type { Drawing, Look } from "./drawings";
import {
  type Answers,
  button,
  type Desk,
  type Heard,
  type Kind,
  type Question,
  Row,
  said,
  type Told,
} from "./editor";
import { Group } from "./group";
import { mask, overlayOf, stateOf } from "./mask";
import { number } from "./number";
import { one } from "./one";
import { several } from "./several";

/** As it is submitted. */
export interface Marked {
  points?: Triple[];
  mask?: Runs;
  answers: Answers;
}

/** One that readers differ about is in doubt until the adjudicator keeps or removes it. */
type Standing = "kept" | "doubted" | "removed";

export interface LesionDraft extends Omit<Marked, "mask"> {
  key: string;
  standing: Standing;
}

/** The kinds of question that a lesion can have. */
export const OF_LESIONS: Record<string, Kind> = { one, several, number };

export const shapeOf = ({ mark }: Question) => (mark === "diameter" ? "line" : mark) as Shape;

/** A mark's size in words, and its middle. */
export function tellMark({ points = [], mask: runs }: Marked, question: Question, series: Series) {
  if (runs) return mask.tell(runs, question, series)[0];
  const [from, to = from] = points;
  const sides = plus(series.grid.toFrame(to), series.grid.toFrame(from), -1).map(Math.abs);
  const box = sides.toReversed().filter((side) => side > 0.05);
  const lengths = question.mark === "box" ? box : to === from ? [] : [distance(from, to)];
  const text = lengths.length ? `${lengths.map((mm) => mm.toFixed(1)).join(" × ")} mm` : "";
  return { text, at: scaled(plus(from, to), 0.5) } satisfies Told;
}

export function drawMark(
  marked: Marked,
  question: Question,
  series: Series,
  look: Look,
): Drawing[] {
  if (marked.mask) return mask.draw?.(marked.mask, question, series, look) ?? [];
  return [{ ...look, series: series.id, shape: shapeOf(question), points: marked.points ?? [] }];
}

export function isOnImages({ grid }: Series, point: Triple): boolean {
  const sizes = [grid.slices, grid.rows, grid.columns];
  return grid.toIndex(point).every((at, axis) => at >= -0.5 && at <= sizes[axis] - 0.5);
}

export class Lesion extends Row {
  standing: Standing = "kept";
  /** Its place among those that are listed, from 1. */
  number = 0;
  readonly group: Group;
  private points?: Triple[];
  /** What the readers' marks come to, and those marks. */
  private consensus?: Marked;
  private marks: Marked[] = [];
  private borrowed = -1;
  private readonly keep = button("", () => this.stand("kept"), "Keep");
  private readonly remove = button("", () => this.stand("removed"), "Remove");

  constructor(
    owner: Row,
    desk: Desk,
    readonly key: string,
  ) {
    super(owner.question, desk);
    const { question } = this;
    this.owner = owner;
    this.element.classList.add("lesion");
    if (question.mark === "mask") this.painting = desk.paintings.of(this.series, question.id, key);
    const editors = question.questions.map((each) => {
      const asked = { ...each, series: question.series, questions: [] };
      const editor = new OF_LESIONS[each.editor].Editor(asked, desk);
      editor.element.classList.add("of-lesion");
      return Object.assign(editor, { owner, lesion: this });
    });
    this.group = new Group(editors);
    this.links.classList.add("choices");
    this.links.append(this.keep, this.remove);
  }

  get rows(): Row[] {
    return this.standing === "kept" ? [this, ...this.group.rows] : [this];
  }

  get draft(): LesionDraft {
    const { key, standing, points } = this;
    return { key, standing, points, answers: this.group.draft };
  }

  get answer(): Marked {
    const mark = this.painting ? { mask: this.painting.voxels.runs } : { points: this.points };
    return { ...mark, answers: this.group.answers };
  }

  get lack(): string | undefined {
    if (this.standing === "doubted") return `lesion ${this.number} kept or removed`;
    if (this.standing === "kept" && this.isUnseen) return `a look at lesion ${this.number}`;
    const isBare = this.standing === "kept" && this.painting?.isEmpty;
    return isBare ? `a mask for lesion ${this.number}` : undefined;
  }

  get drawings(): Drawing[] {
    if (this.standing !== "kept") return [];
    if (this.painting) return [overlayOf(this.painting, this.desk)];
    const { cursor, colour } = this.desk;
    const [mark] = drawMark(this.answer, this.question, this.series, { colour });
    const picked = () => cursor.goTo(this);
    const moved = (points: Triple[]) => {
      if (points.every((point) => isOnImages(this.series, point))) this.points = points;
      this.desk.changed();
    };
    return [{ ...mark, label: `${this.number}`, selected: this.isOpen, picked, moved } as Drawing];
  }

  get isOpen(): boolean {
    const { current } = this.desk.cursor;
    return current === this || current?.lesion === this;
  }

  load({ standing, points, answers }: LesionDraft) {
    Object.assign(this, { standing, points });
    this.group.load(answers);
  }

  take(marked: Marked) {
    this.isUnseen = false;
    this.takeMark(marked);
    this.group.take(marked.answers);
  }

  /** Shows who marked it and what they said. Each of `heard` has all of one reader's lesions. */
  hear(heard: Heard[], candidate: Api.Candidate) {
    const own = heard.map((each) => ({
      ...each,
      value: (each.value as Marked[])[candidate.marks[each.who]],
    }));
    const marking = own.filter(({ value }) => value);
    this.consensus = candidate.lesion as unknown as Marked;
    this.marks = marking.map(({ value }) => value);
    const offers = own.map((each) => {
      if (!each.value) return el("span", { className: "muted" }, ...said(each, "not marked"));
      const { text } = tellMark(each.value, this.question, this.series);
      return button("link", () => this.adopt(each.value), ...said(each, text || "marked"));
    });
    const score = `Score for being real: ${candidate.score.toFixed(2)}`;
    if (!Number.isNaN(candidate.score)) offers.push(el("span", { className: "muted" }, score));
    this.others.replaceChildren(...offers);
    // A question of its own that is in dispute starts empty, and so opens the lesion anyway.
    const asked = Object.values(candidate.figures).flatMap(({ reasons }) => reasons);
    this.isUnseen = candidate.reasons.some((reason) => !asked.includes(reason));
    this.element.classList.toggle("disputed", this.isUnseen);
    const answers = marking.map((each) => ({ ...each, value: each.value.answers }));
    this.group.hear(answers, this.consensus.answers, candidate.figures);
  }

  start(standing: Standing) {
    this.standing = standing;
    if (this.consensus) this.takeMark(this.consensus);
    this.group.start();
  }

  borrow(next: boolean) {
    if (next) this.borrowed = (this.borrowed + 1) % Math.max(this.marks.length, 1);
    const marked = next ? this.marks[this.borrowed] : this.consensus;
    if (marked) this.adopt(marked);
  }

  /** The cursor has come to it, or to one of its questions, from elsewhere. */
  open() {
    const { viewer, cursor } = this.desk;
    this.isUnseen = false;
    cursor.paint(this.standing === "kept" ? this.painting : undefined);
    const { at } = this.painting ? { at: this.painting.voxels.centre } : this.told;
    viewer.reveal(this.series.id, at);
  }

  press(key: string): boolean {
    if (key === "Enter") this.stand("kept");
    else if (key === "Delete" || key === "Backspace") this.stand("removed");
    else return false;
    return true;
  }

  update() {
    const { standing, painting } = this;
    const size = painting ? stateOf(painting) : this.told.text;
    const wanting = this.group.rows.some(({ lack }) => lack) && "wants answers";
    const parts = {
      kept: this.isOpen ? [size] : [size, this.group.text, wanting],
      doubted: ["Is it real?"],
      removed: ["removed"],
    }[standing];
    this.element.ariaLabel = `Lesion ${this.number}`;
    setText(this.title, this.element.ariaLabel);
    setText(this.status, parts.filter(Boolean).join(" · "));
    this.element.dataset.standing = standing;
    this.element.classList.toggle("lacking", this.lack !== undefined);
    this.keep.hidden = standing === "kept";
    this.remove.hidden = standing === "removed";
    const own = painting ? "Paint it, then press Enter." : "Drag its mark to move it.";
    const keys = standing === "kept" ? own : "Enter keeps it.";
    this.setHelp(standing === "removed" ? keys : `${keys} Delete removes it.`);
  }

  private get told(): Told {
    return tellMark({ points: this.points, answers: {} }, this.question, this.series);
  }

  private stand(standing: Standing) {
    const { cursor } = this.desk;
    this.standing = standing;
    cursor.paint(standing === "kept" ? this.painting : undefined);
    this.desk.changed();
    if (this.lack) complain("Paint the lesion first.");
    else cursor.advance();
  }

  private takeMark({ points, mask }: Marked) {
    this.points = points ?? undefined;
    if (mask) this.painting?.replace(mask);
  }

  private adopt(marked: Marked) {
    this.takeMark(marked);
    this.standing = "kept";
    this.open();
    this.desk.changed();
  }
}
