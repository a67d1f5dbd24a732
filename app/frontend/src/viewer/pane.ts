/** One view of one series: the image, what is drawn over it, and the text in its corners. */

import { el, setText } from "./dom";
import type { Focus } from "./focus";
import { type Axis, type Grid, plus, type Triple } from "./grid";
import { cutObliquely } from "./oblique";
import { type Overlay, paint, type Tracing, trace } from "./overlays";
import { acquiredPlane, directionOf, letters, type Plane, type PlaneName, planeOf } from "./planes";
import { type Raster, reslice, rulerOf, type Slab, type Source, slabSlices, THIN } from "./reslice";
import { fitCanvas, Screen } from "./screen";
import type { Series } from "./series";
import { figure, reading, type Windowing } from "./windows";

export interface Scene {
  slab: Slab;
  window: Windowing | undefined;
  inverted: boolean;
  overlays: Overlay[];
  /** Changes whenever an overlay's voxels may have. */
  overlayVersion: number;
  crosshairs: boolean;
  note: string;
  /** What the reader can do next. */
  hint: string;
  /** Whether there are marks, or a tool has something to draw. */
  marked: boolean;
}

const SIDES = ["left", "right", "top", "bottom"] as const;
const PARTS = [...SIDES, "title", "place", "window", "probe", "status", "hint"] as const;
const CROSSHAIR_GAP = 14;

/** The width and height in mm of a series' own plane. */
function extentOf(grid: Grid, name: PlaneName): number[] {
  const { through, right, down } = planeOf(grid, name);
  return [right, down].map(({ axis }) => {
    const { count, step } = rulerOf(grid, axis);
    return step * (through.axis ? count : axis === 1 ? grid.rows : grid.columns);
  });
}

export class Pane {
  readonly element = el("div", { className: "pane" });
  focus!: Focus;
  /** The grid of the plane on screen, and how that plane lies in it. */
  grid!: Grid;
  facing!: Plane;
  /** What is on screen; undefined while its slices are awaited. */
  raster?: Raster;
  zoom = 1;
  /** mm from the image's centre to the pane's, rightwards and downwards. */
  pan = [0, 0];
  /** The pointer's place in CSS pixels, while it is over this pane. */
  pointer?: [number, number];
  private size = [0, 0];
  private extent = [1, 1];
  private slab = THIN;
  private readonly screen: Screen;
  private readonly canvas = el("canvas", { className: "pane-marks" });
  private readonly text = Object.fromEntries(
    PARTS.map((part) => [part, el("span", { className: `pane-${part}` })]),
  ) as Record<(typeof PARTS)[number], HTMLElement>;
  private cut = "";
  private drawn = "";
  private traced = "";
  private tracings: (Tracing | undefined)[] = [];

  constructor(parent: HTMLElement) {
    const image = el("div", { className: "pane-image" });
    this.element.append(image, this.canvas, ...Object.values(this.text));
    parent.append(this.element);
    this.screen = new Screen(image);
  }

  get series(): Series {
    return this.focus.series;
  }

  get plane(): PlaneName {
    return this.facing.name;
  }

  /** Unless it is `oblique`, the voxel axis held fixed: 0 for the acquired slices, 1 for rows. */
  get axis(): Axis {
    return this.facing.through.axis;
  }

  /** Whether it has been straightened or turned, so that it follows none of the voxels' axes. */
  get oblique(): boolean {
    return this.focus?.oblique ?? false;
  }

  get reformatted(): boolean {
    return this.oblique || this.axis !== 0;
  }

  /** Whether it has yet to show all that it will. */
  get waiting(): boolean {
    return this.element.hasAttribute("data-waiting");
  }

  /** CSS pixels to the mm. Turning the image leaves it as it is. */
  get scale(): number {
    if (!this.raster) return 1;
    return Math.min(...this.extent.map((mm, i) => this.size[i] / mm)) * this.zoom;
  }

  /** The patient directions that run rightwards and downwards on screen. */
  get directions(): [Triple, Triple] {
    return [directionOf(this.grid, this.facing.right), directionOf(this.grid, this.facing.down)];
  }

  /** The patient point of the crosshair, in this very plane. */
  get crosshair(): Triple {
    return this.flattened(this.focus.point);
  }

  /** The depths between which a point counts as being in the plane, or in its slab. */
  get span(): [number, number] {
    const { grid, axis, focus } = this;
    const depth = focus.depth(axis);
    const half = Math.max(this.slab.thickness, axis && grid.spacing(axis)) / 2;
    const [low, high] = axis ? [depth, depth] : grid.sliceSpan(focus.position(0)[0]);
    return [Math.min(low, depth - half), Math.max(high, depth + half)];
  }

