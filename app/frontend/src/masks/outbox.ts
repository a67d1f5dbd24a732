/** Sends a draft's strokes in order, and keeps each in this browser until the server has it. */

import { api } from "../api";
import { inStorage } from "../reading/drafts";
import { passing, patience } from "../reading/trouble";
import type { Change, Runs } from "./voxels";

export type Side = "left" | "right" | "bilateral" | "midline";

export interface Fields {
  side?: Side | null;
  not_seen?: boolean;
  comment?: string;
  active_seconds?: number | null;
}

const RETRY_MS = 2000;

interface Unsent {
  strokes: Change[];
  fields?: Fields;
}

export class Outbox {
  readonly unsent: Unsent;
  /** Why the last attempt failed, if it did. */
  trouble?: unknown;
  /** Whether this browser's storage holds all that is unsent. */
  kept = true;
  private sending?: Promise<void>;
  private retry = 0;

  /** `onAnswer` is given the whole mask when another window has changed it. */
  constructor(
    private readonly url: string,
    private readonly key: string,
    public revision: number,
    private readonly onAnswer: (mask?: Runs) => void,
  ) {
    const stored = inStorage((storage) => JSON.parse(storage.getItem(key) ?? "null"));
    this.unsent = stored ?? { strokes: [] };
  }

  get waiting(): boolean {
    return this.unsent.strokes.length > 0 || this.unsent.fields !== undefined;
  }

  add(fields: Fields, stroke?: Change) {
    this.unsent.fields = { ...fields };
    if (stroke) this.unsent.strokes.push(stroke);
    this.keep();
    this.flush();
  }

  /** Resolves, once the server has answered or failed to, with whether it has everything. */
  async flush(): Promise<boolean> {
    this.sending ??= this.send().finally(() => {
      this.sending = undefined;
    });
    await this.sending;
    return !this.waiting;
  }

  close() {
    Object.assign(this.unsent, { strokes: [], fields: undefined });
    this.trouble = undefined;
    this.keep();
  }

  private keep() {
    const write = (storage: Storage) => {
      storage.removeItem(this.key);
      if (this.waiting) storage.setItem(this.key, JSON.stringify(this.unsent));
      return true;
    };
    this.kept = inStorage(write) ?? !this.waiting;
  }

  private async send() {
    clearTimeout(this.retry);
    await Promise.resolve();
    while (this.waiting) {
      const { strokes, fields } = this.unsent;
      const [stroke] = strokes;
      const body = { ...stroke, base: this.revision, fields };
      try {
        const answer = await api<{ revision: number; mask?: Runs }>(
          "PATCH",
          this.url,
          body,
          patience(),
        );
        if (stroke) strokes.shift();
        if (this.unsent.fields === fields) this.unsent.fields = undefined;
        Object.assign(this, { revision: answer.revision, trouble: undefined });
        this.keep();
        this.onAnswer(answer.mask);
      } catch (error) {
        this.trouble = error;
        if (passing(error)) this.retry = window.setTimeout(() => this.flush(), RETRY_MS);
        return this.onAnswer();
      }
    }
  }
}
