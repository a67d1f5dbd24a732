/** The loop of every page that works through cases: take one, fetch the next behind it, finish. */

import { type Api, api } from "../api";
import { Speaking } from "../threads/speaking";
import type { Viewer } from "../viewer/viewer";
import { isNews, leaseOf, tellOfLostWork } from "./lost";
import { tell } from "./notices";
import { describeTrouble, passing, patience } from "./trouble";

/** What every queue hands out. */
export type Task = Pick<Api.Work, "assignment" | "case"> & Partial<Pick<Api.MaskWork, "targets">>;

/** The API gives back whatever draft was saved, and a page knows which fields it saves. */
export type WithDraft<Work, Draft> = Omit<Work, "draft"> & { draft: Draft | null };

export interface QueueOptions<T> {
  nextUrl: string;
  /** False for a queue that reserves no second case. */
  prefetch?: boolean;
  viewer: Viewer;
  /** Called once the viewer has been given the task's case. */
  onTask(task: T): void;
  /** With the server's reason, or with nothing when no work is left. */
  onEmpty(message?: string): void;
  /** The task was submitted in another window. Resolves with whether the page has dealt with it. */
  onOvertaken?(task: T): Promise<boolean>;
}

const RETRY_MS = 2000;
const GLANCE_MS = 1000;
const WATCH_MS = 10_000;
const ENDED: (string | undefined)[] = ["submitted", "skipped"];

export class TaskQueue<T extends Task> {
  /** The task on screen. */
  task?: T;
  readonly speaking: Speaking;
  private upcoming?: T;
  /** Rises whenever the task changes, so that an answer to an older question is dropped. */
  private turn = 0;
  private isFinishing = false;
  private isAsking = false;
  /** The task on screen is not from the queue, and may be one that was submitted before. */
  private isAside = false;
  private turnedAt = -GLANCE_MS;

  constructor(private readonly options: QueueOptions<T>) {
    this.speaking = new Speaking(options.viewer, () => this.task);
    const watch = () => document.hidden || this.check();
    setInterval(watch, WATCH_MS);
    document.addEventListener("visibilitychange", watch);
    addEventListener("doubt-lease", (event) => this.check((event as CustomEvent).detail));
    const act = () => {
      this.turnedAt = -GLANCE_MS;
    };
    const isSubmit = ({ key, ctrlKey, metaKey }: KeyboardEvent) =>
      /^(Control|Meta)$/.test(key) || (key === "Enter" && (ctrlKey || metaKey));
    addEventListener("keydown", (event) => isSubmit(event) || act(), true);
    addEventListener(
      "pointerdown",
      (event) => (event.target as Element).closest("#submit") || act(),
      true,
    );
    tellOfLostWork(document.querySelector<HTMLElement>("[data-lost-url]")?.dataset.lostUrl ?? "");
  }

  /** Whether the screen is so new and untouched that Submit must have been meant for the last. */
  get justTurned(): boolean {
    return performance.now() - this.turnedAt < GLANCE_MS;
  }

  /** Call when the screen turns to another step of the same case. */
  noteTurn() {
    this.turnedAt = performance.now();
  }

  /** Asks the server what to do now. A task on screen stays, if it is still the caller's. */
  async start() {
    const { nextUrl, prefetch = true, viewer } = this.options;
    const turn = ++this.turn;
    const url = new URL(nextUrl, location.href);
    if (prefetch) url.searchParams.set("prefetch", "true");
    let answer: (T & { upcoming?: T | null }) | null;
    try {
      answer = await api("POST", url.href, undefined, patience());
    } catch (error) {
      if (turn !== this.turn) return;
      if (passing(error)) setTimeout(() => turn === this.turn && this.start(), RETRY_MS);
      if (this.task && passing(error)) return;
      const parts = describeTrouble(error);
      return this.empty(parts.map((p) => (typeof p === "string" ? p : p.textContent)).join(""));
    }
    if (turn !== this.turn) return;
    const given = [answer, answer?.upcoming].filter((task): task is T => Boolean(task));
    if (!given.some(({ assignment }) => assignment === this.task?.assignment)) {
      await this.check();
      if (turn !== this.turn) return;
      if (!answer) return this.empty();
      this.present(answer);
    }
    this.upcoming = given.find(({ assignment }) => assignment !== this.task?.assignment);
    viewer.prefetch(this.upcoming?.case);
  }

  /** Moves on once `send` has succeeded. If it throws, so does this, and the task stays. */
  async finish<Result>(send: () => Promise<Result>): Promise<Result> {
    this.turn++;
    this.isFinishing = true;
    const result = await send().finally(() => {
      this.isFinishing = false;
    });
    // Its holder has given it up themselves, if it is lost now.
    if (this.task) isNews(this.task.assignment);
    const next = this.upcoming;
    this.task = this.upcoming = undefined;
    if (next) this.present(next);
    else this.options.viewer.clear();
    this.start();
    return result;
  }

  /** Lets go of the next task, when what is about to be sent may change it. */
  distrustUpcoming() {
    this.upcoming = undefined;
  }

  /** Shows a task from outside the queue. Finishing it, or `start`, leads back. */
  interrupt(task: T) {
    this.turn++;
    this.upcoming = undefined;
    this.present(task, true);
  }

  /** A case that is held, erased, or done or lost elsewhere leaves the screen, with a word. */
  private async check(assignment = this.task?.assignment) {
    const { task, upcoming } = this;
    const own = (task?.targets ?? (task ? [task] : [])).map((each) => each.assignment);
    if (!task || !assignment || !own.includes(assignment)) return;
    const [leases, ahead] = await Promise.all([
      Promise.all(own.map(leaseOf)),
      upcoming && leaseOf(upcoming.assignment),
    ]);
    const isAheadGone = ahead?.lost || ENDED.includes(ahead?.state);
    if (isAheadGone && this.upcoming === upcoming) this.distrustUpcoming();
    const { lost, state } = leases[own.indexOf(assignment)];
    const isOver = !this.isAside && leases.every((each) => ENDED.includes(each.state));
    if (!(lost || isOver) || this.task !== task || this.isFinishing || this.isAsking) return;
    this.isAsking = true;
    const isDealtWith = !lost && (await this.options.onOvertaken?.(task));
    this.isAsking = false;
    if (isDealtWith || this.task !== task) return;
    const why = lost ?? `You have ${state} this case in another window, and that stands.`;
    this.turn++;
    this.empty(why);
    isNews(assignment);
    const title = `${task.case.id} is ${lost ? "no longer yours" : "done"}`;
    await tell(title, why, "What was on this page is not submitted.");
    await this.start();
  }

  private present(task: T, isAside = false) {
    Object.assign(this, { task, isAside });
    if (this.turn > 1) this.noteTurn();
    this.options.viewer.show(task.case);
    this.options.onTask(task);
  }

  private empty(message?: string) {
    this.task = this.upcoming = undefined;
    this.options.viewer.clear();
    this.options.viewer.prefetch(undefined);
    this.options.onEmpty(message);
  }
}
