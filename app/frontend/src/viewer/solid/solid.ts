/** The 3D view. None of this folder is fetched until a reader asks for it. */

import { el, setText } from "../dom";
import { clamp, plus } from "../grid";
import { ARROWS, keys, keyText } from "../keys";
import { fitCanvas } from "../screen";
import type { Stage } from "../stage";
import { Eye, SIDES } from "./eye";
import { drawGuides } from "./guides";
import { RENDERINGS, type Rendering } from "./meshes";
import { Picture } from "./picture";
import { Scenery } from "./scenery";

const NEXT_KEY = "Alt+Shift+b";
const [CLICK_PIXELS, REST_MS, KEY_DEGREES] = [4, 250, 10];

export class Solid {
  private readonly image = el("div", { className: "solid-image" });
  private readonly guides = el("canvas", { className: "solid-guides" });
  private readonly status = el("span", { role: "status" });
  private readonly choices = RENDERINGS.map((rendering) =>
    this.button(rendering.name, `${rendering.tip} (${keyText(NEXT_KEY)})`, () =>
      this.choose(rendering),
    ),
  );
  private readonly sides = Object.entries(SIDES).map(([letter, [from, azimuth, elevation]]) =>
    this.button(letter, `From ${from}`, () => {
      Object.assign(this.eye, { azimuth, elevation });
      this.changed(true);
    }),
  );
  readonly element = el(
    "div",
    { className: "solid", hidden: true },
    el("div", { className: "solid-scene" }, this.image, this.guides, this.status),
    el("footer", {}, el("div", {}, ...this.choices), el("div", {}, ...this.sides)),
  );
  private readonly picture = new Picture(this.image);
  private readonly eye = new Eye();
  private readonly scenery: Scenery;
  private frame = 0;
  private resting = 0;
  private drawn = "";
  private readonly ids = new WeakMap<object, number>();
  private counted = 0;

  constructor(private readonly stage: Stage) {
    this.scenery = new Scenery(stage, (refit) => this.changed(refit));
    stage.addEventListener("view", () => this.follow());
    stage.addEventListener("case", () => this.empty());
    new ResizeObserver(() => this.changed(false)).observe(this.image);
    this.image.addEventListener("webglcontextlost", () => this.lose(), true);
    this.listen();
    const when = () => this.open && stage.showing;
    const next = () =>
      RENDERINGS[(RENDERINGS.indexOf(this.scenery.rendering) + 1) % RENDERINGS.length];
    keys.add({
      key: NEXT_KEY,
      label: "Next 3D rendering",
      group: "Views",
      when,
      run: () => this.choose(next()),
    });
    for (const [name, [x, y]] of Object.entries(ARROWS)) {
      const run = () => this.move(() => this.eye.turn(x * KEY_DEGREES, y * KEY_DEGREES));
      keys.add({ key: `Alt+Shift+Arrow${name}`, when, run });
    }
  }

  get open(): boolean {
    return !this.element.hidden;
  }

  toggle() {
    this.element.hidden = this.open;
    if (this.open) this.follow();
    else this.empty();
  }

  private button(text: string, title: string, onclick: () => void) {
    return el("button", { type: "button", tabIndex: -1, title, onclick }, text);
  }

  private choose(rendering: Rendering) {
    if (rendering !== this.scenery.rendering) this.element.removeAttribute("data-drawn");
    this.scenery.rendering = rendering;
    // From above, the patient's left is where they have it, and not where an axial slice does.
    Object.assign(this.eye, { elevation: rendering.elevation, azimuth: rendering.crop ? 180 : 30 });
    this.follow();
  }

  private follow() {
    if (!this.open || !this.stage.showing) return;
    if (this.picture.hasWebGL) this.scenery.follow();
    this.annotate();
  }

  private lose() {
    this.scenery.problem = "The browser has taken the graphics card away. Reload the page for 3D.";
    this.changed(false);
  }

  /** No surface of one case may stay on screen beside the slices of the next. */
  private empty() {
    this.scenery.clear();
    this.element.removeAttribute("data-drawn");
    if (this.drawn && this.picture.hasWebGL) this.picture.draw([[]], this.eye);
    this.drawn = "";
  }

