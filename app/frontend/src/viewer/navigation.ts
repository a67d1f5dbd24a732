/** The tools that change how the images are seen. */

import { clamp } from "./grid";
import { type Pointed, type Tool, zoomBy } from "./pointer";
import type { Viewer } from "./viewer";

/** Widens by `wider` and raises by `higher`, each in steps that suit the present width. */
export function adjustWindow(viewer: Viewer, wider: number, higher: number) {
  const { series } = viewer.active;
  const window = viewer.windowOf(series);
  if (!window) return;
  const width = clamp(window.width * Math.exp(wider / 200), series.inHounsfield ? 2 : 1e-6, 1e7);
  viewer.setWindow({ width, centre: window.centre + (higher * window.width) / 300 });
}

export function navigationTools(viewer: Viewer): Tool[] {
  const aim = ({ patient, pane }: Pointed) => {
    const { grid } = pane.series;
    const place = grid.toFrame(patient);
    grid.bounds.forEach(([low, high], axis) => {
      place[axis] = clamp(place[axis], low, high);
    });
    viewer.goTo(grid.fromFrame(place), pane.focus);
  };
  return [
    {
      id: "window",
      label: "Window",
      key: "Alt+w",
      drag: ({ moved }) => adjustWindow(viewer, ...moved),
    },
    { id: "crosshair", label: "Crosshair", key: "Alt+x", down: aim, drag: aim },
    {
      id: "pan",
      label: "Pan",
      key: "Alt+p",
      drag: ({ pane, moved }) => {
        pane.pan = pane.pan.map((mm, i) => mm - moved[i] / pane.scale);
      },
    },
    {
      id: "zoom",
      label: "Zoom",
      drag: ({ pane, moved }) => zoomBy(pane, Math.exp(-moved[1] / 200)),
    },
  ];
}
