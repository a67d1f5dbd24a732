/** A case as the API describes it. docs/formats.md specifies the index. */

export interface GeometryInfo {
  rows: number;
  columns: number;
  pixel_spacing: number[];
  orientation: number[];
  positions: number[][];
  slice_thickness: number | null;
  regular: boolean;
}

export interface SeriesIndex {
  geometry: GeometryInfo;
  dtype: "int16" | "uint16" | "float32";
  slopes: number[];
  intercepts: number[];
  padding: number | null;
  offsets: number[];
}

export interface SeriesInfo {
  id: string | number;
  url: string;
  description: string;
  modality: string;
  primary: boolean;
  /** False for a CT whose values are not HU. */
  hounsfield?: boolean;
  /** The centre and width that the scanner suggests, where values are not HU. */
  window?: [number, number] | null;
  index: SeriesIndex;
}

export interface RelatedStudy {
  offset_days: number | null;
  modality: string;
  report?: string | null;
  series: SeriesInfo[];
}

export interface Case {
  id: string | number;
  age?: number | null;
  sex?: string | null;
  question?: string | null;
  report?: string | null;
  series: SeriesInfo[];
  related?: RelatedStudy[];
}

/** When a related study was done, such as "CT, 12 days earlier". */
export function studyLabel({ modality, offset_days: days }: RelatedStudy): string {
  if (days === null) return `${modality}, date not known`;
  if (days === 0) return `${modality}, same day`;
  const count = Math.abs(days);
  return `${modality}, ${count} ${count === 1 ? "day" : "days"} ${days < 0 ? "earlier" : "later"}`;
}
