/** Lesions: each a point, a diameter, a box or a mask, with questions of its own. */

import type { Api } from "../api";
import { complain } from "../reading/workbench";
import { distance } from "../viewer/grid";
import {
  button,
  type Desk,
  Editor,
  type Heard,
  type Kind,
  type Question,
  type Row,
  told,
  type Value,
} from "./editor";
import { under } from "./group";
import {
  drawMark,
  isOnImages,
  Lesion,
  type LesionDraft,
  type Marked,
  OF_LESIONS,
  shapeOf,
  tellMark,
} from "./lesion";

const MOST_LESIONS = 100;
/** An adjudicator's lesion is shown with the readers' marks of one that is this near. */
const SAME_MM = 5;

const counted = (count: number) => (count === 1 ? "1 lesion" : `${count || "no"} lesions`);
const keyOf = (candidate: number) => `matched-${candidate}`;

/** Its own value says "none" or "cannot tell", for when no lesion is kept. */
class LesionsEditor extends Editor<"none"> {
  private lesions: Lesion[] = [];
  /** In a dispute, each lesion that a reader or an earlier adjudicator marked. */
  private candidates: Api.Candidate[] = [];
  private readonly adder = button("", () => this.add());
  private readonly none = button("", () => this.chooseNone(), "There are none");

  constructor(question: Question, desk: Desk) {
    super(question, desk, lesions);
    this.controls.append(this.adder, this.none);
  }

  get rows(): Row[] {
    return [this, ...this.lesions.flatMap(({ rows }) => rows)];
  }

  get draft(): Value {
    return this.lesions.length ? this.lesions.map(({ draft }) => draft) : this.value;
  }

  get answer(): Value {
    if (this.kept.length || this.isNone) return this.kept.map(({ answer }) => answer);
    return this.value;
  }

  get text(): string {
    return this.kept.length || this.isNone ? counted(this.kept.length) : this.textOf(this.value);
  }

  get lack(): string | undefined {
    const isBegun = this.lesions.some(({ standing }) => standing !== "removed");
    const isSaid = isBegun || this.isNone || this.value === null;
    return isSaid ? undefined : `a mark for “${this.question.name}”`;
  }

  load(draft: Value) {
    const drafts: LesionDraft[] = Array.isArray(draft) ? draft : [];
    super.load(Array.isArray(draft) ? undefined : draft);
    this.lesions = drafts.map(({ key }) => this.make(key));
    for (const [at, lesion] of this.lesions.entries()) lesion.load(drafts[at]);
  }

  take(answer: Value) {
    const marks = (answer ?? []) as Marked[];
    if (!Array.isArray(answer)) return this.load(answer);
    this.load(marks.length ? [] : "none");
    const matched = this.match(marks);
    for (const [at, candidate] of matched.entries())
      this.list(candidate === undefined ? `${at}` : keyOf(candidate)).take(marks[at]);
    for (const at of this.candidates.keys())
      if (!matched.includes(at)) this.list(keyOf(at)).start("removed");
  }

  hear(heard: Heard[], best: Value, figures?: Api.Figures) {
    super.hear(heard, best, figures);
    this.others.replaceChildren();
    this.candidates = structuredClone(figures?.candidates ?? []);
    // The server matches only the readers' marks.
    for (const { who, value } of this.voters) {
      if (!this.candidates.some(({ marks }) => who in marks)) this.enlist(who, value as Marked[]);
    }
  }

  /** Every lesion that anyone marked is listed. One that somebody did not mark is in doubt. */
  start() {
    if (!this.candidates.length) return super.start();
    if (this.wasOverruled) return this.take(this.best);
    this.load([]);
    this.candidates.forEach(({ marks }, at) => {
      const isAgreed = this.voters.every(({ who }) => who in marks);
      this.list(keyOf(at)).start(isAgreed ? "kept" : "doubted");
    });
  }

  /** Lesions are not thrown away with one key: they are removed one by one first. */
  cannotTell() {
    if (this.kept.length) complain("Remove the lesions first, if you cannot tell where any is.");
    else super.cannotTell();
  }

  enter() {
    this.desk.cursor.paint(undefined);
    this.showSeries();
    if (this.lack && !this.lesions.length && this.question.mark !== "mask") this.add();
  }

  press(key: string): boolean {
    if (key === "Enter") this.add();
    else if (key === "-" && !this.none.hidden) this.chooseNone();
    else return false;
    return true;
  }

  update() {
    super.update();
    for (const [at, lesion] of this.lesions.entries()) lesion.number = at + 1;
    this.adder.textContent = this.kept.length ? "Mark another" : "Mark one";
    this.none.hidden = this.kept.length > 0;
    this.none.ariaPressed = `${this.isNone}`;
    this.status.textContent = this.kept.length ? this.text : "";
  }

