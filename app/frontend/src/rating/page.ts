/** The rating page: a reader study's cases, one after another. */

import "../styles/reading.css";
import "../styles/rating.css";
import { type Api, api } from "../api";
import { ActiveClock } from "../reading/clock";
import { DraftSaver } from "../reading/drafts";
import { type Finding, fetchFindings, nameOf } from "../reading/findings";
import { giveUp } from "../reading/giving-up";
import { demographics, showHistory } from "../reading/history";
import { doubtLease } from "../reading/notices";
import { TaskQueue, type WithDraft } from "../reading/queue";
import { describeTrouble, passing, patience, remedyFor } from "../reading/trouble";
import { bindAction, complain } from "../reading/workbench";
import { byId, setText } from "../viewer/dom";
import { Viewer } from "../viewer/viewer";
import { Aid } from "./aid";
import { Scales } from "./scales";

type Draft = Pick<Api.Draft, "ratings" | "seconds">;

type RatingTask = WithDraft<Api.RatingWork, Draft>;
type Phase = "waiting" | "rating" | "empty";

const HEARTBEAT_MS = 10_000;

export class RatingPage {
  private readonly root = byId("rating");
  private readonly viewer = new Viewer(byId("images"), { digitsTaken: true });
  private readonly drafts = new DraftSaver(byId("saved"));
  private readonly clock = new ActiveClock();
  private readonly scales = new Scales(
    byId("scales"),
    byId("findings"),
    JSON.parse(this.root.dataset.scale ?? "[]"),
    () => this.save(false),
  );
  private readonly aid = new Aid(byId("aid"), this.viewer, (id) => this.scales.pick(id));
  private readonly queue = new TaskQueue<RatingTask>({
    nextUrl: this.root.dataset.nextUrl ?? "",
    viewer: this.viewer,
    onTask: (task) => this.begin(task),
    onEmpty: (message) => this.rest(message),
  });
  private phase: Phase = "waiting";
  private savedSeconds = 0;

  start() {
    const group = "Rating";
    bindAction("submit", { key: "Ctrl+Enter", label: "Submit", group }, () => this.submit());
    const label = "Flag as unreadable or showing identity";
    bindAction("flag", { key: "Alt+g", label, group }, () => this.flag());
    byId("look-again").onclick = () => this.queue.start();
    setInterval(() => this.clock.seconds > this.savedSeconds && this.save(true), HEARTBEAT_MS);
    this.queue.start();
  }

  private enter(phase: Phase, ...problem: (Node | string)[]) {
    this.phase = this.root.dataset.phase = phase;
    this.root.hidden = phase === "empty";
    byId("rating-empty").hidden = !this.root.hidden;
    byId("answer").inert = phase !== "rating";
    complain(...problem);
  }

  private async begin(task: RatingTask) {
    this.enter("waiting");
    this.aid.clear();
    this.root.dataset.case = `${task.case.id}`;
    setText(byId("patient"), demographics(task.case));
    setText(byId("case-name"), `${task.arm} · ${task.progress}`);
    showHistory(byId("history"), task.case);
    const url = this.root.dataset.ontologyUrl ?? "";
    const findings = await fetchFindings(url, task.ontology_version).catch((error) => {
      this.enter("waiting", "The findings could not be fetched. ", ...describeTrouble(error));
      if (passing(error)) setTimeout(() => this.queue.task === task && this.begin(task), 2000);
    });
    if (!findings || this.queue.task !== task) return;
    if (task.model)
      this.aid.show(task.assignment, task.model, findings, task.findings?.length ?? 0);
    this.resume(task, findings, task.draft);
  }

  private resume(task: RatingTask, findings: Finding[], stored: Draft | null) {
    const draft = this.drafts.open(task.assignment, stored, {
      scope: task.case.id,
      summary: ({ ratings = {} }: Draft) =>
        Object.entries(ratings)
          .map(([id, score]) => `${nameOf(findings, id)} ${score}`)
          .join("; ") || "nothing rated",
      onReplaced: (newer: Draft) => this.queue.task === task && this.resume(task, findings, newer),
    });
    this.scales.load(findings, task.findings, draft?.ratings);
    this.savedSeconds = draft?.seconds ?? 0;
    this.clock.start(this.savedSeconds);
    this.enter("rating");
  }

  private rest(message = "You have rated every case of this study. Thank you.") {
    this.clock.stop();
    this.enter("empty");
    setText(byId("empty-reason"), message);
    byId("done").focus();
  }

  private save(quiet: boolean) {
    if (this.phase !== "rating") return;
    if (!quiet) this.enter("rating");
    this.savedSeconds = this.clock.seconds;
    this.drafts.change({ ratings: this.scales.values, seconds: this.savedSeconds }, { quiet });
  }

  private async finish(send: () => Promise<unknown>) {
    this.enter("waiting");
    await this.queue
      .finish(() => send().then(() => this.drafts.close()))
      .catch((error) => {
        this.enter("rating");
        throw error;
      });
  }

  private submit() {
    const { task } = this.queue;
    if (this.phase !== "rating" || !task || this.queue.justTurned) return;
    const unseen = !this.viewer.viewedShare && "The images have not been shown yet. Wait for them.";
    const objection = this.scales.objection || unseen;
    if (objection) return this.enter("rating", objection);
    const answer = {
      case: task.case.id,
      ratings: this.scales.values,
      active_seconds: this.clock.seconds,
    };
    const url = `/api/v1/assignments/${task.assignment}/rating`;
    const send = () =>
      this.drafts.submit((seen) => api("PUT", url, { ...answer, ...seen }, patience()));
    this.finish(send).catch((error) => {
      this.enter("rating", "Not submitted. ", ...describeTrouble(error), remedyFor(error));
      if (!passing(error)) doubtLease(task.assignment);
    });
  }

  private flag() {
    const { task } = this.queue;
    if (this.phase === "rating" && task) giveUp("flag", task, (send) => this.finish(send));
  }
}
