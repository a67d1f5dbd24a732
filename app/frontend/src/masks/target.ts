/** One finding of the case on screen: its mask, side and history of strokes. */

import { type Api, ApiError, api } from "../api";
import type { Series } from "../viewer/viewer";
import { type Fields, Outbox } from "./outbox";
import { type Change, isEmpty, type Runs, Voxels } from "./voxels";

/** A change, and the one that takes it back. */
type Step = [Change, Change];
const MOST_STEPS = 500;

export class Target {
  readonly url: string;
  readonly voxels: Voxels;
  readonly outbox: Outbox;
  readonly fields: Fields;
  /** The server is running a tool on the mask. */
  busy = false;
  submitted = false;
  /** It has been on screen. */
  opened = false;
  /** How often another window's work has taken the place of this one's. */
  takeovers = 0;
  private done: Step[] = [];
  private undone: Step[] = [];

  constructor(
    readonly info: Api.TargetWork,
    readonly series: Series,
    scope: string,
    private readonly onChange: (voxelsChanged: boolean) => void,
  ) {
    this.url = `/api/v1/assignments/${info.assignment}`;
    const key = `radquorum mask ${info.assignment} ${scope}`;
    this.outbox = new Outbox(
      info.assignment,
      info.name,
      key,
      info.draft.revision,
      (mask, fields) => {
        if (fields) this.takeOver(fields);
        if (mask) this.restore(mask);
        onChange(Boolean(mask));
      },
    );
    this.fields = { ...(this.outbox.unsent.fields ?? info.draft.fields) };
    this.voxels = new Voxels(series.grid);
    this.restore(info.draft.mask);
    this.outbox.flush();
  }

  get canUndo(): boolean {
    return this.done.length > 0;
  }

  get canRedo(): boolean {
    return this.undone.length > 0;
  }

  /** What is still needed before it can be submitted. */
  get lacking(): string[] {
    if (this.fields.not_seen || this.submitted) return [];
    return [
      ...(this.info.needs_mask && !this.voxels.paintedSlices.length ? ["a mask"] : []),
      ...(this.info.needs_side && !this.fields.side ? ["a side"] : []),
    ];
  }

  set(fields: Fields) {
    this.outbox.add(Object.assign(this.fields, fields));
    this.onChange(false);
  }

  /** `change` must name only voxels that it changes, or else come with the way `back`. */
  edit(change: Change, back: Change = { paint: change.erase, erase: change.paint }) {
    if (isEmpty(change)) return;
    this.remember([change, back]);
    this.send(change);
  }

  replace(mask: Runs) {
    const before = this.voxels.runs;
    this.edit({ paint: mask, erase: before }, { paint: before, erase: mask });
  }

  undo() {
    this.travel(this.done, this.undone);
  }

  redo() {
    this.travel(this.undone, this.done);
  }

  /** Throws unless the server has the whole draft. */
  async saved() {
    const { takeovers } = this;
    if (!(await this.outbox.flush())) throw this.outbox.trouble;
    if (takeovers !== this.takeovers) throw new ApiError(412, "Look over the saved work first.");
  }

  /** Has the server run a tool on its copy. Resolves with whether anything changed. */
  async transform(tool: string, body: unknown): Promise<boolean> {
    this.busy = true;
    this.onChange(false);
    try {
      await this.saved();
      const signal = AbortSignal.timeout(120_000);
      const url = `${this.url}/mask/${tool}`;
      const { revision, paint, erase } = await api<Api.MaskChange>("POST", url, body, { signal });
      const change = { paint, erase };
      this.voxels.apply(change);
      if (revision === this.outbox.revision + 1) this.outbox.revision = revision;
      if (!isEmpty(change)) this.remember([change, { paint: erase, erase: paint }]);
      return !isEmpty(change);
    } finally {
      this.busy = false;
      // If the answer was lost, or another window has painted, this brings the server's mask.
      this.outbox.add(this.fields);
      this.onChange(true);
    }
  }

  /** Another window's work has taken the place of this one's. */
  private takeOver(fields: Fields) {
    Object.assign(this.fields, { side: null, not_seen: false, comment: "" }, fields);
    Object.assign(this, { done: [], undone: [] });
    this.takeovers++;
  }

  private restore(mask: Runs) {
    this.voxels.reset(mask);
    for (const stroke of this.outbox.unsent.strokes) this.voxels.apply(stroke);
  }

  private remember(step: Step) {
    this.done = [...this.done.slice(-MOST_STEPS), step];
    this.undone = [];
  }

  private travel(from: Step[], to: Step[]) {
    const step = this.busy || this.submitted ? undefined : from.pop();
    if (!step) return;
    to.push([step[1], step[0]]);
    this.send(step[1]);
  }

  private send(change: Change) {
    this.voxels.apply(change);
    this.outbox.add(this.fields, change);
    this.onChange(true);
  }
}
