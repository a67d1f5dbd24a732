/** The aided arm's part of the page: the model's findings, confidence and overlays. */

import { type Api, api } from "../api";
import { Voxels } from "../masks/voxels";
import type { Finding } from "../reading/findings";
import { passing, patience } from "../reading/trouble";
import { el, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Overlay, Triple, Viewer } from "../viewer/viewer";

interface Shown {
  call: Api.ModelCall;
  row: HTMLElement;
  overlay?: Overlay;
  centre?: Triple;
}

const COLOURS = ["#e0b565", "#6cb6d9", "#7fc49a", "#b49ae0", "#e88b84"];
const DASHES = [[], [6, 3], [2, 3], [8, 3, 2, 3], [1, 5]];
const RETRY_MS = 2000;

export class Aid {
  private shown: Shown[] = [];
  private current?: Shown;
  private visible = true;

  constructor(
    private readonly container: HTMLElement,
    private readonly viewer: Viewer,
    private readonly onPick: (finding: string) => void,
  ) {
    const group = "The model";
    keys.add(
      { key: ".", label: "Go to its next finding, to rate it", group, run: () => this.next() },
      { key: ",", label: "Hide or show its overlays", group, run: () => this.toggle() },
    );
  }

  clear() {
    Object.assign(this, { shown: [], current: undefined, visible: true });
    this.container.hidden = true;
    this.container.replaceChildren();
  }

  show(assignment: number, model: Api.Aid, findings: Finding[], asked: number) {
    const nameOf = (id: string) => findings.find((finding) => finding.id === id)?.name ?? id;
    this.shown = model.findings.map((call) => {
      const row = el(
        "button",
        { type: "button", tabIndex: -1, dataset: { finding: call.finding } },
        el("i"),
        el("span", {}, nameOf(call.finding), call.side && `, ${call.side}`),
        el("meter", { value: call.confidence, ariaLabel: "Confidence" }),
        el("b", { title: `Shown from ${call.threshold.toFixed(2)}` }, call.confidence.toFixed(2)),
      );
      const shown = { call, row };
      row.onclick = () => {
        row.blur();
        this.go(shown);
      };
      return shown;
    });
    const { unscored } = model;
    const some = `Findings that it has not scored: ${unscored.length}`;
    const lacking = el("p", { className: "muted" }, unscored.map(nameOf).join("; "));
    const nothing =
      unscored.length === asked ? "It has not scored this case." : "It found nothing.";
    const hint = [el("kbd", {}, "."), " next ", el("kbd", {}, ","), " overlays"];
    this.container.replaceChildren(
      el("h2", {}, "The model", this.shown.length > 0 && el("small", {}, ...hint)),
      ...(this.shown.length ? this.shown.map(({ row }) => row) : [el("p", {}, nothing)]),
      ...(unscored.length % asked ? [el("details", {}, el("summary", {}, some), lacking)] : []),
    );
    this.container.hidden = false;
    const masked = this.shown.filter(({ call }) => call.has_mask);
    for (const [number, shown] of masked.entries()) this.fetchOverlay(assignment, shown, number);
  }

  private async fetchOverlay(assignment: number, shown: Shown, number: number) {
    const url = `/api/v1/assignments/${assignment}/overlays/${shown.call.finding}`;
    const swatch = shown.row.firstElementChild as HTMLElement;
    try {
      const mask = await api<Api.ModelOverlay>("GET", url, undefined, patience());
      const grid = this.viewer.series(mask.series)?.grid;
      if (!grid || !this.shown.includes(shown)) return;
      const { slice, middle } = new Voxels(grid, mask.runs);
      const colour = COLOURS[number % COLOURS.length];
      const dash = DASHES[number % DASHES.length];
      shown.overlay = { series: mask.series, colour, style: "outline", dash, slice };
      shown.centre = middle && grid.toPatient(middle);
      setText(swatch, "");
      swatch.style.border = `2px ${dash.length ? "dashed" : "solid"} ${colour}`;
      this.paint();
    } catch (error) {
      Object.assign(swatch, { textContent: "⚠", title: "Its overlay could not be fetched." });
      const again = () =>
        this.shown.includes(shown) && this.fetchOverlay(assignment, shown, number);
      if (passing(error)) setTimeout(again, RETRY_MS);
    }
  }

  private go(shown: Shown | undefined) {
    if (!shown) return;
    this.current = shown;
    if (shown.centre && shown.overlay) {
      this.viewer.open(shown.overlay.series);
      this.viewer.goTo(shown.centre);
    }
    this.onPick(shown.call.finding);
  }

  private next() {
    const at = this.current ? this.shown.indexOf(this.current) : -1;
    this.go(this.shown[(at + 1) % this.shown.length]);
  }

  private toggle() {
    this.visible = !this.visible;
    this.paint();
  }

  private paint() {
    this.container.dataset.overlays = `${this.visible ? this.shown.filter((s) => s.overlay).length : 0}`;
    for (const { call, overlay } of this.shown) {
      this.viewer.setOverlay(call.finding, (this.visible && overlay) || null);
    }
  }
}
