/** Which window each series opens in, and which the reader has given it since. */

import type { Api } from "../api";
import type { Values } from "./codec";
import type { Series } from "./series";

export interface Windowing {
  width: number;
  centre: number;
}

const SOFT_TISSUE: Windowing = { width: 400, centre: 50 };
// Only a brain can be read in a window as narrow as this.
const BRAIN_WIDTH = 130;
// A scanner's window this many times wider or narrower than the project's is for other tissue.
const OTHER_PURPOSE = 3;

/** A slice of a head has about as much bone as fat. Any other part has far more fat. */
export function showsHead(values: Values): boolean {
  let [body, fat, bone] = [0, 0, 0];
  for (let at = 0; at < values.length; at += 7) {
    if (values[at] < -200) continue;
    body++;
    if (values[at] < -30) fat++;
    else if (values[at] > 300) bone++;
  }
  return fat <= 2 * bone || fat <= body / 10;
}

export function scannerWindow({ info }: Series): Windowing | undefined {
  const [centre = 0, width = 0] = info.window ?? [];
  return width > 0 ? { width, centre } : undefined;
}

function spanOf(values: Values): Windowing {
  const sorted = values.slice().sort();
  const [low, high] = [0.005, 0.995].map((share) => sorted[Math.floor(share * sorted.length)]);
  return { width: high - low || 1, centre: (low + high) / 2 };
}

function openingWindow(series: Series, usual: Windowing): Windowing | undefined {
  const scanner = scannerWindow(series);
  const middle = series.values(series.middle);
  if (!series.inHounsfield) return scanner ?? (middle && spanOf(middle));
  const ratio = scanner ? Math.max(scanner.width / usual.width, usual.width / scanner.width) : 1;
  if (!series.info.primary && ratio > OTHER_PURPOSE) return scanner;
  if (usual.width >= BRAIN_WIDTH || series.damaged(series.middle)) return usual;
  if (!middle) return undefined;
  if (showsHead(middle)) return usual;
  return scanner && scanner.width >= BRAIN_WIDTH ? scanner : SOFT_TISSUE;
}

export class Windows {
  /** The project's. No series has a window until they have come. */
  offered: Api.NamedWindow[] = [];
  private readonly openings = new WeakMap<Series, Windowing>();
  private readonly chosen = new Map<Series | string, Windowing>();

  /** The project's first window, unless the series is for something else. */
  opening(series: Series): Windowing | undefined {
    const [usual] = this.offered;
    const window = this.openings.get(series) ?? (usual && openingWindow(series, usual));
    if (window) this.openings.set(series, window);
    return window;
  }

  of(series: Series): Windowing | undefined {
    return this.chosen.get(this.groupOf(series)) ?? this.opening(series);
  }

  /** With no window, the series has its opening one again. */
  set(series: Series, window?: Windowing) {
    if (window) this.chosen.set(this.groupOf(series), window);
    else this.chosen.delete(this.groupOf(series));
  }

  reset() {
    this.chosen.clear();
  }

  /** CT series that open alike share their window, so that a comparison is like for like. */
  private groupOf(series: Series): Series | string {
    const opening = series.inHounsfield && this.opening(series);
    return opening ? `${opening.width}/${opening.centre}` : series;
  }
}

/** A value with as many decimals as its size deserves. */
export const figure = (value: number) =>
  Math.abs(value) >= 100 || Number.isInteger(value)
    ? value.toFixed(0)
    : Math.abs(value) >= 1
      ? value.toFixed(1)
      : value.toPrecision(2);

export const reading = (series: Series, value: number) =>
  `${figure(value)}${series.inHounsfield ? " HU" : ""}`;
