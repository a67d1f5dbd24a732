/** The page on which a reader localises a case's findings, or an adjudicator settles them. */

import { type Api, api } from "../api";
import { ActiveClock } from "../reading/clock";
import { giveUp } from "../reading/giving-up";
import { demographics, showHistory } from "../reading/history";
import { tellUncounted } from "../reading/notices";
import { TaskQueue } from "../reading/queue";
import { describeTrouble, patience, statusOf } from "../reading/trouble";
import { bindAction, complain } from "../reading/workbench";
import "../styles/reading.css";
import "../styles/masks.css";
import { byId, setText } from "../viewer/dom";
import { type Series, Viewer } from "../viewer/viewer";
import { Dispute } from "./dispute";
import { goToMask } from "./outlines";
import { colourOf, Panel } from "./panel";
import { Target } from "./target";
import { type Bench, Toolbox } from "./toolbox";

const SIDE_QUERIED = 428;

/** Resolves with whether the side is to stand although the mask contradicts it. */
function confirmSide(message: string): Promise<boolean> {
  const dialog = byId<HTMLDialogElement>("side-query");
  setText(byId("side-query-text"), message);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "keep");
  });
}

export class MaskPage implements Bench {
  readonly viewer = new Viewer(byId("images"));
  target?: Target;
  outlineOnly = false;
  hidden = false;
  private targets: Target[] = [];
  private sending = false;
  private readonly root = byId("masks");
  private readonly clock = new ActiveClock();
  private readonly panel = new Panel((target) => this.select(target));
  private readonly toolbox = new Toolbox(this);
  private readonly dispute = "settling" in this.root.dataset ? new Dispute(this.viewer) : undefined;
  private readonly queue = new TaskQueue<Api.MaskWork>({
    nextUrl: this.root.dataset.nextUrl as string,
    viewer: this.viewer,
    prefetch: false,
    onTask: (work) => this.open(work),
    onEmpty: (message) => this.showEmpty(message),
  });

  start() {
    const bind = (id: string, key: string, label: string, run: () => unknown) =>
      bindAction(id, { key, label, group: "Findings" }, run);
    bind("submit", "Ctrl+Enter", "Submit", () => this.attempt(() => this.submit()));
    bind("skip", "Alt+s", "Skip", () => this.giveUp("skip"));
    if (!this.dispute) bind("flag", "Alt+g", "Flag", () => this.giveUp("flag"));
    byId("look-again").onclick = () => this.queue.start();
    this.viewer.useTool("brush");
    this.queue.start();
  }

  update(voxelsChanged: boolean) {
    if (this.target) this.target.fields.active_seconds = this.clock.seconds;
    this.panel.update();
    this.toolbox.update();
    if (!voxelsChanged) return;
    this.viewer.overlaysHidden = this.hidden;
    this.targets.forEach((target, number) => {
      const current = target === this.target;
      const style = current && !this.outlineOnly ? ("fill" as const) : ("outline" as const);
      const overlay = {
        series: target.series.id,
        colour: this.colourOf(number),
        style,
        slice: target.voxels.slice,
      };
      this.viewer.setOverlay(`finding ${number}`, current || !this.dispute ? overlay : null);
    });
  }

  async attempt(work: () => Promise<unknown>) {
    complain();
    try {
      await work();
    } catch (error) {
      complain(...describeTrouble(error));
    }
  }

  /** An adjudicator sees one finding at a time, in a colour that no reader's outline has. */
  private readonly colourOf = (number: number) => colourOf(this.dispute ? 0 : number);

  private open(work: Api.MaskWork) {
    this.target = undefined;
    this.targets = work.targets.map((info) => {
      const series = this.viewer.series(info.series) as Series;
      return new Target(info, series, `${work.case.id}`, (changed) => {
        if (changed && this.target) this.panel.show(this.target);
        this.update(changed);
      });
    });
    setText(byId("patient"), demographics(work.case));
    setText(byId("case-name"), `${work.case.id}`);
    showHistory(byId("history"), work.case);
    this.hidden = this.root.hidden = false;
    byId("masks-empty").hidden = true;
    this.panel.list(this.targets, this.colourOf);
    for (const target of this.targets) this.dispute?.prepare(target);
    this.select(this.targets[0]);
    complain();
    Object.assign(this.root.dataset, { phase: "working", case: work.case.id });
  }

