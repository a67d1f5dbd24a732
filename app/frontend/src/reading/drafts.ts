/** Keeps unsubmitted work: on the server at once, and in this browser until the server has it. */

import { api } from "../api";
import { describeTrouble, passing, patience } from "./trouble";

const RETRY_MS = 2000;
const PREFIX = "radquorum draft";

type Stamped = { changed_at?: number };

type Saved = { state: string; newer?: Stamped };

interface Open {
  url: string;
  key: string;
  /** The newest draft that the server does not have. */
  unsent?: Stamped;
  /** Whether it holds more than the passing of time. */
  matters?: boolean;
  /** When the last draft that the server is known to hold was changed. */
  known: number;
  onReplaced?(draft: never): void;
}

export interface DraftOptions<T> {
  /** Tells apart installations that have used one address, such as the case's id. */
  scope?: string | number;
  url?: string;
  /** Given the draft that another tab or computer has saved since this page last changed it. */
  onReplaced?(draft: T): void;
}

/** Storage may be full or forbidden; the server's copy and the warning on leaving remain. */
export function inStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export class DraftSaver {
  private current?: Open;
  private sending?: Promise<void>;
  private retry = 0;
  private stamp = 0;
  private stored = true;

  constructor(private readonly indicator: HTMLElement) {
    addEventListener("online", () => this.flush());
    addEventListener("focus", () => this.flush());
    addEventListener("beforeunload", (event) => {
      if (this.current?.matters && !this.stored) event.preventDefault();
    });
  }

  /** Gives the draft to go on from: the server's, unless this browser holds a newer one. */
  open<T>(assignment: number, fromServer: T | null, options: DraftOptions<T> = {}): T | null {
    const url = options.url ?? `/api/v1/assignments/${assignment}/draft`;
    const key = `${PREFIX} ${url} ${options.scope ?? ""}`;
    this.stamp = (fromServer as Stamped | null)?.changed_at ?? 0;
    this.current = { url, key, known: this.stamp, onReplaced: options.onReplaced };
    const kept = inStorage((storage) => JSON.parse(storage.getItem(key) ?? "null"));
    if (kept && (kept.matters ? kept.unsent.changed_at : kept.known + 1) > this.stamp) {
      this.change(kept.unsent);
      return kept.unsent;
    }
    inStorage((storage) => storage.removeItem(key));
    this.say("saved", fromServer ? "✓ Saved" : "No changes");
    return fromServer;
  }

  /** A `quiet` change, such as time passing, leaves the indicator alone unless it fails. */
  change(draft: object, { quiet = false } = {}) {
    const open = this.current;
    if (!open) return;
    // Never earlier than the draft that it follows, whatever this computer's clock says.
    this.stamp = Math.max(Date.now(), this.stamp + 1);
    open.unsent = { ...draft, changed_at: this.stamp };
    open.matters ||= !quiet;
    const text = JSON.stringify(open);
    this.stored = inStorage((storage) => storage.setItem(open.key, text) ?? true) ?? false;
    if (!quiet && this.indicator.dataset.state !== "unsaved") this.say("saving", "Saving…");
    this.flush();
  }

  /** Resolves, once the server has answered or failed to, with whether it has everything. */
  async flush(): Promise<boolean> {
    this.sending ??= this.send().finally(() => {
      this.sending = undefined;
    });
    await this.sending;
    return !this.current?.unsent;
  }

  /** Call once the work is submitted or given up. */
  close() {
    const key = this.current?.key;
    if (key) inStorage((storage) => storage.removeItem(key));
    this.current = undefined;
  }

  private async send() {
    clearTimeout(this.retry);
    // Lets a change made in the same turn join this round.
    await Promise.resolve();
    for (let open = this.current; open?.unsent; open = this.current) {
      const { url, key, unsent } = open;
      try {
        // A forgotten tab, in which only time passes, must not overwrite work done elsewhere.
        const address = open.matters ? url : `${url}?unless_after=${open.known}`;
        const { state, newer } = await api<Saved>("PUT", address, unsent, patience());
        if (!newer) open.known = unsent.changed_at ?? 0;
        if (open.unsent !== unsent) continue;
        Object.assign(open, { unsent: undefined, matters: false });
        inStorage((storage) => storage.removeItem(key));
        if (open !== this.current) continue;
        if (newer) open.onReplaced?.(newer as never);
        const late = ". This case is no longer reserved for you, so your work may not count.";
        this.say("saved", `✓ Saved${state === "lapsed" ? late : ""}`);
      } catch (error) {
        if (open !== this.current) continue;
        const kept = this.stored ? " Your work is kept in this browser." : " Keep this page open.";
        this.say("unsaved", "⚠ Not saved. ", ...describeTrouble(error), kept);
        if (passing(error)) this.retry = window.setTimeout(() => this.flush(), RETRY_MS);
        return;
      }
    }
  }

  private say(state: "saved" | "saving" | "unsaved", ...parts: (Node | string)[]) {
    const text = parts.map((part) => (typeof part === "string" ? part : part.textContent)).join("");
    // A retry that fails as before must not take the focus from the link to sign in.
    if (text !== this.indicator.textContent) this.indicator.replaceChildren(...parts);
    this.indicator.dataset.state = state;
    this.indicator.classList.toggle("bad", state === "unsaved");
  }
}
