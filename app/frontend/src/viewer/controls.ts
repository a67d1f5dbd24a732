/** The viewer's toolbar and keys. */

import { el, setText } from "./dom";
import { keys, keyText, type Shortcut } from "./keys";
import { adjustWindow } from "./navigation";
import { type Tool, zoomBy } from "./pointer";
import type { Viewer } from "./viewer";
import { PRESETS } from "./windows";

const SLABS = [0, 3, 5, 10, 20];
const ARROWS = { Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] };

interface Control {
  key?: string;
  label: string;
  text: () => string;
  pressed?: () => boolean;
  available?: () => boolean;
  run: () => void;
}

export class Controls {
  readonly element = el("div", { className: "toolbar", role: "toolbar", ariaLabel: "Viewer" });
  private readonly groups = new Map<string, HTMLElement>();
  private readonly buttons = new Map<Control, HTMLButtonElement>();

  /** Where the page has its own use for the digits, the windows are on Alt and a digit only. */
  constructor(
    private readonly viewer: Viewer,
    digitsTaken: boolean,
  ) {
    this.addMovement();
    this.addWindows(digitsTaken);
    this.addViews();
    const help = { type: "button", title: "Keys (?)", onclick: () => keys.showHelp() } as const;
    this.element.append(
      el("button", { ...help, className: "toolbar-help", ariaLabel: "Keys" }, "?"),
    );
  }

  addTool(tool: Tool) {
    const { viewer } = this;
    const control = {
      key: tool.key,
      label: tool.label,
      text: () => tool.label,
      pressed: () => viewer.tool === tool,
      run: () => viewer.useTool(tool.id),
    };
    if (!tool.hidden) this.add("Pointer", control);
    else if (tool.key) this.bind("Pointer", { ...control, key: tool.key });
  }

  update() {
    for (const [control, button] of this.buttons) {
      setText(button, control.text());
      const pressed = control.pressed ? `${control.pressed()}` : null;
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
      button.toggleAttribute("hidden", control.available?.() === false);
    }
  }

  private bind(group: string, { run, ...shortcut }: Shortcut) {
    const guarded = (event: KeyboardEvent) => {
      if (!this.viewer.showing) return false;
      run?.(event);
      return this.viewer.refresh();
    };
    keys.add({ ...shortcut, group, run: guarded });
  }

  private add(group: string, control: Control) {
    const { key, label, run } = control;
    if (key) this.bind(group, { key, label, run });
    const title = key ? `${label} (${keyText(key)})` : label;
    const button = el("button", {
      type: "button",
      title,
      onclick: () => this.viewer.showing && run(),
    });
    // The toolbar takes no part in the tab order: its buttons have keys.
    if (key) button.tabIndex = -1;
    if (!this.groups.has(group)) {
      const element = el("div", { ariaLabel: group });
      this.groups.set(group, element);
      this.element.insertBefore(element, this.element.querySelector(".toolbar-help"));
    }
    this.groups.get(group)?.append(button);
    this.buttons.set(control, button);
  }

