/** A case as the API describes it. docs/formats.md specifies the index. */

import type { Api } from "../api";

export type Case = Api.Material;
export type SeriesInfo = Api.ShownSeries;

/** When a related study was done, such as "CT, 12 days earlier". */
export function studyLabel({ modality, offset_days: days }: Api.RelatedStudy): string {
  if (days === null) return `${modality}, date not known`;
  if (days === 0) return `${modality}, same day`;
  const count = Math.abs(days);
  return `${modality}, ${count} ${count === 1 ? "day" : "days"} ${days < 0 ? "earlier" : "later"}`;
}
