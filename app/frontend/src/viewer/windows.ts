import type { Series } from "./series";

export interface Windowing {
  width: number;
  centre: number;
}

export const PRESETS: (Windowing & { name: string })[] = [
  { name: "Brain", width: 80, centre: 40 },
  { name: "Stroke", width: 40, centre: 35 },
  { name: "Subdural", width: 200, centre: 75 },
  { name: "Bone", width: 2800, centre: 600 },
  { name: "Soft tissue", width: 400, centre: 50 },
];

/** The brain window for CT; otherwise the scanner's, or one that spans the middle slice. */
export function firstWindow(series: Series): Windowing | undefined {
  if (series.inHounsfield) return PRESETS[0];
  const [centre = 0, width = 0] = series.info.window ?? [];
  if (width > 0) return { width, centre };
  const sorted = series.values(series.middle)?.slice().sort();
  if (!sorted) return undefined;
  const [low, high] = [0.005, 0.995].map((share) => sorted[Math.floor(share * sorted.length)]);
  return { width: high - low || 1, centre: (low + high) / 2 };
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
