/** The reading page: live, practice and assessment cases, one after another. */

import "../styles/reading.css";
import { type Api, api } from "../api";
import { byId, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import { Viewer } from "../viewer/viewer";
import { showFeedback } from "./feedback";
import { type Finding, fetchFindings } from "./findings";
import { giveUp } from "./giving-up";
import { demographics, showHistory } from "./history";
import { doubtLease, keepMine, tellUncounted } from "./notices";
import { TaskQueue } from "./queue";
import { secondLook } from "./second-look";
import { type ReadingTask, Sheet, summary } from "./sheet";
import { describeTrouble, passing, patience, remedyFor, statusOf } from "./trouble";
import { bindAction, complain } from "./workbench";

type Phase = "waiting" | "reading" | "sending" | "feedback" | "empty";

// A reload during an amendment comes back to it.
const AMENDING = "#amend";

export class ReadingPage {
  private readonly root = byId("reading");
  private readonly viewer = new Viewer(byId("images"));
  private readonly sheet = new Sheet(this.viewer, complain);
  private readonly queue = new TaskQueue<ReadingTask>({
    nextUrl: this.root.dataset.nextUrl ?? "",
    viewer: this.viewer,
    onTask: (task) => this.begin(task),
    onEmpty: (message) => this.rest(message),
    onOvertaken: (task) => this.offerToAmend(task),
  });
  private phase: Phase = "waiting";
  private findings: Finding[] = [];
  private goOn = () => {};

  constructor() {
    this.bind("submit", "Ctrl+Enter", "Submit", () => this.submit());
    this.bind("skip", "Alt+s", "Skip, with a reason", () => this.giveUp("skip"));
    this.bind("flag", "Alt+g", "Flag as unreadable or showing identity", () => this.giveUp("flag"));
    this.bind("amend", "Alt+a", "Amend your last read, or stop amending", () =>
      this.toggleAmending(),
    );
    keys.add(
      { key: "Alt+c", label: "Comment", group: "Read", run: () => this.sheet.comment.focus() },
      { key: "Enter", run: ({ repeat }) => this.phase === "feedback" && !repeat && this.goOn() },
    );
    byId("look-again").onclick = () => this.queue.start();
    byId("amend-when-empty").onclick = () => this.amend();
  }

  async start() {
    if (location.hash === AMENDING && this.root.dataset.lastUrl) await this.amend();
    if (!this.queue.task) await this.queue.start();
  }

  private bind(id: string, key: string, label: string, run: () => void) {
    if (!byId(id).hidden) bindAction(id, { key, label, group: "Read" }, run);
  }

  private enter(phase: Phase) {
    this.phase = this.root.dataset.phase = phase;
    this.root.hidden = phase === "empty";
    byId("reading-empty").hidden = phase !== "empty";
    Object.assign(byId("answer"), { inert: phase !== "reading", hidden: phase === "feedback" });
    byId("feedback").hidden = phase !== "feedback";
    const usual = this.queue.task?.read ? "Submit amendment" : "Submit";
    const label = { sending: "Submitting…", feedback: "Next case" }[phase as string] ?? usual;
    setText(byId("submit").firstElementChild as HTMLElement, label);
  }

  private async begin(task: ReadingTask) {
    this.sheet.close(false);
    this.enter("waiting");
    complain();
    this.root.dataset.case = `${task.case.id}`;
    setText(byId("patient"), demographics(task.case));
    setText(byId("case-name"), [task.progress, task.case.id].filter(Boolean).join(" · "));
    setText(byId("amend"), task.read ? "Stop amending" : "Amend last read");
    byId("amending").hidden = !task.read;
    byId("skip").toggleAttribute("disabled", Boolean(task.read));
    history.replaceState(null, "", task.read ? AMENDING : location.pathname + location.search);
    showHistory(byId("history"), task.case);
    let asked: Api.ReadQuestions | undefined;
    try {
      const findings = await fetchFindings(
        this.root.dataset.ontologyUrl ?? "",
        task.ontology_version,
      );
      if (findings.some(({ questions }) => questions.some(({ when }) => when === "read"))) {
        asked = await api(
          "GET",
          `/api/v1/assignments/${task.assignment}/questions`,
          undefined,
          patience(),
        );
      }
      if (this.queue.task !== task) return;
      this.findings = findings;
    } catch (error) {
      if (this.queue.task !== task) return;
      complain("The findings could not be fetched. ", ...describeTrouble(error));
      if (passing(error)) setTimeout(() => this.queue.task === task && this.begin(task), 2000);
      return;
    }
    this.sheet.open(task, this.findings, asked);
    this.enter("reading");
  }

  private rest(message?: string) {
    this.sheet.close(false);
    this.enter("empty");
    history.replaceState(null, "", location.pathname + location.search);
    setText(byId("empty-reason"), message ?? "No case is waiting for you. Your work is saved.");
    byId("done").focus();
  }

  /** Sends what ends this case, and moves on. Nothing can be changed meanwhile. */
  private async finish(send: () => Promise<unknown>) {
    this.enter("sending");
    try {
      await this.queue.finish(async () => {
        await send();
        this.sheet.close(true);
        this.enter("waiting");
      });
    } catch (error) {
      this.enter("reading");
      throw error;
    }
  }

  private async submit() {
    const { task } = this.queue;
    if (this.queue.justTurned) return;
    if (this.phase === "feedback") return this.goOn();
    if (this.phase !== "reading" || !task) return;
    const objection = this.sheet.object();
    const answer = { ...this.sheet.answer, answers: this.sheet.questions.answers };
    if (objection) return complain(objection);
    complain();
    const isSure =
      (await this.queue.speaking.mayLeave(answer.comment)) &&
      (await secondLook(task, answer.share_viewed));
    if (!isSure || this.phase !== "reading" || this.queue.task !== task) return;
    try {
      await this.finish(async () => {
        const url = `/api/v1/assignments/${task.assignment}/read`;
        await this.sheet.questions.saved();
        const { counted, feedback } = await this.sheet.drafts.submit((seen) =>
          api<Api.StoredRead>("PUT", url, { ...answer, ...seen }, patience()),
        );
        if (!counted) await tellUncounted(`${task.case.id}`);
        if (feedback) await this.teach(feedback);
      });
    } catch (error) {
      if (statusOf(error) === 409 && task.read && (await this.offerToAmend(task))) return;
      complain("Not submitted. ", ...describeTrouble(error), remedyFor(error));
      if (!passing(error)) doubtLease(task.assignment);
    }
  }

  private teach(feedback: Api.Feedback): Promise<void> {
    this.sheet.close(true);
    showFeedback(byId("feedback"), feedback, this.findings, this.viewer);
    this.enter("feedback");
    this.queue.noteTurn();
    return new Promise((resolve) => {
      this.goOn = resolve;
    });
  }

  private async giveUp(way: "skip" | "flag") {
    const { task } = this.queue;
    if (this.phase !== "reading" || !task || (way === "skip" && task.read)) return;
    if (!(await this.queue.speaking.mayLeave(this.sheet.comment.value))) return;
    giveUp(way, task, (send) => {
      // The study that is flagged may be the next case, or be shown beside it.
      if (way === "flag") this.queue.distrustUpcoming();
      return this.finish(send);
    });
  }

  private lastRead() {
    return api<ReadingTask>("GET", this.root.dataset.lastUrl ?? "", undefined, patience());
  }

  private async amend() {
    const { phase } = this;
    if (phase === "reading") this.enter("waiting");
    try {
      const [last] = await Promise.all([this.lastRead(), this.sheet.putAside()]);
      this.queue.interrupt(last);
    } catch (error) {
      this.enter(phase);
      if (phase === "empty") byId("empty-reason").replaceChildren(...describeTrouble(error));
      else complain(...describeTrouble(error));
    }
  }

  private async toggleAmending() {
    if (this.phase !== "reading" && this.phase !== "empty") return;
    if (this.queue.task?.read) await this.finish(() => this.sheet.discard());
    else await this.amend();
  }

  /** Another answer got through, from another window or with its reply lost. */
  private async offerToAmend(task: ReadingTask): Promise<boolean> {
    const last = this.root.dataset.lastUrl ? await this.lastRead().catch(() => null) : null;
    const { read } = last?.assignment === task.assignment ? last : { read: undefined };
    if (!last || !read || read.revision === task.read?.revision) return false;
    const draft = { ...this.sheet.draft, replaces: read.revision };
    const [theirs, mine] = [{ ...read, none: !read.findings.length }, draft].map((each) =>
      summary(this.findings, each),
    );
    // A summary leaves out the answers to questions, so those may differ unseen.
    const differs = (theirs !== mine || draft.answers) && (draft.none || draft.findings?.length);
    if (differs && (await keepMine(`${theirs} (submitted)`, mine))) {
      this.sheet.close(true);
      this.queue.interrupt({ ...last, draft });
    } else if (differs || task.read) await this.finish(async () => {});
    else return false;
    return true;
  }
}
