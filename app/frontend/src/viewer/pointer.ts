/** Turns the pointer's events on a pane into calls to a tool. */

import { clamp, type Triple } from "./grid";
import type { Pane } from "./pane";
import type { Series } from "./series";
import type { Viewer } from "./viewer";

export interface Pointed {
  series: Series;
  /** Slice, row and column. Round them for the voxel; they may lie outside the series. */
  voxel: Triple;
  patient: Triple;
  pane: Pane;
  event: PointerEvent;
  /** CSS pixels since the last call. */
  moved: [number, number];
}

export interface Tool {
  id: string;
  label: string;
  key?: string;
  /** A tool with buttons of its own can stay off the viewer's toolbar. */
  hidden?: boolean;
  down?(pointed: Pointed): void;
  drag?(pointed: Pointed): void;
  up?(pointed: Pointed): void;
  hover?(pointed: Pointed): void;
  /** Called on every pane, in CSS pixels, while the tool is in use, or `lasting` holds. */
  draw?(context: CanvasRenderingContext2D, pane: Pane): void;
  lasting?(): boolean;
}

// A mouse notch is about 100; a trackpad sends many small amounts.
const WHEEL_STEP = 40;

export function zoomBy(pane: Pane, factor: number) {
  pane.zoom = clamp(pane.zoom * factor, 0.25, 32);
}

export function listen(viewer: Viewer, pane: Pane) {
  const { element } = pane;
  let held: { tool: Tool; last: Pointed } | undefined;
  let rolled = 0;

  const locate = (event: PointerEvent): Pointed | undefined => {
    if (!pane.focus) return undefined;
    const { left, top } = element.getBoundingClientRect();
    const place: [number, number] = [event.clientX - left, event.clientY - top];
    const [x, y] = pane.pointer ?? place;
    pane.pointer = place;
    viewer.refresh();
    // A scroll just before the click may not have been drawn yet.
    pane.recut(viewer.slab);
    if (!pane.raster) return undefined;
    const { series } = pane;
    const patient = pane.toPatient(place);
    const voxel = series.grid.toIndex(patient);
    if (pane.axis === 0) voxel[0] = Math.round(voxel[0]);
    return { series, voxel, patient, pane, event, moved: [place[0] - x, place[1] - y] };
  };

  element.addEventListener("pointerdown", (event) => {
    viewer.activate(pane);
    const pointed = locate(event);
    const tool = [viewer.tool, viewer.tools.get("pan"), viewer.tools.get("zoom")][event.button];
    if (!pointed || !tool || held) return;
    if (event.button) event.preventDefault();
    element.setPointerCapture(event.pointerId);
    held = { tool, last: pointed };
    tool.down?.(pointed);
  });
  element.addEventListener("pointermove", (event) => {
    const pointed = locate(event);
    if (!pointed) return;
    if (!held) return viewer.tool.hover?.(pointed);
    held.last = pointed;
    held.tool.drag?.(pointed);
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    element.addEventListener(type, (event) => {
      const ended = held;
      held = undefined;
      ended?.tool.up?.((type === "pointerup" && locate(event)) || ended.last);
    });
  }
  element.addEventListener("pointerleave", () => {
    pane.pointer = undefined;
    viewer.refresh();
  });
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      if (held || !pane.focus) return;
      viewer.activate(pane);
      if (event.ctrlKey) {
        zoomBy(pane, Math.exp(-clamp(event.deltaY, -25, 25) / 200));
        return viewer.refresh();
      }
      rolled += event.deltaMode ? event.deltaY * WHEEL_STEP : event.deltaY;
      if (Math.abs(rolled) < WHEEL_STEP) return;
      viewer.step(-Math.sign(rolled));
      rolled = 0;
    },
    { passive: false },
  );
}
