/** The steps that can be undone and redone. They outlast a reload, in the tab's own storage. */

import type { Change, Voxels } from "./voxels";

/** A change, and the one that takes it back. */
type Step = [Change, Change];

const MOST_STEPS = 500;
/** The tab's storage holds about five million, and has other uses. */
const MOST_CHARACTERS = 1e6;

/** Steps fit only the very mask that they led to. */
const fingerprint = ({ runs }: Voxels) =>
  runs.reduce((hash, run) => (Math.imul(hash, 16777619) ^ run) >>> 0, runs.length);

/** Storage may be full or forbidden. Undefined then. */
function inTab<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export class History {
  done: Step[] = [];
  undone: Step[] = [];

  /** With no `key`, nothing is kept. */
  constructor(
    private readonly key: string | undefined,
    private readonly voxels: Voxels,
  ) {
    const kept = key && inTab((storage) => JSON.parse(storage.getItem(key) ?? "null"));
    if (kept && kept.mask === fingerprint(voxels)) [this.done, this.undone] = kept.steps;
  }

  add(step: Step) {
    this.done = [...this.done.slice(-MOST_STEPS), step];
    this.undone = [];
  }

  /** Gives the change to make, if there is one. */
  undo(): Change | undefined {
    return this.move(this.done, this.undone);
  }

  redo(): Change | undefined {
    return this.move(this.undone, this.done);
  }

  /** Called as the page is left, so that painting pays nothing. It keeps the latest that fit. */
  keep() {
    const { key, done, undone } = this;
    if (!key || !(done.length + undone.length)) return;
    const mask = fingerprint(this.voxels);
    for (let count = Math.max(done.length, undone.length); count; count >>= 1) {
      const text = JSON.stringify({ mask, steps: [done.slice(-count), undone.slice(-count)] });
      if (text.length > MOST_CHARACTERS) continue;
      if (inTab((storage) => storage.setItem(key, text) ?? true)) return;
    }
  }

  clear() {
    Object.assign(this, { done: [], undone: [] });
    inTab((storage) => storage.removeItem(this.key ?? ""));
  }

  private move(from: Step[], to: Step[]): Change | undefined {
    const step = from.pop();
    if (step) to.push([step[1], step[0]]);
    return step?.[1];
  }
}
