/** A finding whose readers' answers differ: theirs on the images, and the adjudicator's to give. */

import type { Api } from "../api";
import { colourOf } from "../questions/drawings";
import { type Answers, button } from "../questions/editor";
import type { Form } from "../questions/form";
import { Questionnaire } from "../questions/questionnaire";
import { heardFrom, type Voice, Voices } from "../questions/voices";
import { byId, el, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Viewer } from "../viewer/viewer";
import type { Draft, Mark, Sheet } from "./sheet";

/** What can be said in place of answers, and its key. */
const INSTEAD: [Mark, string, string][] = [
  ["absent", "It is absent", "A"],
  ["indeterminate", "Indeterminate", "⇧I"],
  ["second-opinion", "Second opinion", "S"],
];

export const voicesOf = (readers: Api.ReaderAnswers[]): Voice[] =>
  readers.map(({ reader, answers, not_seen, comment }) => ({
    who: reader,
    answers,
    remark: [not_seen && "not seen", comment && `“${comment}”`].filter(Boolean).join(", "),
  }));

export class Dispute {
  /** The form of the dispute on screen, if there is one. */
  form?: Form;
  /** What is said of the finding itself, which then has no answers. */
  private mark?: Mark;
  private readonly voices: Voices;
  private readonly questionnaire: Questionnaire;
  private readonly buttons = INSTEAD.map(([mark, label, key]) =>
    button("", () => this.say(this.mark === mark ? undefined : mark), label, el("kbd", {}, key)),
  );

  constructor(
    viewer: Viewer,
    private readonly onChange: () => void,
  ) {
    this.voices = new Voices(viewer, "dispute");
    this.questionnaire = new Questionnaire(byId("questions"), viewer);
    byId("instead").append(...this.buttons);
    const when = () => this.questionnaire.isListening && !byId("answer").inert;
    const borrow = (next: boolean) => () => this.questionnaire.current?.borrow(next);
    keys.add(
      { key: "f", label: "Take the consensus", group: "Questions", when, run: borrow(false) },
      { key: "t", label: "Take the next reader's", group: "Questions", when, run: borrow(true) },
    );
  }

  get draft(): Pick<Draft, "marks" | "answers"> {
    const { form, mark } = this;
    const finding = form?.asking.finding ?? "";
    return { marks: mark ? { [finding]: mark } : {}, answers: form?.group.draft };
  }

  get decision() {
    const { marks } = this.draft;
    if (this.mark === "second-opinion") return { verdicts: {}, second_opinion: Object.keys(marks) };
    const answers = this.mark ? undefined : this.form?.group.answers;
    return { verdicts: marks, second_opinion: [], answers };
  }

  open({ assignment, case: shown, own }: Sheet, dispute: Api.Dispute, draft: Draft | null) {
    const { finding, name, questions, masks } = dispute;
    this.close(false);
    const form = this.questionnaire.ask({
      finding,
      name,
      questions,
      colour: colourOf(0),
      home: { assignment, scope: shown.id, replaces: own?.revision, drafts: masks },
      onChange: this.onChange,
    });
    this.form = form;
    const earlier = dispute.opinions.map(({ adjudicator, answers }) => ({
      who: `Adj. ${adjudicator}`,
      answers: answers ?? {},
    }));
    const voices = [...voicesOf(dispute.readers), ...earlier];
    form.group.hear(heardFrom(voices), dispute.consensus, dispute.figures);
    if (draft?.answers) form.group.load(draft.answers as Answers);
    else if (dispute.own) form.group.take(dispute.own);
    else form.group.start();
    setText(byId("disputed"), name);
    setText(byId("reasons"), dispute.reasons.map(({ text }) => `${text}.`).join(" "));
    byId("legend").replaceChildren(this.voices.draw(questions, voices));
    const said = own?.second_opinion.includes(finding) ? "second-opinion" : own?.verdicts[finding];
    this.show(draft ? draft.marks?.[finding] : said);
  }

  close(done: boolean) {
    this.form?.paintings.close(done);
    this.form = undefined;
    this.questionnaire.show([]);
    this.voices.clear();
  }

  /** "Present" goes back to the answers, as does taking the mark back. */
  say(mark: Mark | undefined) {
    this.show(mark);
    this.onChange();
  }

  object(): string | undefined {
    return this.questionnaire.object();
  }

  private show(mark: Mark | undefined) {
    const { form, questionnaire } = this;
    this.mark = mark === "present" ? undefined : mark;
    for (const [at, each] of this.buttons.entries())
      each.ariaPressed = `${INSTEAD[at][0] === mark}`;
    questionnaire.show(form && !this.mark ? [form] : []);
    if (form && !this.mark) questionnaire.begin(form);
  }
}
