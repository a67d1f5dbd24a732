/** The page on which a reader answers the questions about a case's positive findings. */

import { type Api, api } from "../api";
import { colourOf } from "../questions/drawings";
import { Questionnaire } from "../questions/questionnaire";
import { confirmingSide, LookingAgain } from "../questions/side-query";
import { ActiveClock } from "../reading/clock";
import { giveUp } from "../reading/giving-up";
import { demographics, showHistory } from "../reading/history";
import { tellUncounted } from "../reading/notices";
import { TaskQueue } from "../reading/queue";
import { describeTrouble, patience } from "../reading/trouble";
import { bindAction, complain } from "../reading/workbench";
import "../styles/reading.css";
import "../styles/masks.css";
import { byId, setText } from "../viewer/dom";
import { type Series, Viewer } from "../viewer/viewer";
import { Panel } from "./panel";
import { Target } from "./target";

/** Practice and a test say how far they have got, and practice has feedback. */
type Work = Api.MaskWork & { progress?: string; feedback_url?: string };

// A reload during an amendment comes back to it.
const AMENDING = "#amend";
const NOTHING =
  "There is nothing for you to answer. Findings arrive here once their reads come out positive.";

export class MaskPage {
  private readonly root = byId("masks");
  private readonly viewer = new Viewer(byId("images"));
  private readonly clock = new ActiveClock();
  private readonly panel = new Panel((target) => this.select(target));
  private readonly questionnaire = new Questionnaire(byId("questions"), this.viewer, {
    keepsPainting: true,
    obstacle: () =>
      this.target?.fields.not_seen
        ? "There is nothing to paint while it is marked as not seen."
        : "",
    onUpdate: () => this.update(),
  });
  private readonly queue = new TaskQueue<Work>({
    nextUrl: this.root.dataset.nextUrl as string,
    viewer: this.viewer,
    prefetch: false,
    onTask: (work) => this.open(work),
    onEmpty: (message) => this.showEmpty(message),
  });
  private target?: Target;
  private targets: Target[] = [];
  private sending = false;

  async start() {
    const bind = (id: string, key: string, label: string, run: () => unknown) =>
      bindAction(id, { key, label, group: "Findings" }, run);
    const amend = () => this.attempt(() => this.toggleAmending());
    bind("submit", "Ctrl+Enter", "Submit", () => this.attempt(() => this.submit()));
    bind("skip", "Alt+s", "Skip", () => this.giveUp("skip"));
    bind("flag", "Alt+g", "Flag", () => this.giveUp("flag"));
    if (this.root.dataset.lastUrl)
      bind("amend", "Alt+a", "Amend your last answers, or stop amending", amend);
    byId("amend-when-empty").onclick = amend;
    byId("look-again").onclick = () => this.queue.start();
    if (location.hash === AMENDING && this.root.dataset.lastUrl) await amend();
    if (!this.queue.task) await this.queue.start();
  }

  private get isAmending(): boolean {
    return this.targets.some(({ info }) => info.own);
  }

  private update() {
    if (this.target) this.target.fields.active_seconds = this.clock.seconds;
    byId("questions").inert = this.sending || Boolean(this.target?.submitted);
    this.panel.update();
  }

  private async attempt(work: () => Promise<unknown>) {
    complain();
    try {
      await work();
    } catch (error) {
      if (error instanceof LookingAgain) return;
      if (this.root.hidden) byId("empty-reason").replaceChildren(...describeTrouble(error));
      else complain(...describeTrouble(error));
    }
  }

  private list(targets: Target[]) {
    Object.assign(this, { target: undefined, targets });
    this.panel.list(targets);
    const address = location.pathname + location.search;
    history.replaceState(null, "", this.isAmending ? AMENDING : address);
  }

  private close(done: boolean) {
    for (const { form } of this.targets) form.paintings.close(done);
    this.list([]);
  }

