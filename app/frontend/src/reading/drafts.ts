/** Keeps unsubmitted work: on the server at once, and in this browser until the server has it.
 *
 * Each save names the draft that it follows, so it never overwrites work done elsewhere unasked.
 */

import { type Api, ApiError, api } from "../api";
import { doubtLease, keepMine } from "./notices";
import { describeTrouble, passing, patience, statusOf } from "./trouble";

const RETRY_MS = 2000;
const PREFIX = "radquorum draft";
const REPLACED =
  "You have worked on this case in another window. That work is now on screen: look it over.";
/** These change while someone only looks. */
const PASSING = ["changed_at", "seconds", "viewed", "blind"];

type Stamped = Pick<Api.Draft, "changed_at">;

/** What is kept in the browser while the server lacks something. */
interface Kept {
  /** The newest draft that the server does not have. */
  unsent?: Stamped;
  /** When the last draft that the server is known to hold was changed, and what it said. */
  known: number;
  base: string;
  /** Of drafts that were sent since, and may have arrived although no answer came. */
  sent: number[];
}

interface Open extends Kept, DraftOptions<never> {
  assignment: number;
  url: string;
  key: string;
  latest: Stamped;
}

export interface DraftOptions<T> {
  /** Tells apart installations that have used one address, such as the case's id. */
  scope?: string;
  url?: string;
  /** What a draft says, in a line, for a reader who must choose between two. */
  summary(draft: T): string;
  /** Given the draft from another tab or computer that takes the place of this page's. */
  onReplaced(draft: T): void;
}

/** Storage may be full or forbidden; the server's copy and the warning on leaving remain. */
export function inStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** The same for two drafts that say the same. */
function gist(draft?: object | null): string {
  const isEmpty = (value: unknown) =>
    !value || (typeof value === "object" && !Object.keys(value).length);
  const said = Object.entries(draft ?? {}).filter(([k, v]) => !PASSING.includes(k) && !isEmpty(v));
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.entries(value).sort() : value;
  return JSON.stringify(Object.fromEntries(said), sorted);
}

const matters = ({ unsent, base }: Kept) => unsent !== undefined && gist(unsent) !== base;

export class DraftSaver {
  private current?: Open;
  private sending?: Promise<void>;
  private retry = 0;
  private stored = true;
  private replacements = 0;

  constructor(private readonly indicator: HTMLElement) {
    addEventListener("online", () => this.flush());
    addEventListener("focus", () => this.flush());
    addEventListener("beforeunload", (event) => {
      if (this.current && matters(this.current) && !this.stored) event.preventDefault();
    });
  }

  /** Gives the draft to go on from: the server's, unless this browser holds unsent work. */
  open<T>(assignment: number, fromServer: T | null, options: DraftOptions<T>): T | null {
    const url = options.url ?? `/api/v1/assignments/${assignment}/draft`;
    const key = `${PREFIX} ${url} ${options.scope ?? ""}`;
    const latest: Stamped = fromServer ?? {};
    const known = latest.changed_at ?? 0;
    const open: Open = {
      ...options,
      assignment,
      url,
      key,
      latest,
      known,
      base: gist(latest),
      sent: [],
    };
    this.current = open;
    const kept: Kept | undefined = inStorage((storage) =>
      JSON.parse(storage.getItem(key) ?? "null"),
    );
    if (kept?.unsent && (matters(kept) || kept.known >= known)) {
      Object.assign(open, { known: kept.known, base: kept.base, sent: kept.sent ?? [] });
      this.change(kept.unsent);
      return kept.unsent as T;
    }
    inStorage((storage) => storage.removeItem(key));
    this.say("saved", fromServer ? "✓ Saved" : "No changes");
    return fromServer;
  }

