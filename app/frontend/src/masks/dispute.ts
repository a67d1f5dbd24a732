/** What an adjudicator has beyond a reader: the others' outlines, and a choice among them. */

import type { Api } from "../api";
import { byId, el } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Viewer } from "../viewer/viewer";
import { clearOutlines, showOutlines } from "./outlines";
import type { Target } from "./target";
import { sameRuns } from "./voxels";

export class Dispute {
  private target?: Target;
  private picked = -1;

  constructor(private readonly viewer: Viewer) {
    byId("use-fusion").onclick = () => this.useFusion();
    keys.add(
      { key: "f", label: "Take the fusion", group: "Findings", run: () => this.useFusion() },
      { key: "r", label: "Take the next reader's", group: "Findings", run: () => this.useNext() },
    );
  }

  /** An adjudicator starts from the fusion, and never from a side that is in dispute. */
  prepare(target: Target) {
    if (!target.info.draft.fields && !target.outbox.waiting) this.useFusion(target);
  }

  show(target: Target) {
    clearOutlines(this.viewer, this.target?.info);
    Object.assign(this, { target, picked: -1 });
    const { outcome = null, readers = [] } = target.info;
    const outlines = showOutlines(this.viewer, target.series, { outcome, readers }, (reader) => {
      const onclick = (event: Event) => {
        this.use(target, reader);
        (event.target as HTMLElement).blur();
      };
      return reader.not_seen ? undefined : el("button", { className: "link", onclick }, "Take");
    });
    byId("dispute").replaceChildren(outlines);
    byId("use-fusion").hidden = !outcome?.mask.length;
  }

  /** Which of the choices the mask on screen amounts to. */
  choice({ info, fields, voxels }: Target): { choice: string; reader?: string } {
    if (fields.not_seen) return { choice: "absent" };
    const { runs } = voxels;
    if (sameRuns(runs, info.outcome?.mask ?? [])) return { choice: "fusion" };
    const same = info.readers?.find(({ mask }) => sameRuns(runs, mask));
    return same ? { choice: "reader", reader: same.reader } : { choice: "edit" };
  }

  private use(target: Target, { mask, side }: Api.DrawnAnswer | Api.DrawnOutcome) {
    if (target.busy || target.submitted) return;
    target.replace(mask);
    target.set({ side: side ?? target.fields.side, not_seen: false });
  }

  private useFusion(target = this.target) {
    const outcome = target?.info.outcome;
    if (!outcome) return;
    const disputed = outcome.reasons.some(({ id }) => id === "side");
    this.use(target, { ...outcome, side: disputed ? null : outcome.side });
  }

  private useNext() {
    const readers = this.target?.info.readers?.filter(({ not_seen }) => !not_seen) ?? [];
    this.picked = (this.picked + 1) % readers.length;
    if (this.target && readers.length) this.use(this.target, readers[this.picked]);
  }
}
