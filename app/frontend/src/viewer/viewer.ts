/** The image viewer that every page embeds. docs/reading.md describes its parts. */

import "../styles/workbench.css";
import type { Case, SeriesInfo } from "./case";
import { Controls } from "./controls";
import { el, setText } from "./dom";
import { Focus } from "./focus";
import { plus, type Triple } from "./grid";
import { Loader } from "./loader";
import { Material } from "./material";
import { Measurements } from "./measurements";
import { navigationTools } from "./navigation";
import type { Overlay } from "./overlays";
import { Pane } from "./pane";
import { PLANES } from "./planes";
import { listen, type Tool } from "./pointer";
import { type Slab, slabSlices, THIN } from "./reslice";
import type { Series } from "./series";
import { Thumbnails } from "./thumbnails";
import { firstWindow, PRESETS, type Windowing } from "./windows";

export type { Case } from "./case";
export type { Grid, Triple } from "./grid";
export type { Overlay } from "./overlays";
export type { Pane } from "./pane";
export type { Pointed, Tool } from "./pointer";
export type { Series } from "./series";

type Arrangement = "single" | "planes" | "compare";
const CINE_MS = 80;

/** Sends "view" after each drawing, for a page that follows the slice or the share viewed. */
export class Viewer extends EventTarget {
  readonly tools = new Map<string, Tool>();
  readonly measurements = new Measurements();
  tool!: Tool;
  arrangement: Arrangement = "single";
  slab: Slab = THIN;
  /** Call `redraw` after changing it. */
  overlaysHidden = false;
  /** The pane on which keys act. */
  active: Pane;
  private readonly panes: Pane[];
  private readonly stage = el("div", { className: "panes" });
  private readonly spoken = el("output", { className: "unseen" });
  private readonly thumbnails = new Thumbnails((series) => this.open(series.id));
  private readonly controls: Controls;
  private readonly loader: Loader;
  private readonly overlays = new Map<string, Overlay>();
  private overlayVersion = 0;
  private material?: Material;
  private upcoming?: Material;
  /** What the main panes show, then what the comparison pane does. */
  private foci: Focus[] = [];
  /** From the main point to the comparison's, while their scrolling is linked. */
  private offset?: Triple;
  private windows = new Map<Series | "HU", Windowing>();
  private frame = 0;
  private cine = 0;
  private shown?: () => void;

  constructor(
    private readonly container: HTMLElement,
    { digitsTaken = false } = {},
  ) {
    super();
    this.controls = new Controls(this, digitsTaken);
    container.classList.add("viewer");
    if (container.closest(".workbench")) document.body.classList.add("at-workbench");
    container.append(this.controls.element, this.thumbnails.element, this.stage, this.spoken);
    // A click here leaves the keyboard with the page, so that Space and Enter keep their meaning.
    container.addEventListener("click", () => (document.activeElement as HTMLElement)?.blur());
    this.panes = PLANES.map(() => new Pane(this.stage));
    this.active = this.panes[0];
    for (const pane of this.panes) listen(this, pane);
    for (const tool of [...navigationTools(this), ...this.measurements.tools]) this.addTool(tool);
    this.loader = new Loader(
      () => ({ shown: this.onScreen, listed: this.all, upcoming: this.upcoming?.primary }),
      (series) => this.arrived(series),
    );
    this.useTool("window");
    this.clear();
    new ResizeObserver(() => this.refresh()).observe(this.stage);
  }

  get showing(): boolean {
    return this.foci.length > 0;
  }

  get all(): Series[] {
    return this.material?.all ?? [];
  }

  get primary(): Series {
    return this.all[0];
  }

  /** The patient point at which the main series' planes cross. */
  get point(): Triple {
    return this.foci[0].point;
  }

  get linked(): boolean {
    return this.offset !== undefined;
  }

  get playing(): boolean {
    return this.cine !== 0;
  }

  /** The primary series' slices that have been on screen. A page may add those of a draft. */
  get viewed(): Set<number> {
    return this.material?.viewed ?? new Set();
  }

  get viewedShare(): number {
    return this.material ? this.viewed.size / this.primary.grid.slices : 0;
  }

  series(id: SeriesInfo["id"]): Series | undefined {
    return this.all.find((series) => String(series.id) === String(id));
  }

  /** Frees the last case. Resolves when the first slice is drawn, or another case takes over. */
  show(shown: Case): Promise<void> {
    const material = this.upcoming?.matches(shown) ? this.upcoming : new Material(shown);
    if (material === this.upcoming) this.upcoming = undefined;
    this.reset(material);
    if (!material.primary) return Promise.resolve();
    this.foci = [new Focus(material.primary)];
    const drawn = new Promise<void>((resolve) => {
      this.shown = resolve;
    });
    this.arrange(this.arrangement === "planes" ? "planes" : "single");
    this.draw();
    return drawn;
  }

