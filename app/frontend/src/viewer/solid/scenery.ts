/** Keeps the 3D view's surfaces up with the case, its masks and the crosshair. */

import type { Box } from "../cube";
import { distance } from "../grid";
import type { Overlay } from "../overlays";
import type { Series } from "../series";
import type { Stage } from "../stage";
import { anatomyOf, boundsOf, maskOf, RENDERINGS, regionOf, surveyOf } from "./meshes";
import type { Surface } from "./picture";
import { IVORY, type Mesh } from "./surface";

// A stroke or a scroll changes things many times a second, and only its end is worth a surface.
const PAUSE_MS = 300;

/** One piece of work at a time. A new one takes the place of the last. */
class Chore {
  busy = false;
  private control?: AbortController;

  constructor(private readonly ended: (error?: Error) => void) {}

  start(delay: number, work: (signal: AbortSignal) => Promise<void>) {
    this.stop();
    this.control = new AbortController();
    const { signal } = this.control;
    this.busy = true;
    setTimeout(async () => {
      const error = signal.aborted || (await work(signal).catch((error) => error));
      if (signal.aborted) return;
      this.busy = false;
      this.ended(error);
    }, delay);
  }

  stop() {
    this.control?.abort();
    this.busy = false;
  }
}

function rgbOf(colour: string): number[] {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return IVORY;
  Object.assign(context, { fillStyle: colour }).fillRect(0, 0, 1, 1);
  return [...context.getImageData(0, 0, 1, 1).data];
}

export class Scenery {
  rendering = RENDERINGS[0];
  problem = "";
  /** The coarse surface of the anatomy, and then the fine one. */
  private anatomy: Mesh[] = [];
  private masks = new Map<
    string,
    { overlay: Overlay; stamp: number; mesh: Mesh; colour: number[] }
  >();
  private asked: { series?: Series; rendering?: unknown; region?: Box; version?: number } = {};
  private readonly forAnatomy = new Chore((error) => this.ended(error));
  private readonly forMasks = new Chore((error) => this.ended(error));

  /** `changed` is told whether the eye should now be fitted to what there is. */
  constructor(
    private readonly stage: Stage,
    private readonly changed: (refit: boolean) => void,
  ) {}

  get busy(): boolean {
    return this.forAnatomy.busy || this.forMasks.busy;
  }

  get hasAnatomy(): boolean {
    return this.anatomy.length > 0;
  }

  get bounds(): Box | undefined {
    return boundsOf(this.anatomy.slice(0, 1)) ?? this.asked.region;
  }

  /** The names of the scenes. There are several when masks come from several sources. */
  get sources(): string[] {
    const named = [...this.stage.overlays.values()].flatMap(({ source }) => source ?? []);
    return named.length ? [...new Set(named)] : [""];
  }

  /** For each source. While the eye moves, the coarse anatomy stands in for the fine. */
  scenes(moving: boolean): Surface[][] {
    const { opacity } = this.rendering;
    const used = this.anatomy.at(moving ? 0 : -1);
    const anatomy = this.anatomy.map((mesh) => ({
      mesh,
      colour: IVORY,
      opacity,
      hidden: mesh !== used,
    }));
    return this.sources.map((source, n) => [
      ...anatomy,
      ...[...this.masks.values()].flatMap(({ overlay, mesh, colour }) => {
        // One reader's outline among others' must not hide what they agreed on.
        const rival = !overlay.source && overlay.dash?.length;
        const here = overlay.source ? overlay.source === source : n === 0;
        return here
          ? [{ mesh, colour, opacity: rival ? 0.3 : 1, hidden: this.stage.overlaysHidden }]
          : [];
      }),
    ]);
  }

  follow() {
    const { stage, asked, rendering } = this;
    const { series } = stage.shown[0];
    const region = regionOf(series, rendering, stage.point);
    const fresh = series !== asked.series || rendering !== asked.rendering;
    if (fresh || distance(region[1], asked.region?.[1] ?? region[1]) > (rendering.slack ?? 0)) {
      Object.assign(asked, { series, rendering, region });
      if (fresh) Object.assign(this, { anatomy: [], problem: "" });
      this.forAnatomy.start(fresh ? 0 : PAUSE_MS, (signal) =>
        this.buildAnatomy(series, region, fresh, signal),
      );
      if (fresh) this.changed(true);
    }
    if (stage.overlayVersion === asked.version) return;
    this.forMasks.start(asked.version === undefined ? 0 : PAUSE_MS, (signal) =>
      this.buildMasks(signal),
    );
    asked.version = stage.overlayVersion;
    this.changed(false);
  }

  clear() {
    this.forAnatomy.stop();
    this.forMasks.stop();
    Object.assign(this, { anatomy: [], masks: new Map(), asked: {}, problem: "" });
  }

  private ended(error?: Error) {
    if (error) this.problem = `The 3D view could not be made. ${error.message}`;
    this.changed(false);
  }

  /** Only HU tell bone from skin. At any level, an MRI would show the face. */
  private async buildAnatomy(series: Series, region: Box, fresh: boolean, signal: AbortSignal) {
    if (!series.inHounsfield) return;
    const meshes: Mesh[] = [];
    for await (const mesh of anatomyOf(series, this.rendering, region, signal)) {
      const first = meshes.push(mesh) === 1;
      const refit = first && (fresh || !this.hasAnatomy || Boolean(this.rendering.tinted));
      this.anatomy = meshes;
      this.changed(refit);
    }
  }

  private async buildMasks(signal: AbortSignal) {
    const masks: typeof this.masks = new Map();
    for (const [name, overlay] of [...this.stage.overlays]) {
      const series = this.stage.series(overlay.series);
      if (!series || series.study) continue;
      const { box, volume, stamp } = surveyOf(overlay, series.grid);
      if (!box) continue;
      const last = this.masks.get(name);
      const mesh =
        last?.stamp === stamp ? last.mesh : await maskOf(overlay, series.grid, box, volume, signal);
      masks.set(name, { overlay, stamp, mesh, colour: rgbOf(overlay.colour) });
    }
    this.masks = masks;
  }
}
