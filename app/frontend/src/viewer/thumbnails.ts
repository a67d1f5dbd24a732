/** The strip of a case's series and related studies. */

import { el } from "./dom";
import { acquiredPlane, planeOf } from "./planes";
import { reslice } from "./reslice";
import type { Series } from "./series";
import type { Windows } from "./windows";

const SIZE = 96;

function sketch(canvas: HTMLCanvasElement, series: Series, windows: Windows): boolean {
  const { grid, middle, outside } = series;
  const plane = planeOf(grid, acquiredPlane(grid));
  const source = { slice: (number: number) => series.values(number), outside };
  const raster = reslice(grid, plane, grid.origins[middle][0], source);
  const window = raster && windows.opening(series);
  if (!raster || !window) return false;
  const { data, x, y } = raster;
  const mm = Math.max(...[x, y].map(({ count, step }) => Math.abs(count * step))) / SIZE;
  const [columns, rows] = [x, y].map(({ count, step }) =>
    Array.from({ length: SIZE }, (_, at) =>
      Math.floor(count / 2 + ((at + 0.5 - SIZE / 2) * mm) / Math.abs(step)),
    ),
  );
  const image = new ImageData(SIZE, SIZE);
  for (let at = 0; at < SIZE * SIZE; at++) {
    const [row, column] = [rows[Math.floor(at / SIZE)], columns[at % SIZE]];
    if (row < 0 || row >= y.count || column < 0 || column >= x.count) continue;
    const grey = 255 * ((data[row * x.count + column] - window.centre) / window.width + 0.5);
    image.data.fill(grey, 4 * at, 4 * at + 3);
    image.data[4 * at + 3] = 255;
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return true;
}

export class Thumbnails {
  readonly element = el("div", { className: "thumbnails" });
  private buttons = new Map<Series, HTMLButtonElement>();
  private blank = new Map<Series, HTMLCanvasElement>();

  constructor(
    private readonly windows: Windows,
    private readonly open: (series: Series) => void,
  ) {}

  list(all: Series[]) {
    this.buttons.clear();
    this.blank.clear();
    this.element.replaceChildren();
    all.forEach((series, i) => {
      if (series.study !== all[i - 1]?.study) {
        this.element.append(el("h3", {}, series.study || "This study"));
      }
      const canvas = el("canvas", { width: SIZE, height: SIZE });
      const count = el("small", {}, `${series.grid.slices} slices`);
      const props = {
        type: "button",
        title: series.label,
        // The arrow keys change series, and Tab should lead straight to the panel.
        tabIndex: -1,
        onclick: () => this.open(series),
      } as const;
      const button = el("button", props, canvas, el("span", {}, series.label), count);
      this.element.append(button);
      this.buttons.set(series, button);
      this.blank.set(series, canvas);
    });
  }

  update(shown: Series[]) {
    for (const [series, button] of this.buttons) button.ariaPressed = `${shown.includes(series)}`;
    for (const [series, canvas] of this.blank) {
      if (sketch(canvas, series, this.windows)) this.blank.delete(series);
    }
  }
}
