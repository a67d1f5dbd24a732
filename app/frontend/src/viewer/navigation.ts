/** The tools that change how the images are seen. */

import { clamp, cross, dot, plus, unit } from "./grid";
import { keyText } from "./keys";
import type { Pane } from "./pane";
import { axesOf } from "./planes";
import { midlineOf } from "./pose/pose";
import { rotated } from "./rigid";
import type { Stage } from "./stage";
import type { Pointed, Tool } from "./tool";

export function zoomBy(pane: Pane, factor: number) {
  pane.zoom = clamp(pane.zoom * factor, 0.25, 32);
}

/** Widens by `wider` and raises by `higher`, each in steps that suit the present width. */
export function adjustWindow(stage: Stage, wider: number, higher: number) {
  const { series } = stage.active;
  const window = stage.windows.of(series);
  if (!window) return;
  const width = clamp(window.width * Math.exp(wider / 200), series.inHounsfield ? 2 : 1e-6, 1e7);
  stage.windows.set(series, { width, centre: window.centre + (higher * window.width) / 300 });
}

/** Turns the active image about its crosshair, and tips its top edge away, both in degrees. */
export function turnBy(stage: Stage, clockwise: number, away = 0) {
  const { focus, directions } = stage.active;
  const [right, down] = directions;
  stage.turnTo(rotated(rotated(focus.axes, cross(right, down), -clockwise), right, away));
}

/** Sets the midline upright. The nod of the head stays as it was scanned. */
export async function straighten(stage: Stage) {
  const { focus } = stage.active;
  stage.say("Finding the midline…");
  const midline = await midlineOf(focus.series);
  if (!stage.shown.some((pane) => pane.focus === focus)) return stage.say("");
  stage.say(midline ? "" : keyText("No midline was found. Alt+j turns the image by hand."));
  if (!midline) return;
  const { left, through } = midline;
  const [, , scanned] = axesOf(focus.series.grid);
  const head = unit(plus(scanned, left, -dot(scanned, left)));
  stage.goTo(plus(focus.point, left, dot(plus(through, focus.point, -1), left)), focus);
  stage.turnTo([left, cross(head, left), head], focus);
}

export function navigationTools(stage: Stage): Tool[] {
  const aim = ({ patient, pane }: Pointed) => {
    const { grid } = pane;
    const place = grid.toFrame(patient);
    grid.bounds.forEach(([low, high], axis) => {
      place[axis] = clamp(place[axis], low, high);
    });
    stage.goTo(grid.fromFrame(place), pane.focus);
  };
  const turn = ({ pane, moved: [right, down] }: Pointed) => {
    const pivot = pane.toCanvas(pane.focus.point);
    const [x, y] = pivot.map((at, i) => (pane.pointer?.[i] ?? at) - at);
    // Close to the pivot, the least move would spin the image.
    if (Math.hypot(x, y) < 25) return;
    turnBy(stage, ((Math.atan2(y, x) - Math.atan2(y - down, x - right)) * 180) / Math.PI);
  };
  const tools: Tool[] = [
    {
      id: "window",
      label: "Adjust the window",
      icon: "window",
      key: "Alt+w",
      yieldsTo: () => true,
      drag: ({ moved }) => adjustWindow(stage, ...moved),
    },
    {
      id: "crosshair",
      label: "Crosshair",
      icon: "crosshair",
      key: "Alt+x",
      yieldsTo: ({ selected }) => Boolean(selected),
      down: aim,
      drag: aim,
    },
    {
      id: "pan",
      label: "Pan",
      icon: "pan",
      key: "Alt+p",
      drag: ({ pane, moved }) => {
        pane.pan = pane.pan.map((mm, i) => mm - moved[i] / pane.scale);
      },
    },
    {
      id: "zoom",
      label: "Zoom",
      icon: "zoom",
      drag: ({ pane, moved }) => zoomBy(pane, Math.exp(-moved[1] / 200)),
    },
    {
      id: "turn",
      label: "Turn by hand, for oblique planes",
      icon: "turn",
      key: "Alt+j",
      drag: turn,
      hint: () => (stage.active.oblique ? "" : "Drag around the crosshair to turn the image."),
    },
  ];
  return tools.map((tool) => ({ ...tool, anyPlane: true }));
}
