/** One view of one series: the image, what is drawn over it, and the text in its corners. */

import { el, setText } from "./dom";
import type { Focus } from "./focus";
import type { Axis, Triple } from "./grid";
import { type Overlay, paint, type Tracing, trace } from "./overlays";
import { letters, type Plane, type PlaneName, planeOf } from "./planes";
import { type Raster, reslice, type Slab } from "./reslice";
import { fitCanvas, Screen } from "./screen";
import type { Series } from "./series";
import { figure, reading, type Windowing } from "./windows";

export interface Scene {
  slab: Slab;
  window: Windowing | undefined;
  overlays: Overlay[];
  /** Changes whenever an overlay's voxels may have. */
  overlayVersion: number;
  crosshairs: boolean;
  note: string;
  /** Whether a tool has something to draw. */
  marked: boolean;
}

const SIDES = ["left", "right", "top", "bottom"] as const;
const PARTS = [...SIDES, "title", "place", "window", "probe", "status"] as const;
const CROSSHAIR_GAP = 14;

export class Pane {
  readonly element = el("div", { className: "pane" });
  focus!: Focus;
  layout!: Plane;
  /** What is on screen; undefined while its slices are awaited. */
  raster?: Raster;
  zoom = 1;
  /** mm from the image's centre to the pane's, rightwards and downwards. */
  pan = [0, 0];
  /** The pointer's place in CSS pixels, while it is over this pane. */
  pointer?: [number, number];
  private size = [0, 0];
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
    return this.layout.name;
  }

  /** The voxel axis held fixed: 0 for the acquired slices, 1 for rows and 2 for columns. */
  get axis(): Axis {
    return this.layout.through.axis;
  }

  /** CSS pixels to the mm. */
  get scale(): number {
    if (!this.raster) return 1;
    const fits = [this.raster.x, this.raster.y].map(
      ({ count, step }, i) => this.size[i] / Math.abs(count * step),
    );
    return Math.min(...fits) * this.zoom;
  }

  assign(focus: Focus, plane: PlaneName) {
    this.element.hidden = false;
    if (this.focus === focus && this.plane === plane) return;
    this.focus = focus;
    this.layout = planeOf(focus.series.grid, plane);
    this.element.dataset.plane = plane;
    this.resetCamera();
    this.forget();
    const { directions } = focus.series.grid;
    const { right, down } = this.layout;
    SIDES.forEach((side, i) => {
      const { axis, sign } = i < 2 ? right : down;
      setText(this.text[side], letters(directions[axis], i % 2 ? sign : -sign));
    });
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

  /** CSS pixels from the pane's top left corner. */
  toCanvas(point: Triple): [number, number] {
    const place = this.series.grid.toFrame(point);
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
    return this.series.grid.fromFrame(place);
  }

  /** Brings the raster up to date with the focus, without drawing. */
  recut(slab: Slab) {
    const { series, axis } = this;
    const depth = this.focus.depth(axis);
    const cut = `${depth} ${slab.thickness} ${slab.mode} ${axis && series.decodedCount}`;
    if (cut === this.cut && this.raster) return;
    const slice = (number: number) => (axis ? series.ready(number) : series.values(number));
    this.raster = reslice(
      series.grid,
      this.layout,
      depth,
      { slice, outside: series.outside },
      slab,
    );
    this.cut = cut;
  }

  /** Gives the context on which tools draw, in CSS pixels, if anything is to be drawn. */
  render(scene: Scene): CanvasRenderingContext2D | undefined {
    this.size = [this.element.clientWidth, this.element.clientHeight];
    if (!this.size[0] || !this.size[1]) return undefined;
    this.recut(scene.slab);
    const { raster } = this;
    const { window } = scene;
    const look = [window?.width, window?.centre, this.zoom, this.pan, this.size, devicePixelRatio];
    const drawn = raster && window ? `${this.cut} ${look}` : "nothing";
    if (drawn !== this.drawn) {
      if (raster && window) this.screen.draw(raster, window, this.scale, this.pan);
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
        const raster = reslice(this.series.grid, this.layout, depth, source);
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

  private annotate({ slab, window, crosshairs, note }: Scene) {
    const { series, text, axis } = this;
    const { grid } = series;
    const [position, count] = this.focus.position(axis);
    const number = this.layout.through.sign > 0 ? position + 1 : count - position;
    const thick = `${slab.thickness} mm ${slab.mode === "max" ? "MIP" : "mean"}`;
    const thin = axis ? "reformat" : `${figure(+grid.sliceWidth(position).toFixed(2))} mm`;
    setText(text.title, [series.study, series.label, note].filter(Boolean).join("\n"));
    setText(text.place, `${this.plane} ${number} / ${count}\n${slab.thickness ? thick : thin}`);
    setText(text.window, window ? `W ${figure(window.width)}  L ${figure(window.centre)}` : "");
    const probed = this.pointer ? this.toPatient(this.pointer) : crosshairs && this.focus.point;
    const value = this.raster && probed ? this.shownValue(probed, slab) : undefined;
    setText(text.probe, value === undefined ? "" : reading(series, value));
    const share = Math.floor((100 * series.decodedCount) / grid.slices);
    let status = axis ? share < 100 && `Loading, ${share}%` : !this.raster && "Loading…";
    if (status && series.fault) status = series.fault;
    if (!axis && series.damaged(position)) status = "This slice is damaged. Flag the case.";
    setText(text.status, status || "");
    this.element.toggleAttribute("data-waiting", Boolean(status));
  }

  /** The acquired voxel at a point; on a slab, the value that the slab shows there. */
  private shownValue(point: Triple, slab: Slab): number | undefined {
    const { grid } = this.series;
    if (!slab.thickness || !this.raster) return this.series.value(grid.toIndex(point));
    const place = grid.toFrame(point);
    const { data, x, y } = this.raster;
    const [column, row] = [x, y].map((r) => Math.round((place[r.axis] - r.start) / r.step));
    return column >= 0 && column < x.count ? data[row * x.count + column] : undefined;
  }
}
