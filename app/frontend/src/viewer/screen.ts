/**
 * A Cornerstone3D stack viewport that windows, zooms and pans one raster at a time.
 *
 * It uses Cornerstone's CPU pipeline. That needs no WebGL, which hospital desktops often lack, and
 * has no shaders to compile before the first slice.
 */

import {
  Enums,
  metaData,
  RenderingEngine,
  type StackViewport,
  setUseCPURendering,
} from "@cornerstonejs/core";
import type { Raster } from "./reslice";
import type { Windowing } from "./windows";

const SCHEME = "raster:";
const MODULES: Record<string, object> = {
  [Enums.MetadataModules.IMAGE_PIXEL]: { photometricInterpretation: "MONOCHROME2" },
  [Enums.MetadataModules.GENERAL_SERIES]: { modality: "OT" },
};
const spacings = new Map<string, number[]>();

function metadata(type: string, imageId: string) {
  const spacing = spacings.get(imageId);
  if (!spacing || type !== Enums.MetadataModules.IMAGE_PLANE) return spacing && MODULES[type];
  return {
    columnPixelSpacing: spacing[0],
    rowPixelSpacing: spacing[1],
    rowCosines: [1, 0, 0],
    columnCosines: [0, 1, 0],
    imageOrientationPatient: [1, 0, 0, 0, 1, 0],
    imagePositionPatient: [0, 0, 0],
  };
}

setUseCPURendering(true, false);
metaData.addProvider(metadata, 10);
const engine = new RenderingEngine("radquorum");
let screens = 0;

/** Cornerstone's look-up table takes whole numbers, so fractions are scaled up by `gain` first. */
function wholeNumbers(data: Raster["data"]) {
  let [low, high] = [data[0], data[0]];
  for (let at = 1; at < data.length; at++) {
    if (data[at] < low) low = data[at];
    else if (data[at] > high) high = data[at];
  }
  if (data instanceof Int16Array) return { pixels: data, low, high, gain: 1 };
  const gain = 2 ** Math.floor(Math.log2(32000 / (Math.max(-low, high) || 1)));
  const pixels = new Int16Array(data.length);
  for (let at = 0; at < data.length; at++) pixels[at] = data[at] * gain;
  return { pixels, low: Math.trunc(low * gain), high: Math.trunc(high * gain), gain };
}

export class Screen {
  private readonly id = `${SCHEME}${screens++}`;
  private readonly viewport: StackViewport;
  private raster?: Raster;
  private shape = "";
  private range = "";
  private gain = 1;

  constructor(private readonly element: HTMLDivElement) {
    engine.enableElement({ viewportId: this.id, element, type: Enums.ViewportType.STACK });
    element.removeAttribute("tabindex");
    this.viewport = engine.getViewport(this.id) as StackViewport;
  }

  /** `scale` is CSS pixels to the mm, and `pan` the mm from the raster's centre to the screen's. */
  draw(
    raster: Raster,
    { width, centre }: Windowing,
    invert: boolean,
    scale: number,
    pan: number[],
  ) {
    const { viewport, element } = this;
    fitCanvas(viewport.canvas, element.clientWidth, element.clientHeight);
    const spacing = [Math.abs(raster.x.step), Math.abs(raster.y.step)];
    if (raster !== this.raster) this.load(raster, spacing);
    // DICOM's window ends one unit short, which would distort one that spans only a few.
    const lower = (centre - width / 2) * this.gain;
    const upper = lower + Math.max((width - Math.min(width / 40, 1)) * this.gain, 1);
    if (this.range !== `${lower} ${upper} ${invert}`) {
      viewport.setProperties({ voiRange: { lower, upper }, invert }, true);
      this.range = `${lower} ${upper} ${invert}`;
    }
    viewport.setCamera({ scale: scale * Math.min(...spacing) * devicePixelRatio });
    const [x, y] = [raster.x, raster.y].map(({ count }, i) => (count * spacing[i]) / 2 + pan[i]);
    viewport.setCamera({ focalPoint: [x, y, 0] });
    viewport.customRenderViewportToCanvas();
  }

  clear() {
    this.viewport.updateRenderingPipeline();
    this.viewport.customRenderViewportToCanvas();
    this.raster = undefined;
    this.shape = "";
  }

  private load(raster: Raster, spacing: number[]) {
    const [columns, rows] = [raster.x.count, raster.y.count];
    const shape = `${columns} ${rows} ${spacing}`;
    if (shape !== this.shape) {
      // The viewport keeps the displayed area of its first image until it is reset.
      this.viewport.updateRenderingPipeline();
      this.range = "";
    }
    const { pixels, low, high, gain } = wholeNumbers(raster.data);
    spacings.set(this.id, spacing);
    this.viewport.renderImageObject({
      imageId: this.id,
      rows,
      columns,
      height: rows,
      width: columns,
      columnPixelSpacing: spacing[0],
      rowPixelSpacing: spacing[1],
      minPixelValue: low,
      maxPixelValue: high,
      slope: 1,
      intercept: 0,
      windowWidth: 2,
      windowCenter: 0,
      invert: false,
      voxelManager: { getScalarData: () => pixels },
    });
    Object.assign(this, { raster, shape, gain });
  }
}

/** Gives a canvas one pixel for each of the display's. */
export function fitCanvas(canvas: HTMLCanvasElement, cssWidth: number, cssHeight: number) {
  const [width, height] = [cssWidth, cssHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