  /** The acquired slices that it shows. A straightened plane shows those whose middles it holds. */
  get slicesShown(): number[] {
    const { grid } = this.series;
    if (!this.oblique) {
      return this.axis ? [] : slabSlices(grid, this.focus.position(0)[0], this.slab.thickness);
    }
    if (this.waiting || this.plane !== acquiredPlane(grid)) return [];
    const [low, high] = this.span;
    return [...grid.origins.keys()].filter((slice) => {
      const depth = this.depthOf(grid.toPatient([slice, grid.rows / 2, grid.columns / 2]));
      return depth >= low && depth <= high;
    });
  }

  assign(focus: Focus, plane: PlaneName) {
    this.element.hidden = false;
    if (this.focus === focus && this.plane === plane) return;
    this.focus = focus;
    this.element.dataset.plane = plane;
    this.extent = extentOf(focus.series.grid, plane);
    this.resetCamera();
    this.face(plane);
  }

  /** Follows its focus to another angle. The crosshair keeps its place on screen. */
  turn() {
    if (this.grid === this.focus.grid) return;
    const kept = this.raster && this.toCanvas(this.focus.point);
    this.face(this.plane);
    this.recut(this.slab);
    if (!kept || !this.raster || (!this.oblique && this.zoom === 1)) return this.resetCamera();
    const now = this.toCanvas(this.focus.point);
    this.pan = this.pan.map((mm, i) => mm + (now[i] - kept[i]) / this.scale);
  }

  /** Hides the pane and lets go of its series. Wiping is slow, and needless just before a drawing. */
  release(wipe = true) {
    if (this.element.hidden) return;
    this.element.hidden = true;
    Object.assign(this, { focus: undefined, pointer: undefined });
    this.forget();
    if (wipe) this.screen.clear();
  }

  resetCamera() {
    this.zoom = 1;
    this.pan = [0, 0];
  }

  /** Pans to a point if it is out of sight. */
  bringIn(point: Triple) {
    const place = this.raster ? this.toCanvas(point) : [];
    if (place.every((at, i) => at >= 0 && at <= this.size[i])) return;
    this.pan = this.pan.map((mm, i) => mm + (place[i] - this.size[i] / 2) / this.scale);
  }

  /** In mm along the plane's normal. */
  depthOf(point: Triple): number {
    return this.grid.toFrame(point)[this.axis];
  }

  /** The nearest point in the plane. */
  flattened(point: Triple): Triple {
    const { axis } = this;
    return plus(point, this.grid.directions[axis], this.focus.depth(axis) - this.depthOf(point));
  }

  /** CSS pixels from the pane's top left corner. */
  toCanvas(point: Triple): [number, number] {
    const place = this.grid.toFrame(point);
    const [x, y] = this.rulers().map(({ axis, start, step, count }, i) => {
      const fromCentre = ((place[axis] - start) / step - (count - 1) / 2) * Math.abs(step);
      return this.size[i] / 2 + (fromCentre - this.pan[i]) * this.scale;
    });
    return [x, y];
  }

  toPatient(canvas: [number, number]): Triple {
    const place: Triple = [0, 0, 0];
    place[this.axis] = this.focus.depth(this.axis);
    this.rulers().forEach(({ axis, start, step, count }, i) => {
      const fromCentre = (canvas[i] - this.size[i] / 2) / this.scale + this.pan[i];
      place[axis] = start + (fromCentre / Math.abs(step) + (count - 1) / 2) * step;
    });
    return this.grid.fromFrame(place);
  }

  /** Brings the raster up to date with the focus, without drawing. */
  recut(slab: Slab) {
    const { series, reformatted } = this;
    const depth = this.focus.depth(this.axis);
    const cut = `${depth} ${slab.thickness} ${slab.mode} ${reformatted && series.decodedCount}`;
    if (cut === this.cut && this.raster) return;
    const slice = (number: number) => (reformatted ? series.ready(number) : series.values(number));
    this.raster = this.cutFrom({ slice, outside: series.outside }, depth, slab);
    Object.assign(this, { cut, slab });
  }

  /** Gives the context on which marks and tools draw, in CSS pixels, if anything is to be drawn. */
  render(scene: Scene): CanvasRenderingContext2D | undefined {
    this.size = [this.element.clientWidth, this.element.clientHeight];
    if (!this.size[0] || !this.size[1]) return undefined;
    this.recut(scene.slab);
    const { raster } = this;
    const { window, inverted } = scene;
    const look = [window?.width, window?.centre, inverted, this.zoom, this.pan, this.size];
    const drawn = raster && window ? `${this.cut} ${look} ${devicePixelRatio}` : "nothing";
    if (drawn !== this.drawn) {
      if (raster && window) this.screen.draw(raster, window, inverted, this.scale, this.pan);
      else this.screen.clear();
      this.drawn = drawn;
    }
    this.annotate(scene);
    // Without a graphics card, even an empty layer over the image costs a third of each frame.
    const marked = scene.marked || scene.crosshairs || scene.overlays.length > 0;
    this.canvas.toggleAttribute("hidden", !(raster && window && marked));
    if (!raster || this.canvas.hidden) return undefined;
    fitCanvas(this.canvas, this.size[0], this.size[1]);
    const context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
    context.reset();
    // Chromium can go on showing the old overlays on a canvas that is only emptied.
    context.clearRect(0, 0, 1, 1);
    context.scale(devicePixelRatio, devicePixelRatio);
    this.drawOverlays(context, raster, scene);
    if (scene.crosshairs) this.drawCrosshairs(context);
    return context;
  }