  private addMovement() {
    const { viewer } = this;
    const bind = (key: string, label: string | undefined, run: () => void) =>
      this.bind("Images", { key, label, run });
    bind("ArrowUp", "Next slice", () => viewer.step(1));
    bind("ArrowDown", "Previous slice", () => viewer.step(-1));
    bind("PageUp", "Five slices on, even while typing", () => viewer.step(5));
    bind("PageDown", "Five slices back", () => viewer.step(-5));
    bind("Home", "First slice", () => viewer.step(-1e6));
    bind("End", "Last slice", () => viewer.step(1e6));
    bind("ArrowRight", "Next series", () => viewer.nextSeries(1));
    bind("ArrowLeft", "Previous series", () => viewer.nextSeries(-1));
    bind("Alt+n", "Move to the next view", () => viewer.nextPane());
    bind("+", "Zoom in", () => zoomBy(viewer.active, 1.25));
    bind("=", undefined, () => zoomBy(viewer.active, 1.25));
    bind("-", "Zoom out", () => zoomBy(viewer.active, 0.8));
    bind("0", "Fit to the view", () => viewer.active.resetCamera());
    for (const [name, [x, y]] of Object.entries(ARROWS)) {
      bind(`Shift+Arrow${name}`, undefined, () => {
        const { active } = viewer;
        active.pan = [
          active.pan[0] + (x * 40) / active.scale,
          active.pan[1] + (y * 40) / active.scale,
        ];
      });
      bind(`Ctrl+Arrow${name}`, undefined, () => viewer.nudge(x, y));
      bind(`Ctrl+Shift+Arrow${name}`, undefined, () => adjustWindow(viewer, 20 * x, 20 * y));
    }
    bind("Alt+Backspace", "Clear the measurements", () => viewer.measurements.clear());
    keys.add(
      { key: "Shift+arrows", label: "Pan", group: "Images" },
      { key: "Ctrl+arrows", label: "Move the crosshair, which reads HU", group: "Images" },
      { key: "Ctrl+Shift+arrows", label: "Adjust the window", group: "Windows" },
      { key: "Wheel", label: "Scroll; with Ctrl, zoom", group: "Pointer" },
      { key: "Middle, right", label: "Drag to pan, to zoom", group: "Pointer" },
    );
  }

  private addWindows(digitsTaken: boolean) {
    const { viewer } = this;
    PRESETS.forEach((preset, i) => {
      const run = () => viewer.usePreset(preset);
      const pressed = () => viewer.windowOf(viewer.active.series) === preset;
      this.bind("Windows", { key: `Alt+${i + 1}`, run });
      this.add("Windows", {
        key: `${digitsTaken ? "Alt+" : ""}${i + 1}`,
        label: preset.name,
        text: () => preset.name,
        pressed,
        run,
      });
    });
  }

  private addViews() {
    const { viewer } = this;
    const add = (key: string, label: string, control: Omit<Control, "label">) =>
      this.add("Views", { key, label, ...control });
    add("Alt+m", "Axial, coronal and sagittal together", {
      text: () => "3 planes",
      pressed: () => viewer.arrangement === "planes",
      run: () => viewer.arrange(viewer.arrangement === "planes" ? "single" : "planes"),
    });
    add("Alt+v", "Turn to the next plane", {
      text: () => viewer.active.plane.replace(/^./, (letter) => letter.toUpperCase()),
      run: () => viewer.nextPlane(),
    });
    add("Alt+r", "Compare side by side", {
      text: () => "Compare",
      pressed: () => viewer.arrangement === "compare",
      available: () => viewer.all.length > 1,
      run: () => viewer.arrange(viewer.arrangement === "compare" ? "single" : "compare"),
    });
    add("Alt+y", "Link or unlink the scrolling", {
      text: () => "Linked",
      pressed: () => viewer.linked,
      available: () => viewer.arrangement === "compare",
      run: () => viewer.link(!viewer.linked),
    });
    add("Alt+t", "Thicken the slab", {
      text: () => (viewer.slab.thickness ? `Slab ${viewer.slab.thickness} mm` : "Slab"),
      pressed: () => viewer.slab.thickness > 0,
      run: () => {
        const thickness = SLABS[(SLABS.indexOf(viewer.slab.thickness) + 1) % SLABS.length];
        viewer.setSlab({ ...viewer.slab, thickness });
      },
    });
    const maximum = () => viewer.slab.thickness > 0 && viewer.slab.mode === "max";
    add("Alt+i", "Slab by maximum (MIP) or by mean", {
      text: () => "MIP",
      pressed: maximum,
      run: () =>
        viewer.setSlab({
          thickness: viewer.slab.thickness || 10,
          mode: maximum() ? "mean" : "max",
        }),
    });
    add("Space", "Play or stop cine", {
      text: () => "Cine",
      pressed: () => viewer.playing,
      run: () => viewer.play(!viewer.playing),
    });
  }
}
