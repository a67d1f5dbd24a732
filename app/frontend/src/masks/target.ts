/** One finding of the case on screen, and the answers that are asked for about it. */

import type { Api } from "../api";
import type { Answers } from "../questions/editor";
import type { Form } from "../questions/form";
import type { Questionnaire } from "../questions/questionnaire";
import type { Series } from "../viewer/viewer";
import type { Fields } from "./outbox";
import type { Painting } from "./painting";

/** The same for two values that say the same. */
const gist = (value: unknown) =>
  JSON.stringify(value, (_, each) =>
    each?.constructor === Object ? Object.entries(each).sort() : each,
  );

export class Target {
  readonly url: string;
  readonly form: Form;
  readonly fields: Fields = {};
  submitted = false;
  /** The finding's plain mask. Its draft carries the other answers, even if it is not asked for. */
  private readonly carrier: Painting;

  constructor(
    readonly info: Api.TargetWork,
    private readonly questionnaire: Questionnaire,
    { series, scope, colour }: { series: Series; scope: string; colour: string },
    onChange: () => void,
  ) {
    const { assignment, finding, name, questions, draft, own } = info;
    this.url = `/api/v1/assignments/${assignment}`;
    const drafts = [{ ...draft, question: "mask", lesion: "" }, ...info.masks];
    this.form = questionnaire.ask({
      finding,
      name,
      questions,
      colour,
      home: { assignment, scope, replaces: own?.revision, drafts },
      onChange: () => {
        this.set({ not_seen: false });
        onChange();
      },
    });
    this.carrier = this.form.paintings.of(series, "mask");
    this.carrier.fields = this.fields;
    this.carrier.onTakeOver = (fields) => this.load(fields);
    const saved = this.carrier.outbox?.unsent.fields ?? (draft.fields as Fields | null);
    if (saved || !own) this.load(saved ?? {});
    else this.revert();
  }

  /** What is still needed before it can be submitted. */
  get lacking(): string[] {
    return this.fields.not_seen || this.submitted ? [] : this.form.lacking;
  }

  get answer() {
    const { not_seen = false, comment = "" } = this.fields;
    return { not_seen, comment, answers: not_seen ? {} : this.form.group.answers };
  }

  /** Whether it is being amended, and says just what it said. */
  get isUnchanged(): boolean {
    const { not_seen, comment, answers } = this.info.own ?? {};
    return gist(this.answer) === gist({ not_seen, comment, answers });
  }

  get revision(): number | undefined {
    return this.carrier.outbox?.revision;
  }

  set(fields: Fields) {
    Object.assign(this.fields, fields, { side: null, answers: this.form.group.draft });
    this.carrier.outbox?.add(this.fields);
    this.questionnaire.update(false);
  }

  /** Goes back to the answers that are being amended. */
  revert() {
    const { not_seen = false, comment = "", answers } = this.info.own ?? {};
    this.form.group.take(answers);
    Object.assign(this.fields, { not_seen, comment, answers: this.form.group.draft });
    this.carrier.outbox?.add(this.fields);
  }

  private load(fields: Fields) {
    Object.assign(this.fields, { side: null, not_seen: false, comment: "", answers: {} }, fields);
    // `side` is short for the answer to the question of that name.
    this.form.group.load({ side: fields.side ?? undefined, ...(fields.answers as Answers) });
  }
}
