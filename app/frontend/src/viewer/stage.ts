/** The panes and what they show. Tools and controls act on this, and it knows none of them. */

import type { Api } from "../api";
import type { Case, SeriesInfo } from "./case";
import { el } from "./dom";
import type { Triple } from "./grid";
import { Hanging } from "./hanging";
import { keyText } from "./keys";
import { Loader } from "./loader";
import { drawMarks, type Mark, type Sighting, sight } from "./marks";
import { Material } from "./material";
import type { Overlay } from "./overlays";
import { Pane } from "./pane";
import { PLANES } from "./planes";
import { type Slab, THIN } from "./reslice";
import type { Axes } from "./rigid";
import type { Series } from "./series";
import type { Tool } from "./tool";
import { Windows } from "./windows";

export type Layout = Api.OwnViewing["layout"];

const SERIES_IN: Record<Layout, number> = { single: 1, planes: 1, compare: 2, four: 4 };
const CINE_MS = 80;

/** Sends "case" when the case changes, and "view" after each drawing. */
export abstract class Stage extends EventTarget {
  readonly tools = new Map<string, Tool>();
  readonly windows = new Windows();
  readonly overlays = new Map<string, Overlay>();
  readonly marks = new Map<string, Mark[]>();
  /** Changes whenever an overlay's voxels may have. */
  overlayVersion = 0;
  tool!: Tool;
  layout: Layout = "single";
  /** The layout in which each case opens, as far as it has the series. */
  usualLayout: Layout = "single";
  slab: Slab = THIN;
  inverted = false;
  /** Call `redraw` after changing it. */
  overlaysHidden = false;
  /** Whether the keyboard is pointing, with the crosshair. */
  aiming = false;
  /** The pane on which keys act. */
  active!: Pane;
  protected readonly element = el("div", { className: "panes" });
  private readonly panes: Pane[] = [];
  private readonly loader = new Loader(
    () => ({ shown: this.needed, listed: this.all, upcoming: this.upcoming?.primary }),
    (series) => this.arrived(series),
  );
  private material?: Material;
  private upcoming?: Material;
  private hanging?: Hanging;
  private message = "";
  private frame = 0;
  private cine = 0;
  private firstDrawn?: () => void;

  get showing(): boolean {
    return this.hanging !== undefined;
  }

  get all(): Series[] {
    return this.material?.all ?? [];
  }

  get primary(): Series {
    return this.all[0];
  }

  /** The panes in use. The first is the main one, which shows the case's own study. */
  get shown(): Pane[] {
    return this.panes.filter(({ focus }) => focus);
  }

  /** The patient point at which the main series' planes cross. */
  get point(): Triple {
    return this.panes[0].focus.point;
  }

  /** The crosshair of the active pane. */
  get here(): { series: Series; point: Triple } {
    return { series: this.active.series, point: this.active.crosshair };
  }

  get linked(): boolean {
    return this.hanging?.linked ?? false;
  }

