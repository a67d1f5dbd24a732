/** Sends a draft's strokes in order, and keeps each in this browser until the server has it. */

import { type Api, api } from "../api";
import { inStorage } from "../reading/drafts";
import { doubtLease, keepMine } from "../reading/notices";
import { passing, patience } from "../reading/trouble";
import type { Change, Runs } from "./voxels";

export type Side = Api.Laterality;

export type Fields = Api.DraftFields;

const RETRY_MS = 2000;

interface Unsent {
  strokes: Change[];
  fields?: Fields;
  /** The revision of the server's draft that they were made on. */
  base?: number;
}

const summary = (fields?: Fields | null) =>
  [fields?.not_seen ? "not seen" : fields?.side, fields?.comment && `“${fields.comment}”`]
    .filter(Boolean)
    .join("; ");

export class Outbox {
  readonly unsent: Unsent;
  /** Why the last attempt failed, if it did. */
  trouble?: unknown;
  /** Whether this browser's storage holds all that is unsent. */
  kept = true;
  private sending?: Promise<void>;
  private retry = 0;

  /** `onAnswer` is given the whole mask when another window has changed it, and that window's
   * fields too if its work takes the place of this one's. */
  constructor(
    private readonly assignment: number,
    private readonly name: string,
    private readonly key: string,
    public revision: number,
    private readonly onAnswer: (mask?: Runs, fields?: Fields) => void,
  ) {
    const stored = inStorage((storage) => JSON.parse(storage.getItem(key) ?? "null"));
    this.unsent = stored ?? { strokes: [] };
    this.revision = this.unsent.base ?? revision;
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
      if (this.waiting)
        storage.setItem(this.key, JSON.stringify({ ...this.unsent, base: this.revision }));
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
        const url = `/api/v1/assignments/${this.assignment}/mask`;
        const answer = await api<Api.StrokeReply>("PATCH", url, body, patience());
        if (answer.lost) doubtLease(this.assignment);
        if (answer.refused) {
          await this.meet(answer);
          continue;
        }
        if (stroke) strokes.shift();
        if (this.unsent.fields === fields) this.unsent.fields = undefined;
        Object.assign(this, { revision: answer.revision, trouble: undefined });
        this.keep();
        this.onAnswer(answer.mask);
      } catch (error) {
        this.trouble = error;
        if (passing(error)) this.retry = window.setTimeout(() => this.flush(), RETRY_MS);
        else doubtLease(this.assignment);
        return this.onAnswer();
      }
    }
  }

  private async meet({ revision, mask, fields }: Api.StrokeReply) {
    const { strokes, fields: own } = this.unsent;
    const unsent = `${strokes.length} unsaved ${strokes.length === 1 ? "stroke" : "strokes"}`;
    const theirs = [mask?.length ? "a mask" : "no mask", summary(fields)]
      .filter(Boolean)
      .join("; ");
    const mine = [strokes.length && `${unsent}, to go on top of it`, summary(own)]
      .filter(Boolean)
      .join("; ");
    const mineStays = await keepMine(theirs, mine || "no side or comment", this.name);
    this.revision = revision;
    if (mineStays) this.keep();
    else this.close();
    this.onAnswer(mask, mineStays ? undefined : (fields ?? {}));
  }
}
