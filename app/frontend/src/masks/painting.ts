/** A mask as it is painted: its voxels, its history of strokes, and its draft on the server. */

import { type Api, ApiError, api } from "../api";
import type { Series } from "../viewer/viewer";
import { History } from "./history";
import { type Fields, Outbox } from "./outbox";
import { type Change, isEmpty, type Runs, sameRuns, Voxels } from "./voxels";

/** Where the masks of one finding are saved. */
export interface MaskHome {
  assignment: number;
  /** Tells apart installations that have used one address, such as the case's id. */
  scope: string;
  /** The revision that is being amended, if one is. */
  replaces?: number;
  /** Given in a read, which has masks of several findings. */
  finding?: string;
  drafts: Pick<Api.DraftMask, "question" | "lesion" | "revision" | "mask">[];
}

const open = new Set<Painting>();
addEventListener("beforeunload", (event) => {
  if ([...open].some(({ outbox }) => outbox?.kept === false)) event.preventDefault();
});
addEventListener("pagehide", () => {
  for (const painting of open) painting.keepHistory();
});

export class Painting {
  readonly voxels: Voxels;
  /** There is none for a mask that is only on this page. */
  readonly outbox?: Outbox;
  /** The server is running a tool on the mask. */
  busy = false;
  /** What else of the answer is saved with its strokes. */
  fields: Fields | null = null;
  /** Another window's work has taken the place of this one's. */
  onTakeOver = (_: Fields) => {};
  private takeovers = 0;
  private readonly history: History;

  constructor(
    readonly series: Series,
    saved: { name: string; assignment: number; key: string; query: string } | undefined,
    draft: { revision: number; mask: Runs },
    private readonly onChange: (voxelsChanged: boolean) => void,
  ) {
    this.outbox =
      saved &&
      new Outbox(saved, draft.revision, (mask, fields) => {
        if (mask) this.restore(mask);
        if (fields) this.takeOver(fields);
        onChange(Boolean(mask));
      });
    this.voxels = new Voxels(series.grid);
    this.restore(draft.mask);
    this.history = new History(saved?.key, this.voxels);
    this.outbox?.flush();
    open.add(this);
  }

  get isEmpty(): boolean {
    return !this.voxels.paintedSlices.length;
  }

  get canUndo(): boolean {
    return this.history.done.length > 0;
  }

  get canRedo(): boolean {
    return this.history.undone.length > 0;
  }

  /** `change` must name only voxels that it changes, or else come with the way `back`. */
  edit(change: Change, back: Change = { paint: change.erase, erase: change.paint }) {
    if (isEmpty(change)) return;
    this.history.add([change, back]);
    this.send(change);
  }

  replace(mask: Runs) {
    const before = this.voxels.runs;
    if (this.busy || sameRuns(mask, before)) return;
    this.edit({ paint: mask, erase: before }, { paint: before, erase: mask });
  }

  travel(way: "undo" | "redo") {
    const change = this.busy ? undefined : this.history[way]();
    if (change) this.send(change);
  }

  /** Throws unless the server has the whole draft. */
  async saved() {
    const { takeovers, outbox } = this;
    if (outbox && !(await outbox.flush())) throw outbox.trouble;
    if (takeovers !== this.takeovers) throw new ApiError(412, "Look over the saved work first.");
  }

  /** Has the server run a tool on its copy. Resolves with whether anything changed. */
  async transform(tool: string, body: unknown): Promise<boolean> {
    const { outbox } = this;
    if (!outbox) return false;
    this.busy = true;
    this.onChange(false);
    try {
      await this.saved();
      const signal = AbortSignal.timeout(120_000);
      const url = outbox.url(`/${tool}`);
      const { revision, paint, erase } = await api<Api.MaskChange>("POST", url, body, { signal });
      const change = { paint, erase };
      this.voxels.apply(change);
      if (revision === outbox.revision + 1) outbox.revision = revision;
      if (!isEmpty(change)) this.history.add([change, { paint: erase, erase: paint }]);
      return !isEmpty(change);
    } finally {
      this.busy = false;
      // If the answer was lost, or another window has painted, this brings the server's mask.
      outbox.add(this.fields);
      this.onChange(true);
    }
  }

  keepHistory() {
    this.history.keep();
  }

  /** Call when it leaves the page. One that is `done` with is dropped from this browser too. */
  close(done: boolean) {
    open.delete(this);
    if (!done) return this.keepHistory();
    this.outbox?.close();
    this.history.clear();
  }

  private takeOver(fields: Fields) {
    this.history.clear();
    this.takeovers++;
    this.onTakeOver(fields);
  }

  private restore(mask: Runs) {
    this.voxels.reset(mask);
    for (const stroke of this.outbox?.unsent.strokes ?? []) this.voxels.apply(stroke);
  }

  private send(change: Change) {
    this.voxels.apply(change);
    this.outbox?.add(this.fields, change);
    this.onChange(true);
  }
}

/** One finding's masks: one for each question that is a mask, and for each lesion that is. */
export class Paintings {
  private readonly made = new Map<string, Painting>();

  constructor(
    private readonly name: string,
    private readonly home: MaskHome | undefined,
    private readonly onChange: (voxelsChanged: boolean) => void,
  ) {}

  get all(): Painting[] {
    return [...this.made.values()];
  }

  of(series: Series, question: string, lesion = ""): Painting {
    const { home, name } = this;
    const slot = {
      finding: home?.finding ?? "",
      question: question === "mask" ? "" : question,
      lesion,
    };
    const given = new URLSearchParams(Object.entries(slot).filter(([, value]) => value));
    if (home?.replaces) given.set("amending", "true");
    const query = given.size ? `?${given}` : "";
    const known = this.made.get(query);
    if (known) return known;
    const key = `radquorum mask ${home?.assignment} ${home?.scope}${query}${home?.replaces ?? ""}`;
    const saved = home && { name, assignment: home.assignment, key, query };
    const draft = home?.drafts.find((d) => d.question === question && (d.lesion ?? "") === lesion);
    const made = new Painting(series, saved, draft ?? { revision: 0, mask: [] }, this.onChange);
    this.made.set(query, made);
    return made;
  }

  async saved() {
    await Promise.all(this.all.map((painting) => painting.saved()));
  }

  close(done: boolean) {
    for (const painting of this.all) painting.close(done);
  }
}