  /** A `quiet` change, such as time passing, leaves the indicator alone unless it fails. */
  change(draft: object, { quiet = false } = {}) {
    const open = this.current;
    if (!open) return;
    this.stamp(open, draft);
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

  /** Makes the call that submits what is on screen, unless newer work takes its place first. */
  async submit<T>(call: (seen: { draft_changed_at?: number }) => Promise<T>): Promise<T> {
    const { replacements } = this;
    const attempt = async () => {
      await this.flush();
      if (this.replacements !== replacements) throw new ApiError(412, REPLACED);
      return call({ draft_changed_at: this.current?.known });
    };
    try {
      return await attempt();
    } catch (error) {
      if (statusOf(error) !== 409 || !this.current) throw error;
      this.change(this.current.latest, { quiet: true });
      return attempt();
    }
  }

  /** Call once the work is submitted or given up. */
  close() {
    const key = this.current?.key;
    if (key) inStorage((storage) => storage.removeItem(key));
    this.current = undefined;
  }

  private stamp(open: Open, draft: object) {
    // Never earlier than the draft that it follows, whatever this computer's clock says.
    const after = Math.max(open.known, open.latest.changed_at ?? 0, ...open.sent);
    open.unsent = open.latest = { ...draft, changed_at: Math.max(Date.now(), after + 1) };
    this.keep(open);
  }

  private keep({ key, unsent, known, base, sent }: Open) {
    const write = (storage: Storage) => {
      if (unsent) storage.setItem(key, JSON.stringify({ unsent, known, base, sent }));
      else storage.removeItem(key);
      return true;
    };
    this.stored = inStorage(write) ?? false;
  }

  private async send() {
    clearTimeout(this.retry);
    // Lets a change made in the same turn join this round.
    await Promise.resolve();
    for (let open = this.current; open?.unsent; open = this.current) {
      const { unsent } = open;
      try {
        open.sent = [...new Set([...open.sent, unsent.changed_at ?? 0])];
        this.keep(open);
        const address = `${open.url}?unless_after=${open.known}`;
        const { lost, newer } = await api<Api.SavedDraft>("PUT", address, unsent, patience());
        if (lost) doubtLease(open.assignment);
        if (open !== this.current) continue;
        if (newer) await this.meet(open, newer);
        else this.acknowledge(open, unsent);
        if (open === this.current && !open.unsent) this.say("saved", "✓ Saved");
      } catch (error) {
        if (open !== this.current) continue;
        const kept = this.stored ? " Your work is kept in this browser." : " Keep this page open.";
        this.say("unsaved", "⚠ Not saved. ", ...describeTrouble(error), kept);
        if (passing(error)) this.retry = window.setTimeout(() => this.flush(), RETRY_MS);
        else doubtLease(open.assignment);
        return;
      }
    }
  }

  /** The server holds this draft. */
  private acknowledge(open: Open, draft: Stamped) {
    Object.assign(open, { known: draft.changed_at ?? 0, base: gist(draft), sent: [] });
    if (open.unsent === draft) open.unsent = undefined;
    this.keep(open);
  }

  /** The server has refused a draft, as it holds a newer one than this page knew of. */
  private async meet(open: Open, newer: Stamped) {
    const isOurs = open.sent.includes(newer.changed_at ?? 0);
    const isNews = !isOurs && ![open.base, gist(open.latest)].includes(gist(newer));
    const summaries = [newer, open.latest].map((each) => open.summary(each as never));
    const mineStays = !isNews || (matters(open) && (await keepMine(summaries[0], summaries[1])));
    this.acknowledge(open, newer);
    if (mineStays) return this.stamp(open, open.latest);
    Object.assign(open, { unsent: undefined, latest: newer });
    this.keep(open);
    this.replacements++;
    if (open === this.current) open.onReplaced(newer as never);
  }

  private say(state: "saved" | "saving" | "unsaved", ...parts: (Node | string)[]) {
    const text = parts.map((part) => (typeof part === "string" ? part : part.textContent)).join("");
    // A retry that fails as before must not take the focus from the link to sign in.
    if (text !== this.indicator.textContent) this.indicator.replaceChildren(...parts);
    this.indicator.dataset.state = state;
    this.indicator.classList.toggle("bad", state === "unsaved");
  }
}
