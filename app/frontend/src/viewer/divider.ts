/** The edge between the images and the panel, which the reader drags to share out the width. */

import { el } from "./dom";
import { clamp } from "./grid";
import { keys } from "./keys";
import type { Preferences } from "./preferences";

const [NARROWEST, STEP] = [260, 40];

export function addDivider(viewer: HTMLElement, preferences: Preferences) {
  const workbench = viewer.closest<HTMLElement>(".workbench");
  if (!workbench) return;
  const title = "Drag to resize the panel. A double click resets it.";
  const divider = viewer.appendChild(el("div", { className: "divider", title }));
  const show = () => {
    const width = preferences.own.panel_width;
    // A width from a large screen must still leave the images room on a small one.
    workbench.style.setProperty("--panel-width", width ? `min(${width}px, 55vw)` : null);
  };
  const resize = (width: number | null) => {
    preferences.own.panel_width =
      width && Math.round(clamp(width, NARROWEST, Math.min(0.55 * innerWidth, 4000)));
    show();
  };
  const save = () => preferences.change({ panel_width: preferences.own.panel_width });
  const settle = (width: number | null) => {
    resize(width);
    save();
  };
  preferences.addEventListener("change", show);
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = ({ pointerId, clientX }) => {
    if (divider.hasPointerCapture(pointerId))
      resize(workbench.getBoundingClientRect().right - clientX);
  };
  divider.onpointerup = save;
  divider.ondblclick = () => settle(null);
  const widen = (by: number) => () => settle(workbench.offsetWidth - viewer.offsetWidth + by);
  keys.add(
    { key: "Alt+PageUp", label: "Widen the panel", group: "Views", run: widen(STEP) },
    { key: "Alt+PageDown", label: "Narrow the panel", group: "Views", run: widen(-STEP) },
  );
}