  private changed(refit: boolean) {
    const bounds = refit && this.scenery.bounds;
    if (bounds) this.eye.fit(bounds);
    if (this.element.dataset.drawn) this.element.dataset.drawn = "roughly";
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  private move(change: () => void) {
    change();
    clearTimeout(this.resting);
    this.resting = window.setTimeout(() => {
      this.resting = 0;
      this.changed(false);
    }, REST_MS);
    this.changed(false);
  }

  private draw() {
    this.frame = 0;
    if (!this.open || !this.stage.showing) return;
    const scenes = this.scenery.scenes(this.resting !== 0);
    const idOf = (mesh: object) =>
      this.ids.get(mesh) ?? this.ids.set(mesh, ++this.counted).get(mesh);
    const { clientWidth, clientHeight } = this.image;
    const looks = [this.eye, clientWidth, clientHeight, scenes];
    const drawn = JSON.stringify(looks, (key, value) => (key === "mesh" ? idOf(value) : value));
    // Without a graphics card a fine surface takes a second, so none is drawn twice.
    if (drawn !== this.drawn && this.picture.hasWebGL) this.picture.draw(scenes, this.eye);
    this.drawn = drawn;
    const { busy, hasAnatomy } = this.scenery;
    const complete = !busy && !this.resting;
    if (complete || hasAnatomy) this.element.dataset.drawn = complete ? "fully" : "roughly";
    else this.element.removeAttribute("data-drawn");
    this.annotate();
  }

  private annotate() {
    const { stage, scenery, eye, guides } = this;
    this.choices.forEach((button, n) => {
      button.ariaPressed = `${RENDERINGS[n] === scenery.rendering}`;
    });
    setText(this.status, this.news());
    fitCanvas(guides, this.image.clientWidth, this.image.clientHeight);
    const context = guides.getContext("2d") as CanvasRenderingContext2D;
    context.reset();
    context.clearRect(0, 0, 1, 1);
    context.scale(devicePixelRatio, devicePixelRatio);
    const { sources } = scenery;
    const frames = this.picture.hasWebGL ? this.picture.frames(sources.length, eye) : [];
    for (const [n, frame] of frames.entries()) drawGuides(context, stage, eye, frame, sources[n]);
  }

  private news(): string {
    const { series } = this.stage.shown[0];
    const { problem, busy, hasAnatomy } = this.scenery;
    if (!this.picture.hasWebGL)
      return "3D needs WebGL 2, which this browser lacks. The slices do not.";
    if (problem) return problem;
    if (!series.inHounsfield) return "This series is not a CT in HU, so only its masks are shown.";
    if (busy && series.fault) return series.fault;
    return busy ? (hasAnatomy ? "Refining…" : "Building…") : "";
  }

  /** A click goes to that place in the slices. Masks come first, as bone may be seen through. */
  private pick({ offsetX, offsetY }: PointerEvent) {
    const scenes = this.scenery.scenes(false);
    const frames = this.picture.frames(scenes.length, this.eye);
    const number = Math.max(
      frames.findLastIndex(({ left, top }) => left <= offsetX && top <= offsetY),
      0,
    );
    const { left, top, width, height, pixelsPerMm } = frames[number];
    const place = [offsetX - left - width / 2, offsetY - top - height / 2].map(
      (px) => px / pixelsPerMm,
    );
    const shown = scenes[number].filter(({ hidden }) => !hidden);
    for (const least of [1, 0.25, 0]) {
      const meshes = shown.filter(({ opacity }) => opacity >= least).map(({ mesh }) => mesh);
      const point = this.eye.pick(meshes, place, pixelsPerMm);
      if (!point) continue;
      this.stage.reveal(this.stage.shown[0].series.id, point);
      this.stage.aiming = true;
      return;
    }
  }

  private listen() {
    const { guides, eye } = this;
    let held: { first: PointerEvent; last: PointerEvent } | undefined;
    const dragged = ({ x, y }: PointerEvent) =>
      held &&
      (held.last !== held.first || Math.hypot(x - held.first.x, y - held.first.y) > CLICK_PIXELS);
    guides.onpointerdown = (event) => {
      if (event.button) event.preventDefault();
      guides.setPointerCapture(event.pointerId);
      held = { first: event, last: event };
    };
    guides.onpointermove = (event) => {
      if (!held || !dragged(event)) return;
      const [x, y, { button, shiftKey }] = [
        event.x - held.last.x,
        event.y - held.last.y,
        held.first,
      ];
      held.last = event;
      const [{ pixelsPerMm }] = this.picture.frames(this.scenery.sources.length, eye);
      const [right, up] = eye.axes;
      this.move(() => {
        if (button === 2) eye.zoom(Math.exp(-y / 200));
        else if (!button && !shiftKey) eye.turn(x / 2.5, y / 2.5);
        else eye.centre = plus(plus(eye.centre, right, -x / pixelsPerMm), up, y / pixelsPerMm);
      });
    };
    guides.onpointerup = (event) => {
      if (held && !dragged(event) && !event.button) this.pick(event);
      held = undefined;
    };
    guides.onpointercancel = () => {
      held = undefined;
    };
    guides.oncontextmenu = (event) => event.preventDefault();
    const zoom = (event: WheelEvent) => {
      event.preventDefault();
      this.move(() => eye.zoom(Math.exp(-clamp(event.deltaY, -25, 25) / 200)));
    };
    guides.addEventListener("wheel", zoom, { passive: false });
  }
}
