/** The questions about each finding that is ticked in a tree: in a read, or in an answer key. */

import type { Api } from "../api";
import type { MaskHome } from "../masks/painting";
import { type Finding, nameOf } from "../reading/findings";
import type { FindingsTree } from "../reading/tree";
import type { Viewer } from "../viewer/viewer";
import { colourOf } from "./drawings";
import { type Answers, Editor, type Question, type Row } from "./editor";
import type { Form } from "./form";
import { under } from "./group";
import { Questionnaire } from "./questionnaire";

type ByFinding<T> = Record<string, T>;

export interface Start {
  questions: ByFinding<Question[]>;
  /** The answers that were submitted. A draft goes before them. */
  answers?: ByFinding<Answers>;
  draft?: ByFinding<Answers>;
  /** Where masks are saved as they are painted. With none, they are only on this page. */
  home?: Omit<MaskHome, "drafts"> & { drafts: Api.DraftMask[] };
}

export class TickedQuestions {
  private made?: Questionnaire;
  private findings: Finding[] = [];
  private start: Start = { questions: {} };
  /** A finding that is unticked keeps its form, in case it is ticked again. */
  private forms = new Map<string, Form>();
  private shown: Form[] = [];

  constructor(
    private readonly tree: FindingsTree,
    private readonly viewer: Viewer,
    private readonly onChange: () => void,
  ) {}

  /** Undefined while nothing is asked, so that a plain read's draft stays plain. */
  get draft(): ByFinding<Answers> | undefined {
    const own = [...this.forms].map(([id, { group }]) => [id, group.draft]);
    return own.length ? { ...this.start.draft, ...Object.fromEntries(own) } : this.start.draft;
  }

  get answers(): ByFinding<Answers> {
    return Object.fromEntries(
      this.shown.map(({ asking, group }) => [asking.finding, group.answers]),
    );
  }

  /** Call once the viewer has the case, and the tree its ticks. */
  load(findings: Finding[], start: Start) {
    this.close(false);
    Object.assign(this, { findings, start });
    this.show();
  }

  /** Call when the ticks have changed. The keyboard goes to a new finding's first question. */
  follow() {
    const before = this.shown;
    this.show();
    const fresh = this.shown.find((form) => !before.includes(form));
    if (fresh) this.made?.begin(fresh);
  }

  /** Says why they cannot be submitted yet, if so. A `partial` set may leave questions untouched. */
  object({ partial = false } = {}): string | undefined {
    const isBegun = (row: Row) => row.owner !== undefined || (row as Editor).draft !== undefined;
    return this.made?.object((row) => !partial || !(row instanceof Editor) || isBegun(row));
  }

  /** Throws unless the server has the drafts of all masks. */
  async saved() {
    await Promise.all(this.shown.map(({ paintings }) => paintings.saved()));
  }

  /** Takes them off the page. Masks that are `done` with are dropped from this browser too. */
  close(done: boolean) {
    for (const { paintings } of this.forms.values()) paintings.close(done);
    Object.assign(this, { forms: new Map(), shown: [], start: { questions: {} } });
    this.made?.show([]);
  }

  /** Made when it is first needed, so that a page with no questions has none of its keys. */
  private get questionnaire(): Questionnaire {
    this.made ??= new Questionnaire(this.tree.beneathTicks, this.viewer, { amongTicks: true });
    return this.made;
  }

  private show() {
    const { questions } = this.start;
    if (!Object.keys(questions).length) return;
    const withAbove = (id?: string | null): string[] =>
      id ? [...withAbove(this.findings.find((each) => each.id === id)?.parent), id] : [];
    const present = [...new Set(this.tree.ticked.flatMap(withAbove))];
    this.shown = present.filter((id) => under(questions, id)?.length).map((id) => this.formOf(id));
    this.questionnaire.show(this.shown);
  }

  private formOf(finding: string): Form {
    const known = this.forms.get(finding);
    if (known) return known;
    const { questions, answers, draft, home } = this.start;
    const form = this.questionnaire.ask({
      finding,
      name: nameOf(this.findings, finding),
      questions: questions[finding],
      colour: colourOf(this.forms.size),
      home: home && { ...home, finding, drafts: home.drafts.filter((d) => d.finding === finding) },
      onChange: this.onChange,
    });
    this.forms.set(finding, form);
    const [drafted, submitted] = [under(draft, finding), under(answers, finding)];
    if (drafted) form.group.load(drafted);
    else if (submitted) form.group.take(submitted);
    return form;
  }
}