  /** Starts to fetch the next case, behind this one. */
  prefetch(next: Case | undefined) {
    if (!next || !this.upcoming?.matches(next)) this.upcoming = next && new Material(next);
    this.loader.update();
  }

  clear() {
    this.reset(undefined);
    this.loader.update();
  }

  /** Shows a series: one of a related study beside the case's, and any other in the active pane. */
  open(id: SeriesInfo["id"]) {
    const series = this.series(id);
    if (!series) return;
    const beside = Boolean(series.study) || this.active.focus === this.foci[1];
    const slot = beside ? 1 : 0;
    const before = this.foci[slot];
    if (before?.series !== series) {
      const focus = new Focus(series);
      // Series of one study share their coordinates, so the reader keeps their place.
      focus.moveTo(before?.series.study === series.study ? before.point : focus.point);
      this.foci[slot] = focus;
      if (before && before.series !== this.primary) before.series.shrink();
      if (this.foci[1]) this.align();
    }
    this.arrange(beside ? "compare" : this.arrangement);
    if (beside) this.activate(this.panes[1]);
  }

  nextSeries(steps: number) {
    const { all } = this;
    const series = all[(all.indexOf(this.active.series) + steps + all.length) % all.length];
    this.open(series.id);
  }

  arrange(arrangement: Arrangement) {
    const [main, other] = this.foci;
    if (arrangement === "compare" && !other) {
      const rest = this.all.filter((series) => series !== main.series);
      const series = rest.find(({ study }) => study) ?? rest[0];
      if (!series) return;
      this.foci[1] = new Focus(series);
      this.align();
    }
    const views = this.foci
      .slice(0, arrangement === "compare" ? 2 : 1)
      .map((f) => [f, f.plane] as const);
    if (arrangement === "planes") {
      views.push(
        ...PLANES.filter((name) => name !== main.plane).map((name) => [main, name] as const),
      );
    }
    for (const [i, pane] of this.panes.entries()) {
      if (views[i]) pane.assign(...views[i]);
      else pane.release();
    }
    if (arrangement !== this.arrangement && ["window", "crosshair"].includes(this.tool.id)) {
      this.useTool(arrangement === "planes" ? "crosshair" : "window");
    }
    this.arrangement = this.stage.dataset.arrangement = arrangement;
    this.activate(this.active.focus ? this.active : this.panes[0]);
    this.loader.update();
  }

  link(linked: boolean) {
    const [main, other] = this.foci;
    this.offset = linked && other ? plus(other.point, main.point, -1) : undefined;
    this.refresh();
  }

  activate(active: Pane) {
    this.active = active;
    for (const pane of this.panes) pane.element.classList.toggle("active", pane === active);
    this.refresh();
  }

  nextPane() {
    const panes = this.panes.filter(({ focus }) => focus);
    this.activate(panes[(panes.indexOf(this.active) + 1) % panes.length]);
  }

  nextPlane() {
    const { focus } = this.active;
    focus.plane = PLANES[(PLANES.indexOf(focus.plane) + 1) % PLANES.length];
    this.arrange(this.arrangement);
  }

  /** Moves the crosshair, and so every plane, to a patient point. */
  goTo(point: Triple, focus = this.foci[0]) {
    focus.moveTo(point);
    const main = focus === this.foci[0];
    if (this.offset) this.foci[+main].moveTo(plus(point, this.offset, main ? 1 : -1));
    this.loader.update();
    this.refresh();
  }

  step(steps: number, wrap = false) {
    const { focus, layout } = this.active;
    this.goTo(focus.stepped(layout, steps, wrap), focus);
  }

  /** Moves the crosshair within the active pane, by whole voxels. */
  nudge(right: number, down: number) {
    const { focus, layout } = this.active;
    const [through, steps] = right ? [layout.right, right] : [layout.down, down];
    if (this.arrangement !== "planes") this.useTool("crosshair");
    this.goTo(focus.stepped({ ...layout, through }, steps), focus);
  }

  play(playing: boolean) {
    clearInterval(this.cine);
    // Cine waits for a slice that has not arrived, so that it never passes over one.
    const advance = () => this.active.raster && !this.frame && this.step(1, true);
    this.cine = playing ? window.setInterval(advance, CINE_MS) : 0;
    this.refresh();
  }

  setSlab(slab: Slab) {
    this.slab = slab;
    this.refresh();
  }

