/** One read as it is being made: its answer, its time and its draft. */

import type { Api } from "../api";
import type { Answers } from "../questions/editor";
import { TickedQuestions } from "../questions/ticked";
import { byId, setText } from "../viewer/dom";
import type { Viewer } from "../viewer/viewer";
import { ActiveClock } from "./clock";
import { DraftSaver } from "./drafts";
import { type Finding, nameOf } from "./findings";
import type { WithDraft } from "./queue";
import { FindingsTree } from "./tree";

export type Draft = Pick<
  Api.Draft,
  "findings" | "none" | "comment" | "seconds" | "viewed" | "replaces"
> & { answers?: Record<string, Answers> };

/** `read` is there when it is being amended. */
export type ReadingTask = WithDraft<Api.Work, Draft> &
  Partial<Pick<Api.TrainingWork & Api.LastRead, "progress" | "read">>;

// Reading without ticking is work too: saving it records the time, and keeps the lease.
const HEARTBEAT_MS = 10_000;
const SHARE_MS = 700;

/** What a read says, in a line. */
export const summary = (findings: Finding[], { findings: ticked = [], none, comment }: Draft) =>
  [...ticked.map((id) => nameOf(findings, id)), none && "No findings", comment && `“${comment}”`]
    .filter(Boolean)
    .join("; ") || "nothing ticked";

export class Sheet {
  readonly comment = byId<HTMLTextAreaElement>("comment");
  readonly tree: FindingsTree;
  readonly questions: TickedQuestions;
  readonly drafts = new DraftSaver(byId("saved"));
  private readonly clock = new ActiveClock();
  private task?: ReadingTask;
  private savedSeconds = 0;

  constructor(
    private readonly viewer: Viewer,
    onChange: () => void,
  ) {
    const changed = () => {
      this.save(false);
      onChange();
    };
    const ticked = () => {
      this.questions.follow();
      changed();
    };
    this.tree = new FindingsTree(byId("findings"), { offerNone: true, onChange: ticked });
    this.questions = new TickedQuestions(this.tree, viewer, changed);
    this.comment.addEventListener("input", changed);
    const pulse = () => this.clock.seconds > this.savedSeconds && this.save(true);
    setInterval(pulse, HEARTBEAT_MS);
    // On coming back, saving also fetches any work that was done elsewhere meanwhile.
    document.addEventListener("visibilitychange", () => this.save(true));
    // Not with each slice: the browser would redraw everything between the image and this text.
    let due = false;
    viewer.addEventListener("view", () => {
      if (due) return;
      due = true;
      setTimeout(() => {
        due = false;
        this.showShare();
      }, SHARE_MS);
    });
  }

  /** `asked` is there if the tree asks any question with the read. */
  open(task: ReadingTask, findings: Finding[], asked?: Api.ReadQuestions, stored = task.draft) {
    const { read, assignment } = task;
    const url = read && `/api/v1/assignments/${assignment}/amendment`;
    const saved = this.drafts.open<Draft>(assignment, stored, {
      scope: task.case.id,
      url,
      summary: (draft) => summary(findings, draft),
      onReplaced: (draft) => this.task === task && this.open(task, findings, asked, draft),
    });
    const submitted = read && {
      ...read,
      none: !read.findings.length,
      seconds: read.active_seconds ?? 0,
    };
    const draft: Draft = (saved?.replaces === read?.revision ? saved : submitted) ?? {};
    this.task = task;
    this.tree.load(findings, task.findings, draft.findings, draft.none);
    this.questions.load(findings, {
      questions: asked?.findings ?? {},
      answers: asked?.own,
      draft: draft.answers,
      home: {
        assignment,
        scope: task.case.id,
        replaces: read?.revision,
        drafts: asked?.masks ?? [],
      },
    });
    this.comment.value = draft.comment ?? "";
    for (const slice of draft.viewed ?? []) this.viewer.viewed.add(slice);
    this.savedSeconds = draft.seconds ?? 0;
    this.clock.start(this.savedSeconds);
    this.showShare();
  }

  private showShare() {
    setText(byId("viewed"), `${Math.floor(100 * this.share)}% of slices viewed`);
  }

  /** Says why it cannot be submitted yet, if it cannot, and goes to a question that is the cause. */
  object(): string | undefined {
    const { query, ticked, none } = this.tree;
    if (query) return `“${query}” is typed but not ticked. Press Enter to tick it, or Escape.`;
    if (!ticked.length && !none) return "Tick what you found, or press Alt+0 for no findings.";
    return this.share
      ? this.questions.object()
      : "The images have not been shown yet. Wait for them.";
  }

  get answer() {
    return {
      case: this.task?.case.id,
      findings: this.tree.ticked,
      comment: this.comment.value.trim(),
      replaces: this.task?.read?.revision,
      active_seconds: this.clock.seconds,
      share_viewed: this.share,
    };
  }

  get draft(): Draft {
    const { findings, replaces, active_seconds: seconds } = this.answer;
    const viewed = [...this.viewer.viewed];
    return {
      findings,
      none: this.tree.none,
      comment: this.comment.value,
      seconds,
      viewed,
      replaces,
      answers: this.questions.draft,
    };
  }

  /** Saves the latest, before the page turns to another case for a while. */
  async putAside(): Promise<boolean> {
    this.save(true);
    return this.drafts.flush();
  }

  /** Drops the changes of an amendment. */
  async discard() {
    this.task = undefined;
    this.drafts.change({});
    await this.drafts.flush();
  }

  /** Stops saving. A draft that is `done` with is dropped from this browser too. */
  close(done: boolean) {
    if (done) this.drafts.close();
    this.questions.close(done);
    this.clock.stop();
    this.task = undefined;
  }

  private get share(): number {
    return Math.min(Math.max(this.viewer.viewedShare, this.task?.read?.share_viewed ?? 0), 1);
  }

  save(quiet: boolean) {
    if (!this.task) return;
    this.savedSeconds = this.clock.seconds;
    this.drafts.change(this.draft, { quiet });
  }
}
