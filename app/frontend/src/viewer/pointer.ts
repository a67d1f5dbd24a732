/** Turns the pointer's events on a pane into calls to a tool. */

import { clamp } from "./grid";
import { type Mark, markAt } from "./marks";
import { zoomBy } from "./navigation";
import type { Pane } from "./pane";
import type { Stage } from "./stage";
import type { Pointed, Tool } from "./tool";

type Gesture = Pick<Tool, "down" | "drag" | "up">;

// A mouse notch is about 100; a trackpad sends many small amounts.
const WHEEL_STEP = 40;

function moveHandle(mark: Mark, handle: number): Gesture {
  const before = mark.points;
  return {
    drag: ({ patient }) => {
      mark.points = before.with(handle, patient);
    },
    up: () => (mark.points === before ? mark.picked?.() : mark.moved?.(mark.points)),
  };
}

export function listen(stage: Stage, pane: Pane) {
  const { element } = pane;
  let held: { gesture: Gesture; last: Pointed } | undefined;
  let rolled = 0;

  const locate = (event: PointerEvent): Pointed | undefined => {
    if (!pane.focus) return undefined;
    const { left, top } = element.getBoundingClientRect();
    const place: [number, number] = [event.clientX - left, event.clientY - top];
    const [x, y] = pane.pointer ?? place;
    pane.pointer = place;
    stage.refresh();
    // A scroll just before the click may not have been drawn yet.
    pane.recut(stage.slab);
    if (!pane.raster) return undefined;
    const { series } = pane;
    const patient = pane.toPatient(place);
    const voxel = series.grid.toIndex(patient);
    if (!pane.reformatted) voxel[0] = Math.round(voxel[0]);
    return { series, voxel, patient, pane, event, moved: [place[0] - x, place[1] - y] };
  };

  const gestureOf = (button: number): Gesture | undefined => {
    if (button) return stage.tools.get(["pan", "zoom"][button - 1]);
    const { tool } = stage;
    if (!stage.works(pane)) return undefined;
    const found = tool.yieldsTo && pane.pointer && markAt(stage.sightings(pane), pane.pointer);
    if (!found) return tool;
    const { mark, handle } = found;
    if (handle >= 0 && mark.moved && tool.yieldsTo?.(mark)) return moveHandle(mark, handle);
    mark.picked?.();
    return tool;
  };

  element.addEventListener("pointerdown", (event) => {
    stage.activate(pane);
    stage.aiming = false;
    const pointed = locate(event);
    const gesture = pointed && !held && gestureOf(event.button);
    if (!pointed || !gesture) return;
    if (event.button) event.preventDefault();
    element.setPointerCapture(event.pointerId);
    held = { gesture, last: pointed };
    gesture.down?.(pointed);
  });
  element.addEventListener("pointermove", (event) => {
    const pointed = locate(event);
    if (!pointed) return;
    // A stroke must not run on into a plane that was turned meanwhile.
    if (!stage.works(pane) && (!held || held.gesture === stage.tool)) return;
    if (!held) return stage.tool.hover?.(pointed);
    held.last = pointed;
    held.gesture.drag?.(pointed);
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    element.addEventListener(type, (event) => {
      const ended = held;
      held = undefined;
      ended?.gesture.up?.((type === "pointerup" && locate(event)) || ended.last);
    });
  }
  element.addEventListener("pointerleave", () => {
    pane.pointer = undefined;
    stage.refresh();
  });
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      if (held || !pane.focus) return;
      stage.activate(pane);
      if (event.ctrlKey || event.metaKey) {
        zoomBy(pane, Math.exp(-clamp(event.deltaY, -25, 25) / 200));
        return stage.refresh();
      }
      rolled += event.deltaMode ? event.deltaY * WHEEL_STEP : event.deltaY;
      if (Math.abs(rolled) < WHEEL_STEP) return;
      stage.step(-Math.sign(rolled));
      rolled = 0;
    },
    { passive: false },
  );
}
