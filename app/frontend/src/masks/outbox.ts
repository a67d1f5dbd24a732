/** Sends a draft's strokes in order, and keeps each in this browser until the server has it. */

import { type Api, api } from "../api";
import { inStorage } from "../reading/drafts";
import { doubtLease, keepMine } from "../reading/notices";
import { passing, patience } from "../reading/trouble";
import type { Change, Runs } from "./voxels";

export type Fields = Api.DraftFields;

const RETRY_MS = 2000;

interface Unsent {
  strokes: Change[];
  /** Null only asks the server whether it has a newer mask. */
  fields?: Fields | null;
  /** The revision of the server's draft that they were made on. */
  base?: number;
}

interface Address {
  assignment: number;
  /** Says which of the assignment's masks it is. */
  query: string;
  /** In this browser's storage. */
  key: string;
  name: string;
}

function summary(fields?: Fields | null): string {
  const answers = [fields?.side, ...Object.values(fields?.answers ?? {})];
  const said = fields?.not_seen ? ["not seen"] : answers.filter((each) => typeof each === "string");
  return [...said, fields?.comment && `“${fields.comment}”`].filter(Boolean).join("; ");
}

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
    private readonly address: Address,
    public revision: number,
    private readonly onAnswer: (mask?: Runs, fields?: Fields) => void,
  ) {
    const stored = inStorage((storage) => JSON.parse(storage.getItem(address.key) ?? "null"));
    this.unsent = stored ?? { strokes: [] };
    this.revision = this.unsent.base ?? revision;
  }

  get waiting(): boolean {
    return this.unsent.strokes.length > 0 || this.unsent.fields !== undefined;
  }

  url(path = ""): string {
    return `/api/v1/assignments/${this.address.assignment}/mask${path}${this.address.query}`;
  }

  add(fields: Fields | null, stroke?: Change) {
    this.unsent.fields = fields && { ...fields };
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
      storage.removeItem(this.address.key);
      if (this.waiting)
        storage.setItem(this.address.key, JSON.stringify({ ...this.unsent, base: this.revision }));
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
        const answer = await api<Api.StrokeReply>("PATCH", this.url(), body, patience());
        if (answer.lost) doubtLease(this.address.assignment);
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
        else doubtLease(this.address.assignment);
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
    const mineStays = await keepMine(theirs, mine || "no answers or comment", this.address.name);
    this.revision = revision;
    if (mineStays) this.keep();
    else this.close();
    this.onAnswer(mask, mineStays ? undefined : (fields ?? {}));
  }
}