  private face(plane: PlaneName) {
    this.grid = this.focus.grid;
    this.facing = this.focus.facing(plane);
    this.forget();
    SIDES.forEach((side, i) => {
      setText(this.text[side], letters(this.directions[i >> 1], i % 2 ? 1 : -1));
    });
  }

  private cutFrom(source: Source, depth: number, slab = THIN): Raster | undefined {
    const { grid, facing } = this;
    return this.oblique
      ? cutObliquely(this.series.grid, grid, facing, depth, source, slab)
      : reslice(grid, facing, depth, source, slab);
  }

  private forget() {
    this.raster = undefined;
    this.tracings = [];
    this.cut = this.drawn = this.traced = "";
  }

  private rulers() {
    return this.raster ? [this.raster.x, this.raster.y] : [];
  }

  private drawOverlays(context: CanvasRenderingContext2D, { x, y, depth }: Raster, scene: Scene) {
    const traced = `${depth} ${scene.overlayVersion}`;
    if (traced !== this.traced) {
      this.tracings = scene.overlays.map((overlay) => {
        const source = { slice: (n: number) => overlay.slice(n), outside: 0, labels: true };
        const raster = this.cutFrom(source, depth);
        return raster && trace(raster);
      });
      this.traced = traced;
    }
    const [width, height] = [x, y].map(({ step }) => Math.abs(step) * this.scale);
    const left = this.size[0] / 2 - this.pan[0] * this.scale - (x.count * width) / 2;
    const top = this.size[1] / 2 - this.pan[1] * this.scale - (y.count * height) / 2;
    const toScreen = new DOMMatrix([width, 0, 0, height, left, top]);
    paint(context, scene.overlays, this.tracings, toScreen);
  }

  private drawCrosshairs(context: CanvasRenderingContext2D) {
    const [x, y] = this.toCanvas(this.focus.point);
    const far = this.size[0] + this.size[1] + Math.abs(x) + Math.abs(y);
    context.strokeStyle = "#4fc3f7b0";
    context.beginPath();
    for (const side of [-1, 1]) {
      context.moveTo(x + side * CROSSHAIR_GAP, y);
      context.lineTo(x + side * far, y);
      context.moveTo(x, y + side * CROSSHAIR_GAP);
      context.lineTo(x, y + side * far);
    }
    context.stroke();
  }

  private annotate({ slab, window, inverted, crosshairs, note, hint }: Scene) {
    const { series, text, reformatted } = this;
    const [position, count] = this.focus.position(this.axis);
    const number = this.facing.through.sign > 0 ? position + 1 : count - position;
    const thick = `${slab.thickness} mm ${slab.mode === "max" ? "MIP" : "mean"}`;
    const thin = reformatted ? "reformat" : series.thickness(position);
    const kind = `${this.oblique ? "oblique " : ""}${slab.thickness ? thick : thin}`;
    const levels = window ? `W ${figure(window.width)}  L ${figure(window.centre)}` : "";
    setText(text.title, [series.study, series.label, note].filter(Boolean).join("\n"));
    setText(text.place, `${this.plane} ${number} / ${count}\n${kind}`);
    setText(text.window, inverted ? `${levels}  inverted` : levels);
    setText(text.hint, hint);
    const probed = this.pointer ? this.toPatient(this.pointer) : crosshairs && this.focus.point;
    const value = this.raster && probed ? this.shownValue(probed, slab) : undefined;
    setText(text.probe, value === undefined ? "" : reading(series, value));
    const share = Math.floor((100 * series.decodedCount) / series.grid.slices);
    let status = !(this.raster && window) && "Loading…";
    if (reformatted && share < 100) status = `Loading, ${share}%`;
    if (status && series.fault) status = series.fault;
    if (!reformatted && series.damaged(position)) status = "This slice is damaged. Flag the case.";
    setText(text.status, status || "");
    this.element.toggleAttribute("data-waiting", Boolean(status));
  }

  /** The acquired voxel at a point; on a slab, the value that the slab shows there. */
  private shownValue(point: Triple, slab: Slab): number | undefined {
    if (!slab.thickness || !this.raster) return this.series.value(this.series.grid.toIndex(point));
    const place = this.grid.toFrame(point);
    const { data, x, y } = this.raster;
    const [column, row] = [x, y].map((r) => Math.round((place[r.axis] - r.start) / r.step));
    return column >= 0 && column < x.count ? data[row * x.count + column] : undefined;
  }
}
