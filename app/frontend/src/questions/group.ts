/** The editors of a finding's questions, or of a lesion's. */

import type { Api } from "../api";
import type { Answers, Editor, Heard, Row } from "./editor";

const given = (entries: [string, unknown][]): Answers =>
  Object.fromEntries(entries.filter(([, value]) => value !== undefined));

/** An id may be any word, such as "constructor". */
export const under = <T>(record: Record<string, T> | null | undefined, id: string) =>
  record && Object.hasOwn(record, id) ? record[id] : undefined;

export class Group {
  constructor(readonly editors: Editor[]) {}

  /** Those that are asked, given the answers so far. The others keep theirs, and send none. */
  get applying(): Editor[] {
    const asked = new Map<string, Editor>();
    for (const editor of this.editors) {
      const { id, depends_on, if_answer } = editor.question;
      const answer = depends_on ? [asked.get(depends_on)?.answer].flat() : [];
      if (!depends_on || if_answer.some((value) => answer.includes(value))) asked.set(id, editor);
    }
    return [...asked.values()];
  }

  get rows(): Row[] {
    return this.applying.flatMap(({ rows }) => rows);
  }

  get draft(): Answers {
    return given(this.editors.map(({ question, draft }) => [question.id, draft]));
  }

  get answers(): Answers {
    return given(this.applying.map(({ question, answer }) => [question.id, answer]));
  }

  get text(): string {
    const texts = this.applying.map(({ text }) => text);
    return texts.filter(Boolean).join(" · ");
  }

  load(draft?: Answers | null) {
    for (const editor of this.editors) editor.load(under(draft, editor.question.id));
  }

  take(answers?: Answers | null) {
    for (const editor of this.editors) editor.take(under(answers, editor.question.id));
  }

  /** Each of `heard` has all of one reader's answers as its value. */
  hear(heard: Heard[], best: Answers, figures: Record<string, Api.Figures>) {
    for (const editor of this.editors) {
      const { id } = editor.question;
      const own = heard.map((each) => ({ ...each, value: under(each.value as Answers, id) }));
      const answered = own.filter(({ value }) => value !== undefined);
      editor.hear(answered, under(best, id), under(figures, id));
    }
  }

  start() {
    for (const editor of this.editors) editor.start();
  }
}
