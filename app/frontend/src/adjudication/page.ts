/** The adjudicator's screen: one queue's cases, one after another. */

import "../styles/reading.css";
import "../styles/adjudication.css";
import { type Api, api } from "../api";
import { confirmingSide, LookingAgain } from "../questions/side-query";
import { fetchFindings } from "../reading/findings";
import { demographics, showHistory } from "../reading/history";
import { doubtLease } from "../reading/notices";
import { TaskQueue } from "../reading/queue";
import { describeTrouble, passing, patience } from "../reading/trouble";
import { bindAction, complain } from "../reading/workbench";
import { byId, setText } from "../viewer/dom";
import { Viewer } from "../viewer/viewer";
import { DecisionForm } from "./form";
import { brief, type Sheet } from "./sheet";

type Phase = "waiting" | "blind" | "deciding" | "sending" | "empty";

const LATE = "Your last answer is kept but does not count: that case was no longer yours.";

const call = <T>(method: string, assignment: number, path: string, body?: unknown) =>
  api<T>(method, `/api/v1/assignments/${assignment}/${path}`, body, patience());

export class AdjudicationPage {
  private readonly root = byId("adjudication");
  private readonly viewer = new Viewer(byId("images"));
  private readonly form = new DecisionForm(this.viewer, complain);
  private readonly queue = new TaskQueue<Sheet>({
    nextUrl: this.root.dataset.nextUrl ?? "",
    viewer: this.viewer,
    onTask: (sheet) => this.begin(sheet),
    onEmpty: (message) => this.rest(message),
  });
  private phase: Phase = "waiting";
  /** The assignment last decided on this page. */
  private last?: number;
  /** Something to say about the last case, once the next is on screen. */
  private news = "";

  constructor() {
    this.bind("submit", "Ctrl+Enter", "Record", () => this.submit());
    this.bind("defer", "Alt+d", "Defer this case", () => this.defer());
    this.bind("revise", "Alt+a", "Revise your last decision, or stop", () => this.toggleRevising());
    byId("look-again").onclick = () => this.queue.start();
  }

  async start() {
    const wanted = Number(new URLSearchParams(location.search).get("assignment"));
    await (wanted ? this.fetch(wanted) : this.queue.start());
  }

  private get isWorking(): boolean {
    return this.phase === "blind" || this.phase === "deciding";
  }

  private bind(id: string, key: string, label: string, run: () => void) {
    bindAction(id, { key, label, group: "Adjudicate" }, run);
  }

  private enter(phase: Phase) {
    this.phase = this.root.dataset.phase = phase;
    this.root.hidden = phase === "empty";
    byId("adjudication-empty").hidden = phase !== "empty";
    byId("answer").inert = !this.isWorking;
    const usual = this.queue.task?.own ? "Record the revision" : "Record";
    const label = { sending: "Sending…", blind: "Show the votes" }[phase as string] ?? usual;
    setText(byId("submit").firstElementChild as HTMLElement, label);
  }

  private async begin(sheet: Sheet) {
    this.enter("waiting");
    complain(this.news);
    this.news = "";
    this.root.dataset.case = `${sheet.case.id}`;
    setText(byId("patient"), demographics(sheet.case));
    setText(byId("case-name"), `${sheet.case.id}`);
    setText(byId("brief"), "");
    setText(byId("revise"), sheet.own ? "Stop revising" : "Revise last");
    byId("revise").hidden = !sheet.own && !this.last;
    byId("defer").hidden = Boolean(sheet.own);
    showHistory(byId("history"), sheet.case);
    try {
      const { ontologyUrl = "" } = this.root.dataset;
      // A case that was fetched ahead came without its votes.
      if (!sheet.reason)
        Object.assign(sheet, await call<Sheet>("GET", sheet.assignment, "adjudication"));
      const findings = await fetchFindings(ontologyUrl, sheet.ontology_version);
      if (this.queue.task !== sheet) return;
      setText(byId("brief"), brief(sheet));
      this.enter(sheet.blind ? "blind" : "deciding");
      this.form.open(sheet, findings);
    } catch (error) {
      if (this.queue.task !== sheet) return;
      complain("The case could not be fetched. ", ...describeTrouble(error));
      if (passing(error)) setTimeout(() => this.queue.task === sheet && this.begin(sheet), 2000);
    }
  }

  private rest(message?: string) {
    this.enter("empty");
    const reason = message ?? "Nothing in this queue is waiting for you.";
    setText(byId("empty-reason"), `${this.news}\n${reason}`.trim());
    this.news = "";
    byId("done").focus();
  }

  /** Runs a step, during which nothing can be changed. If it fails, the case stays as it was. */
  private async attempt(failure: string, step: () => Promise<unknown>) {
    const { phase } = this;
    complain();
    this.enter("sending");
    try {
      await step();
    } catch (error) {
      const trouble = describeTrouble(error);
      if (!this.queue.task) {
        this.rest();
        return byId("empty-reason").replaceChildren(failure, ...trouble);
      }
      this.enter(phase);
      if (error instanceof LookingAgain) return;
      complain(failure, ...trouble);
      if (!passing(error)) doubtLease(this.queue.task.assignment);
    }
  }

  private finish(failure: string, send: () => Promise<unknown>) {
    return this.attempt(failure, () =>
      this.queue.finish(async () => {
        await send();
        this.form.close();
        history.replaceState(null, "", location.pathname);
        this.enter("waiting");
      }),
    );
  }

  private fetch(assignment: number) {
    return this.attempt("That case cannot be opened. ", async () => {
      await this.form.drafts.flush();
      this.queue.interrupt(await call<Sheet>("GET", assignment, "adjudication"));
    });
  }

  private async submit() {
    const { task } = this.queue;
    if (!this.isWorking || !task || this.queue.justTurned) return;
    const objection = this.form.object();
    if (objection) return complain(objection);
    if (task.blind) return this.reveal(task);
    await this.finish("Not recorded. ", async () => {
      const { decision } = this.form;
      const put = (confirmed: boolean) =>
        this.form.drafts.submit((seen) => {
          const body = { ...decision, ...seen, confirmed };
          return call<Api.StoredOpinion>("PUT", task.assignment, "decision", body);
        });
      await this.form.saved();
      const reply = await confirmingSide(task.dispute?.name ?? "", put);
      this.last = reply.counted ? task.assignment : undefined;
      this.news = reply.counted ? "" : LATE;
    });
  }

  private reveal(task: Sheet) {
    return this.attempt("Not stored. ", async () => {
      const { blindAnswer } = this.form;
      const sheet = await this.form.drafts.submit((seen) =>
        call<Sheet>("PUT", task.assignment, "blind-answer", { ...blindAnswer, ...seen }),
      );
      // The same task goes on, so that the images stay where they are.
      await this.begin(Object.assign(task, sheet));
      this.queue.noteTurn();
    });
  }

  private async defer() {
    const { task } = this.queue;
    if (!this.isWorking || !task || task.own) return;
    await this.finish("Not deferred. ", async () => {
      const { draft, drafts } = this.form;
      drafts.change(draft);
      await Promise.all([drafts.flush(), this.form.saved()]);
      await call("POST", task.assignment, "defer", { note: draft.note });
    });
  }

  private async toggleRevising() {
    if (!this.isWorking && this.phase !== "empty") return;
    if (this.queue.task?.own) await this.finish("", async () => {});
    else if (this.last) await this.fetch(this.last);
  }
}