  get comparing(): boolean {
    return SERIES_IN[this.layout] > 1;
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
    this.hanging = new Hanging(material.all, () => this.turnPanes());
    const drawn = new Promise<void>((resolve) => {
      this.firstDrawn = resolve;
    });
    this.arrange(this.usualLayout);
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

  /** Shows a series in the active pane, but one of a related study never in the main pane. */
  open(id: SeriesInfo["id"]) {
    const series = this.series(id);
    const active = this.comparing ? this.panes.indexOf(this.active) : 0;
    if (series) this.hang(active || (series.study ? 1 : 0), series);
  }

  /** Shows a series in the main pane, or a related study's beside it, and goes to a point. */
  reveal(id: SeriesInfo["id"], point?: Triple) {
    const series = this.series(id);
    if (!series) return;
    const shown = this.shown.findIndex((pane) => pane.series === series);
    if (!series.study) this.hang(0, series);
    else this.hang(Math.max(shown, 1), series);
    if (!point) return;
    this.goTo(point, this.active.focus);
    for (const pane of this.shown) pane.bringIn(pane.focus.point);
  }

  nextSeries(steps: number) {
    const { all } = this;
    const series = all[(all.indexOf(this.active.series) + steps + all.length) % all.length];
    this.open(series.id);
  }

  arrange(wanted: Layout) {
    if (!this.hanging) return;
    this.hanging.fill(SERIES_IN[wanted]);
    const foci = this.hanging.foci.slice(0, SERIES_IN[wanted]);
    const layout = wanted !== "planes" && foci.length === 1 ? "single" : wanted;
    const views = foci.map((focus) => [focus, focus.plane] as const);
    for (const name of layout === "planes" ? PLANES : []) {
      if (name !== foci[0].plane) views.push([foci[0], name]);
    }
    while (this.panes.length < views.length) this.addPane();
    for (const [i, pane] of this.panes.entries()) {
      if (views[i]) pane.assign(...views[i]);
      else pane.release();
    }
    const changed = (layout === "planes") !== (this.layout === "planes");
    if (changed && ["window", "crosshair"].includes(this.tool.id)) {
      this.useTool(layout === "planes" ? "crosshair" : "window");
    }
    this.layout = layout;
    Object.assign(this.element.dataset, { layout, count: views.length });
    this.activate(this.active.focus ? this.active : this.panes[0]);
    this.loader.update();
  }

  link(linked: boolean) {
    this.hanging?.link(linked);
    this.refresh();
  }

  activate(active: Pane) {
    this.active = active;
    for (const pane of this.panes) pane.element.classList.toggle("active", pane === active);
    this.refresh();
  }

  nextPane() {
    const { shown } = this;
    this.activate(shown[(shown.indexOf(this.active) + 1) % shown.length]);
  }

  nextPlane() {
    const { focus } = this.active;
    focus.plane = PLANES[(PLANES.indexOf(focus.plane) + 1) % PLANES.length];
    this.arrange(this.layout);
  }

  /** Moves the crosshair, and so every plane, to a patient point. */
  goTo(point: Triple, focus = this.panes[0].focus) {
    this.hanging?.moveTo(focus, point);
    this.loader.update();
    this.refresh();
  }

  /** Lays the planes along other axes. With none, they are the acquired planes again. */
  turnTo(axes?: Axes, focus = this.active.focus) {
    this.message = "";
    this.hanging?.turnTo(focus, axes);
    this.turnPanes();
  }

  step(steps: number, wrap = false) {
    const { focus, facing } = this.active;
    this.goTo(focus.stepped(facing, steps, wrap), focus);
  }

  /** Moves the crosshair within the active pane, by whole voxels. */
  nudge(right: number, down: number) {
    const { focus, facing } = this.active;
    const [through, steps] = right ? [facing.right, right] : [facing.down, down];
    this.aiming = true;
    this.active.pointer = undefined;
    this.goTo(focus.stepped({ ...facing, through }, steps), focus);
    this.active.bringIn(focus.point);
  }

  play(playing: boolean) {
    clearInterval(this.cine);
    // Cine waits for a slice that has not arrived, so that it never passes over one.
    const advance = () => this.active.raster && !this.frame && this.step(1, true);
    this.cine = playing ? window.setInterval(advance, CINE_MS) : 0;
    this.refresh();
  }

  useTool(id: string) {
    this.takeUp(this.tools.get(id) ?? this.tool);
  }

  /** Goes back to the last tool that places no figures. */
  abstract putToolDown(): void;

  /** Whether the tool in use can act on a pane. */
  works(pane: Pane): boolean {
    return this.tool.anyPlane || !pane.oblique;
  }

  /** Tells the reader something on the active pane, until they next turn it or choose a tool. */
  say(message: string) {
    this.message = message;
    this.refresh();
  }

  /** Overlays last until the next case is shown. */
  setOverlay(name: string, overlay: Overlay | null) {
    if (overlay) this.overlays.set(name, overlay);
    else this.overlays.delete(name);
    this.redraw();
  }

  /** Replaces the marks of one layer. They last until the next case is shown. */
  setMarks(layer: string, marks: Mark[]) {
    this.marks.set(
      layer,
      marks.map((mark) => ({ ...mark })),
    );
    this.refresh();
  }

  /** The marks that show in a pane: those of one layer, or all. */
  sightings(pane: Pane, layer?: string): Sighting[] {
    const marks = layer ? (this.marks.get(layer) ?? []) : [...this.marks.values()].flat();
    return marks.flatMap((mark) => sight(mark, this.series(mark.series), pane) ?? []);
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

  protected addPane(): Pane {
    const pane = new Pane(this.element);
    this.panes.push(pane);
    return pane;
  }

  protected takeUp(tool: Tool) {
    const before = this.tool;
    if (tool === before) return;
    Object.assign(this, { tool, aiming: false, message: "" });
    before?.leave?.();
    this.element.dataset.tool = tool.id;
    this.refresh();
  }

  /** The series that are fetched whole, most important first. */
  private get needed(): Series[] {
    const inPanes = this.shown.map(({ series }) => series);
    return [...new Set([...inPanes, ...this.all.slice(0, 1), ...(this.hanging?.awaited ?? [])])];
  }

  private hang(slot: number, series: Series) {
    this.hanging?.hang(slot, series);
    this.arrange(slot && !this.comparing ? "compare" : this.layout);
    if (this.comparing) this.activate(this.panes[slot]);
  }

  private turnPanes() {
    for (const pane of this.shown) pane.turn();
    this.loader.update();
    this.refresh();
  }

  private reset(material: Material | undefined) {
    this.firstDrawn?.();
    this.play(false);
    this.tool.leave?.();
    Object.assign(this, { material, hanging: undefined, firstDrawn: undefined });
    Object.assign(this, { slab: THIN, inverted: false, aiming: false, message: "" });
    this.windows.reset();
    this.overlays.clear();
    this.marks.clear();
    for (const pane of this.panes) pane.release(pane !== this.panes[0] || !material?.primary);
    this.active = this.panes[0];
    this.dispatchEvent(new Event("case"));
  }

  private arrived(series: Series) {
    if (this.firstDrawn) return this.draw();
    const waiting = this.shown.filter((pane) => pane.waiting);
    // Reformats fill in by stages: cutting them again for every slice would hold up the keys.
    const due = series.decodedCount % 16 === 0 || series.decodedCount === series.grid.slices;
    const changed = waiting.some((pane) => due || !pane.reformatted);
    if (series.arrived === 1 || series.fault || changed) this.refresh();
  }

  private draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    if (!this.showing) return;
    for (const pane of this.shown) this.drawPane(pane);
    if (this.firstDrawn && this.panes[0].raster && this.windows.of(this.panes[0].series)) {
      performance.mark("first-slice");
      this.firstDrawn();
      this.firstDrawn = undefined;
    }
    this.dispatchEvent(new Event("view"));
  }

  private hintFor(pane: Pane): string {
    if (pane !== this.active) return "";
    if (this.works(pane)) return this.message || (this.tool.hint?.() ?? "");
    return keyText(`“${this.tool.label}” needs the acquired planes. Alt+h brings them back.`);
  }

  private drawPane(pane: Pane) {
    const { series } = pane;
    const { tool } = this;
    const window = this.windows.of(series);
    const overlays = this.overlaysHidden ? [] : [...this.overlays.values()];
    const aimed = ["crosshair", "turn"].includes(tool.id) || this.aiming;
    const context = pane.render({
      slab: this.slab,
      window,
      inverted: this.inverted,
      marked: tool.draw !== undefined || [...this.marks.values()].some(({ length }) => length),
      overlays: overlays.filter((each) => this.series(each.series) === series),
      overlayVersion: this.overlayVersion,
      crosshairs: this.layout === "planes" || aimed,
      note: this.hanging?.note(pane.focus) ?? "",
      hint: this.hintFor(pane),
    });
    if (context) drawMarks(context, this.sightings(pane), pane);
    if (context && this.works(pane)) tool.draw?.(context, pane);
    if (!pane.raster || !window || series !== this.primary || document.hidden) return;
    for (const seen of pane.slicesShown) this.viewed.add(seen);
  }
}