  protected get keys(): string {
    return this.kept.length ? "Enter marks another." : "Enter marks one. Minus says none.";
  }

  protected textOf(value: Value): string {
    return Array.isArray(value) ? counted(value.length) : super.textOf(value);
  }

  private get kept(): Lesion[] {
    return this.lesions.filter(({ standing }) => standing === "kept");
  }

  /** Removing all that the readers marked says so too. */
  private get isNone(): boolean {
    const isCleared = this.lesions.every(({ standing }) => standing === "removed");
    const wasOffered = this.lesions.length > 0 && this.candidates.length > 0;
    return isCleared && (this.value === "none" || wasOffered);
  }

  /** What is sent back for a second look may be an adjudicator's answer, and not the readers'. */
  private get wasOverruled(): boolean {
    const real = this.candidates.filter(({ is_real }) => is_real).map(({ lesion }) => lesion);
    return this.best !== undefined && JSON.stringify(this.best) !== JSON.stringify(real);
  }

  private get voters(): Heard[] {
    return this.heard.filter(({ value }) => value !== null);
  }

  private middleOf(marked: unknown) {
    return tellMark(marked as Marked, this.question, this.series).at ?? this.series.grid.centre;
  }

  /** For each of one person's marks, the place of its candidate, if it has one. */
  private match(marks: Marked[]): (number | undefined)[] {
    const left = new Map(this.candidates.map(({ lesion }, at) => [at, this.middleOf(lesion)]));
    return marks.map((marked) => {
      const middle = this.middleOf(marked);
      const apart = [...left].map(([at, other]) => ({ at, mm: distance(middle, other) }));
      const [nearest] = apart.filter(({ mm }) => mm <= SAME_MM).sort((a, b) => a.mm - b.mm);
      left.delete(nearest?.at);
      return nearest?.at;
    });
  }

  private enlist(who: string, marks: Marked[]) {
    for (const [at, candidate] of this.match(marks).entries()) {
      if (candidate !== undefined) this.candidates[candidate].marks[who] = at;
      else
        this.candidates.push({
          lesion: marks[at] as unknown as Api.Candidate["lesion"],
          centre: [...this.middleOf(marks[at])],
          score: Number.NaN,
          is_real: false,
          marks: { [who]: at },
          reasons: [],
          figures: {},
        });
    }
  }

  private make(key: string): Lesion {
    const lesion = new Lesion(this, this.desk, key);
    const candidate = this.candidates.find((_, at) => keyOf(at) === key);
    if (candidate) lesion.hear(this.voters, candidate);
    return lesion;
  }

  private list(key: string): Lesion {
    const lesion = this.make(key);
    this.lesions.push(lesion);
    return lesion;
  }

  private chooseNone() {
    this.set([]);
    this.desk.cursor.advance();
  }

  private async add() {
    const { question, series, desk } = this;
    if (this.kept.length >= MOST_LESIONS) return complain(`The most is ${counted(MOST_LESIONS)}.`);
    this.showSeries();
    const isPainted = question.mark === "mask";
    const figure = isPainted
      ? undefined
      : await desk.viewer.place(shapeOf(question), question.name);
    if (!isPainted && !figure) return;
    const isHere = desk.viewer.series(figure?.series ?? series.id) === series;
    if (!isHere || figure?.points.some((point) => !isOnImages(series, point))) {
      return complain(`Mark it on the images of “${series.label}”.`);
    }
    // One that was removed can be put back until the next is marked.
    const isListed = ({ standing, key }: Lesion) =>
      standing !== "removed" || key.startsWith("matched");
    this.lesions = this.lesions.filter(isListed);
    const lesion = this.list(`new-${Date.now().toString(36)}-${this.lesions.length}`);
    lesion.take({ points: figure?.points, answers: {} });
    this.value = undefined;
    desk.changed();
    desk.cursor.goTo(isPainted ? lesion : (lesion.rows[1] ?? this), { staying: true });
  }
}

export const lesions: Kind<Marked[]> = {
  Editor: LesionsEditor,
  tell(marks, question, series) {
    if (!marks.length) return [{ text: counted(0) }];
    return marks.map((marked, number) => {
      const mark = tellMark(marked, question, series);
      const answers = question.questions.flatMap((each) => {
        const asked = { ...each, questions: [] };
        const parts = told(OF_LESIONS[each.editor], under(marked.answers, each.id), asked, series);
        return parts.map(({ text }) => `${each.name}: ${text}`);
      });
      const text = [`Lesion ${number + 1}`, mark.text, ...answers].filter(Boolean).join(" · ");
      return { text, at: mark.at };
    });
  },
  draw: (marks, question, series, look) =>
    marks.flatMap((marked) => drawMark(marked, question, series, look)),
};
