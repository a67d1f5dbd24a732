/** The place in the images that a thread is about. */

import type { Api } from "../api";
import type { Triple, Viewer } from "../viewer/viewer";

export type Pin = Api.ShownPin;

export function drawPin(viewer: Viewer, pin?: Pin | null) {
  const look = { shape: "point", colour: "#ff8fd0", label: "Pin", selected: true } as const;
  viewer.setMarks(
    "pin",
    pin ? [{ ...look, series: pin.series, points: [pin.point as Triple] }] : [],
  );
}