  /** CT series share one window, so that a comparison is like for like. */
  windowOf(series: Series): Windowing | undefined {
    const key = series.inHounsfield ? "HU" : series;
    const window = this.windows.get(key) ?? firstWindow(series);
    if (window) this.windows.set(key, window);
    return window;
  }

  setWindow(window: Windowing) {
    const { series } = this.active;
    this.windows.set(series.inHounsfield ? "HU" : series, window);
    this.refresh();
  }

  /** On a series that is not in HU, any preset brings back its first window. */
  usePreset(preset: (typeof PRESETS)[number]) {
    this.windows.set("HU", preset).delete(this.active.series);
    this.refresh();
  }

  addTool(tool: Tool) {
    this.tools.set(tool.id, tool);
    this.controls.addTool(tool);
    this.refresh();
  }

  useTool(id: string) {
    this.tool = this.tools.get(id) ?? this.tool;
    this.stage.dataset.tool = this.tool.id;
    this.refresh();
  }

  /** Overlays last until the next case is shown. */
  setOverlay(name: string, overlay: Overlay | null) {
    if (overlay) this.overlays.set(name, overlay);
    else this.overlays.delete(name);
    this.redraw();
  }

  /** Call when an overlay's voxels have changed. */
  redraw() {
    this.overlayVersion++;
    this.refresh();
  }

  /** Draws on the next frame, reusing whatever is unchanged. */
  refresh() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  private get onScreen(): Series[] {
    const inPanes = this.panes.flatMap(({ focus }) => (focus ? focus.series : []));
    return [...new Set([...inPanes, ...this.all.slice(0, 1)])];
  }

  private reset(material: Material | undefined) {
    this.shown?.();
    this.play(false);
    Object.assign(this, { material, foci: [], offset: undefined, shown: undefined, slab: THIN });
    this.windows = new Map([["HU", PRESETS[0]]]);
    this.overlays.clear();
    this.measurements.clear();
    for (const pane of this.panes) pane.release(pane !== this.panes[0] || !material?.primary);
    this.active = this.panes[0];
    this.thumbnails.list(this.all);
    this.container.classList.toggle("vacant", !material);
  }

  /** Within a study the coordinates agree. Between studies, the two series' centres are matched. */
  private align() {
    const [main, other] = this.foci;
    const apart = plus(other.series.grid.centre, main.series.grid.centre, -1);
    this.offset = main.series.study === other.series.study ? [0, 0, 0] : apart;
    other.moveTo(plus(main.point, this.offset));
  }

  private arrived(series: Series) {
    if (this.shown) return this.draw();
    const waiting = this.panes.some((pane) => pane.focus && (pane.axis || !pane.raster));
    const whole = series.decodedCount === series.grid.slices;
    // Reformats fill in by stages: cutting them again for every slice would hold up the keys.
    const stage = series.decodedCount % 16 === 0 || whole || !this.active.raster;
    if (series.arrived === 1 || series.fault || (waiting && stage)) this.refresh();
  }

  private draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    if (!this.showing) return;
    for (const pane of this.panes) if (pane.focus) this.drawPane(pane);
    if (this.shown && this.panes[0].raster) {
      performance.mark("first-slice");
      this.shown();
      this.shown = undefined;
    }
    this.controls.update();
    this.thumbnails.update(this.panes.flatMap(({ focus }) => (focus ? focus.series : [])));
    setText(this.spoken, this.measurements.results(this.active).join("; "));
    this.dispatchEvent(new Event("view"));
  }

  private drawPane(pane: Pane) {
    const { series } = pane;
    const unlinked = pane.focus === this.foci[1] && !this.linked;
    const tools = [...this.tools.values()].filter(
      (tool) => tool.draw && (tool === this.tool || tool.lasting?.()),
    );
    const window = this.windowOf(series);
    const overlays = this.overlaysHidden ? [] : [...this.overlays.values()];
    const context = pane.render({
      slab: this.slab,
      window,
      marked: tools.length > 0,
      overlays: overlays.filter((each) => this.series(each.series) === series),
      overlayVersion: this.overlayVersion,
      crosshairs: this.arrangement === "planes" || this.tool.id === "crosshair",
      note: unlinked ? "Not linked" : "",
    });
    for (const tool of tools) {
      if (!context) break;
      context.save();
      tool.draw?.(context, pane);
      context.restore();
    }
    if (!pane.raster || !window || series !== this.primary || pane.axis || document.hidden) return;
    const [slice] = pane.focus.position(0);
    for (const seen of slabSlices(series.grid, slice, this.slab.thickness)) this.viewed.add(seen);
  }
}