  private select(target: Target) {
    if (this.target) this.target.fields.active_seconds = this.clock.seconds;
    this.clock.start(target.fields.active_seconds ?? 0);
    this.toolbox.outliner.cancel();
    this.target = target;
    target.opened = true;
    if (this.viewer.active.series !== target.series) this.viewer.open(target.series.id);
    this.panel.show(target);
    goToMask(this.viewer, target.voxels);
    this.update(true);
    this.dispute?.show(target);
    (document.activeElement as HTMLElement | null)?.blur();
  }

  private showEmpty(message?: string) {
    this.root.hidden = true;
    this.root.dataset.phase = "empty";
    byId("masks-empty").hidden = false;
    const usual = this.dispute
      ? "No side or mask is in dispute. They arrive here when readers disagree."
      : "There is nothing for you to localise. Findings arrive here once their reads come out positive.";
    setText(byId("empty-reason"), message ?? usual);
    byId("done").focus();
  }

  private async finish(send: () => Promise<unknown>) {
    await this.queue.finish(send);
    for (const target of this.targets) target.outbox.close();
    Object.assign(this, { target: undefined, targets: [] });
    this.panel.list([], this.colourOf);
    this.root.dataset.phase = "loading";
  }

  private giveUp(way: "skip" | "flag") {
    const { task } = this.queue;
    const open = this.targets.find(({ submitted }) => !submitted);
    if (!task || !open) return;
    const pass = () => api("POST", `${open.url}/settlement/skip`, undefined, patience());
    if (this.dispute) this.attempt(() => this.finish(pass));
    else giveUp(way, { ...task, assignment: open.info.assignment }, (send) => this.finish(send));
  }

  private async submit() {
    if (this.sending || !this.target || this.targets.some(({ busy }) => busy)) return;
    if (this.toolbox.outliner.unfinished) {
      return complain("An outline is still open. Enter fills it, and Escape drops it.");
    }
    // A dispute or a draft starts out filled in, so it could otherwise be sent without a look.
    if (this.queue.justTurned) return;
    const unopened = this.targets.find(({ opened }) => this.dispute && !opened);
    if (unopened) return this.select(unopened);
    const unready = this.targets.find(({ lacking }) => lacking.length);
    if (unready) {
      this.select(unready);
      return complain(`${unready.info.name} needs ${unready.lacking.join(" and ")}.`);
    }
    this.update(false);
    this.sending = true;
    try {
      for (const target of this.targets) {
        if (!target.submitted && !(await this.send(target))) return;
      }
      await this.finish(async () => {});
    } finally {
      this.sending = false;
      this.update(false);
    }
  }

  /** Resolves with false if the side was queried and is to be looked at again. */
  private async send(target: Target, confirmed = false): Promise<boolean> {
    const { side, not_seen = false, comment, active_seconds } = target.fields;
    const shared = { case: this.queue.task?.case.id, side: not_seen ? null : side, confirmed };
    target.busy = true;
    try {
      await target.saved();
      const [path, own] = this.dispute
        ? ["settlement", { ...this.dispute.choice(target), note: comment }]
        : ["localisation", { not_seen, comment, active_seconds }];
      const body = { ...shared, ...own, draft_revision: target.outbox.revision };
      const reply = await api<Api.StoredLocalisation | Api.Finished>(
        "PUT",
        `${target.url}/${path}`,
        body,
        patience(),
      );
      if ("counted" in reply && !reply.counted) await tellUncounted(target.info.name);
    } catch (error) {
      this.select(target);
      if (statusOf(error) !== SIDE_QUERIED) throw error;
      const message = `${target.info.name}. ${(error as Error).message}`;
      return (await confirmSide(message)) && (await this.send(target, true));
    } finally {
      target.busy = false;
    }
    target.submitted = true;
    target.outbox.close();
    return true;
  }
}
