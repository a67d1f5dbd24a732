/** The painting tools' panel, without its buttons, which toolbox.ts adds with their keys. */

import { el } from "../viewer/dom";

const RANGES = {
  Blood: "50 100",
  Oedema: "12 27",
  Fluid: "-10 15",
  Contrast: "150 600",
  Nodule: "-600 300",
  Bone: "130 4000",
  Air: "-1100 -300",
  Other: "",
};

const number = (id: string, value: string, more: Record<string, string> = {}) =>
  el("input", { id, type: "number", value, ...more });
const setting = (title: string, ...parts: (Node | string)[]) =>
  el("label", { className: "setting", title }, ...parts);
const choices = (id: string) => el("div", { id, className: "choices" });

export function toolboxPanel(): HTMLElement {
  const size = el("input", { id: "brush-size", type: "range", min: "0.5", max: "50", step: "0.5" });
  size.value = "6";
  const ranges = Object.entries(RANGES).map(([name, value]) => el("option", { value }, name));
  const tools = el(
    "div",
    { id: "paint-tools" },
    choices("pointer-tools"),
    setting("[ and ]", "Brush", size, el("output", { id: "brush-size-text" })),
    el(
      "div",
      { className: "setting" },
      "HU",
      number("range-low", "50", { ariaLabel: "Lowest HU" }),
      "to",
      number("range-high", "100", { ariaLabel: "Highest HU" }),
      el("select", { id: "range-preset", ariaLabel: "Usual ranges" }, ...ranges),
    ),
    el(
      "div",
      { id: "volume-settings", className: "setting" },
      setting("", "Grow to", number("grow-radius", "60", { min: "1", max: "300" }), "mm"),
      setting(
        "Leave it empty to keep only the largest part",
        "Islands <",
        number("island-size", "0.1", { min: "0", step: "0.05" }),
        "mL",
      ),
    ),
    choices("volume-tools"),
  );
  return el(
    "section",
    { id: "toolbox", ariaLabel: "Painting", hidden: true },
    el("p", { id: "no-painting", className: "warn", role: "status", hidden: true }),
    tools,
    choices("history-tools"),
    el("input", { id: "mask-file", type: "file", hidden: true }),
  );
}