  private open(work: Work) {
    this.close(false);
    const targets = work.targets.map((info, number) => {
      const series = this.viewer.series(info.series) as Series;
      const place = { series, scope: `${work.case.id}`, colour: colourOf(number) };
      return new Target(info, this.questionnaire, place, complain);
    });
    this.list(targets);
    setText(byId("patient"), demographics(work.case));
    setText(byId("case-name"), [work.progress, work.case.id].filter(Boolean).join(" · "));
    setText(byId("amend"), this.isAmending ? "Stop amending" : "Amend last");
    byId("amending").hidden = !this.isAmending;
    byId("skip").hidden = this.isAmending;
    showHistory(byId("history"), work.case);
    this.root.hidden = this.viewer.overlaysHidden = false;
    byId("masks-empty").hidden = true;
    this.select(targets[0]);
    complain();
    Object.assign(this.root.dataset, { phase: "working", case: work.case.id });
  }

  private select(target: Target) {
    if (this.target) this.target.fields.active_seconds = this.clock.seconds;
    this.clock.start(target.fields.active_seconds ?? 0);
    this.target = target;
    this.panel.show(target);
    (document.activeElement as HTMLElement | null)?.blur();
    const forms = this.targets.map(({ form }) => form);
    this.questionnaire.show([target.form], forms);
    this.questionnaire.begin(target.form);
  }

  private showEmpty(message?: string) {
    this.close(false);
    this.root.hidden = true;
    this.root.dataset.phase = "empty";
    byId("masks-empty").hidden = false;
    setText(byId("empty-reason"), message ?? NOTHING);
    byId("done").focus();
  }

  private async finish(send: () => Promise<unknown>) {
    await this.queue.finish(send);
    this.close(true);
    this.root.dataset.phase = "loading";
  }

  private mayLeave(): Promise<boolean> {
    return this.queue.speaking.mayLeave(...this.targets.map(({ fields }) => fields.comment ?? ""));
  }

  private async giveUp(way: "skip" | "flag") {
    const { task } = this.queue;
    const open = this.targets.find(({ submitted }) => !submitted);
    if (!task || !open || (way === "skip" && this.isAmending)) return;
    if (!(await this.mayLeave())) return;
    giveUp(way, { ...task, assignment: open.info.assignment }, (send) => this.finish(send));
  }

  private async toggleAmending() {
    if (this.sending || this.questionnaire.isBusy) return;
    const open = this.targets.filter(({ submitted }) => !submitted);
    const saved = () => Promise.all(open.map(({ form }) => form.paintings.saved()));
    if (this.isAmending) {
      for (const target of open) target.revert();
      return this.finish(saved);
    }
    await saved();
    const url = this.root.dataset.lastUrl as string;
    this.queue.interrupt(await api<Api.MaskWork>("GET", url, undefined, patience()));
  }

  private async submit() {
    if (this.sending || !this.target) return;
    const { unfinished } = this.questionnaire;
    if (unfinished) return complain(unfinished);
    // A draft starts out filled in, so it could otherwise be sent without a look.
    if (this.queue.justTurned) return;
    const unready = this.targets.find(({ lacking }) => lacking.length);
    if (unready) {
      if (unready !== this.target) this.select(unready);
      return complain(this.questionnaire.object() ?? "");
    }
    if (!(await this.mayLeave()) || this.sending) return;
    this.sending = true;
    this.update();
    try {
      for (const target of this.targets) {
        if (!target.submitted && !target.isUnchanged) await this.send(target);
      }
      const feedback = this.queue.task?.feedback_url;
      if (feedback) return location.assign(feedback);
      await this.finish(async () => {});
    } finally {
      this.sending = false;
      this.update();
    }
  }

  private async send(target: Target) {
    const { form, info, url } = target;
    const put = (confirmed: boolean) => {
      const body = {
        ...target.answer,
        case: this.queue.task?.case.id,
        active_seconds: target.fields.active_seconds,
        draft_revision: target.revision,
        replaces: info.own?.revision,
        confirmed,
      };
      return api<Api.StoredLocalisation>("PUT", `${url}/localisation`, body, patience());
    };
    const turnTo = () => target === this.target || this.select(target);
    try {
      await form.paintings.saved();
      const { counted } = await confirmingSide(info.name, put, turnTo);
      if (!counted) await tellUncounted(info.name);
      target.submitted = true;
      form.paintings.close(true);
    } catch (error) {
      turnTo();
      throw error;
    }
  }
}
