/** The viewer's buttons and keys. */

import { ARROWS, keys, type Shortcut } from "./keys";
import type { Measurements } from "./measurements";
import { adjustWindow, straighten, turnBy, zoomBy } from "./navigation";
import { ShapeTool } from "./placing";
import type { Preferences } from "./preferences";
import type { Layout, Stage } from "./stage";
import type { Tool } from "./tool";
import { type Button, Toolbar } from "./toolbar";
import { MENU_KEY, WindowMenu } from "./window-menu";

const SLABS = [0, 3, 5, 10, 20];

export class Controls {
  private readonly toolbar = new Toolbar([
    "Pointer",
    "Measuring",
    "Windows",
    "Layout",
    "Views",
    "Help",
  ]);
  readonly element = this.toolbar.element;
  private readonly menu: WindowMenu;

  constructor(
    private readonly stage: Stage,
    measurements: Measurements,
    preferences: Preferences,
    digitsTaken: boolean,
  ) {
    this.menu = new WindowMenu(stage, preferences, digitsTaken ? "Alt+" : "");
    this.addMovement();
    this.addMeasuring(measurements);
    this.addWindows(digitsTaken);
    this.addLayouts(preferences);
    this.addViews();
    const help = { label: "Keys", key: "?", text: () => "?", run: () => keys.showHelp() };
    this.toolbar.add("Help", help);
  }

  addTool(tool: Tool) {
    const { stage } = this;
    const { key, label, icon } = tool;
    const group = tool instanceof ShapeTool ? "Measuring" : "Pointer";
    const use = () => stage.useTool(tool.id);
    const byKey = () => {
      use();
      if (tool instanceof ShapeTool) tool.aim();
    };
    if (key) this.bind(group, { key, label, run: byKey });
    if (!tool.hidden)
      this.toolbar.add(group, { key, label, icon, pressed: () => stage.tool === tool, run: use });
  }

  /** Adds a button, and its key. */
  add(group: string, button: Button) {
    const { key, label, available } = button;
    if (key) this.bind(group, { key, label, run: () => available?.() !== false && button.run() });
    const run = () => {
      if (this.stage.showing) button.run();
      this.stage.refresh();
    };
    this.toolbar.add(group, { ...button, run });
  }

  /** Adds a key that acts only while a case is shown. */
  bind(group: string, { run, ...shortcut }: Shortcut) {
    const guarded = (event: KeyboardEvent) => {
      if (!this.stage.showing) return false;
      run?.(event);
      return this.stage.refresh();
    };
    keys.add({ ...shortcut, group, run: guarded });
  }

  update() {
    this.toolbar.update();
    this.menu.update();
  }

  private addMovement() {
    const { stage } = this;
    const bind = (key: string, label: string | undefined, run: Shortcut["run"]) =>
      this.bind("Images", { key, label, run });
    bind("ArrowUp", "Next slice", () => stage.step(1));
    bind("ArrowDown", "Previous slice", () => stage.step(-1));
    bind("PageUp", "Five slices on, even while typing", () => stage.step(5));
    bind("PageDown", "Five slices back", () => stage.step(-5));
    bind("Home", "First slice", () => stage.step(-1e6));
    bind("End", "Last slice", () => stage.step(1e6));
    bind("ArrowRight", "Next series", () => stage.nextSeries(1));
    bind("ArrowLeft", "Previous series", () => stage.nextSeries(-1));
    bind("Alt+n", "Move to the next view", () => stage.nextPane());
    bind("+", "Zoom in", () => zoomBy(stage.active, 1.25));
    bind("=", undefined, () => zoomBy(stage.active, 1.25));
    bind("-", "Zoom out", () => zoomBy(stage.active, 0.8));
    bind("0", "Fit to the view", () => stage.active.resetCamera());
    let held = 0;
    for (const [name, [x, y]] of Object.entries(ARROWS)) {
      bind(`Shift+Arrow${name}`, undefined, () => {
        const { active } = stage;
        active.pan = [
          active.pan[0] + (x * 40) / active.scale,
          active.pan[1] + (y * 40) / active.scale,
        ];
      });
      bind(`Ctrl+Arrow${name}`, undefined, ({ repeat }) => {
        held = repeat ? held + 1 : 0;
        const voxels = Math.min(1 + (held >> 2), 6);
        stage.nudge(x * voxels, y * voxels);
      });
      bind(`Ctrl+Shift+Arrow${name}`, undefined, () => adjustWindow(stage, 20 * x, 20 * y));
      bind(`Alt+Shift+Arrow${name}`, undefined, () => turnBy(stage, x, y));
    }
    keys.add(
      { key: "Shift+arrows", label: "Pan", group: "Images" },
      {
        key: "Ctrl+arrows",
        label: "Move the crosshair, which reads HU; hold to go faster",
        group: "Images",
      },
      {
        key: "Alt+Shift+arrows",
        label: "Turn or tip the image; in 3D, turn that",
        group: "Images",
      },
      { key: "Wheel", label: "Scroll; Ctrl+wheel zooms", group: "Pointer" },
      { key: "Middle, right", label: "Drag to pan, to zoom", group: "Pointer" },
    );
  }

  private addMeasuring(measurements: Measurements) {
    const { stage } = this;
    const tool = () => (stage.tool instanceof ShapeTool ? stage.tool : undefined);
    this.bind("Measuring", {
      key: "Enter",
      label: "Set a point at the crosshair",
      when: () => stage.aiming && tool() !== undefined,
      run: ({ repeat }) => {
        const { active } = stage;
        if (!repeat && stage.works(active)) tool()?.set(active.crosshair, active);
      },
    });
    this.bind("Measuring", {
      key: "Escape",
      label: "Drop the figure, then the tool",
      when: () => tool() !== undefined,
      run: () => tool()?.escape(),
    });
    const label = "Remove the measurement under the pointer, or the last";
    this.bind("Measuring", { key: "Delete", label, run: () => measurements.remove() });
    this.bind("Measuring", {
      key: "Alt+Backspace",
      label: "Clear the measurements",
      run: () => measurements.clear(),
    });
  }

  private addWindows(digitsTaken: boolean) {
    const { stage, menu } = this;
    const prefixes = digitsTaken ? ["Alt+"] : ["", "Alt+"];
    for (let digit = 1; digit <= 9; digit++) {
      for (const prefix of prefixes)
        this.bind("Windows", { key: `${prefix}${digit}`, run: () => menu.choose(digit - 1) });
    }
    keys.add(
      {
        key: `${prefixes[0]}1 to 9`,
        label: "The project's windows, then your own",
        group: "Windows",
      },
      { key: "Ctrl+Shift+arrows", label: "Adjust the window", group: "Windows" },
    );
    this.bind("Windows", {
      key: MENU_KEY,
      label: "List the windows, or add one",
      run: () => menu.toggle(),
    });
    this.toolbar.put("Windows", menu.element);
    this.add("Windows", {
      key: "Alt+z",
      label: "Invert",
      icon: "invert",
      pressed: () => stage.inverted,
      run: () => {
        stage.inverted = !stage.inverted;
      },
    });
  }

  private addLayouts(preferences: Preferences) {
    const { stage } = this;
    const add = (layout: Layout, key: string | undefined, label: string, least: number) =>
      this.add("Layout", {
        key,
        label,
        icon: layout,
        pressed: () => stage.layout === layout,
        available: () => stage.all.length >= least || stage.layout === layout,
        run: () => preferences.chooseLayout(stage.layout === layout ? "single" : layout),
      });
    add("single", undefined, "One view", 1);
    add("planes", "Alt+m", "Axial, coronal and sagittal", 1);
    add("compare", "Alt+r", "Two series side by side", 2);
    add("four", "Alt+Shift+r", "Up to four series", 3);
    this.add("Layout", {
      key: "Alt+y",
      label: "Scroll the series together",
      icon: "link",
      pressed: () => stage.comparing && stage.linked,
      available: () => stage.comparing,
      run: () => stage.link(!stage.linked),
    });
  }

  private addViews() {
    const { stage } = this;
    const add = (key: string, label: string, button: Omit<Button, "label">) =>
      this.add("Views", { key, label, ...button });
    add("Alt+v", "Go to the next plane", {
      text: () => ({ axial: "Ax", coronal: "Cor", sagittal: "Sag" })[stage.active.plane],
      run: () => stage.nextPlane(),
    });
    add("Alt+h", "Straighten the head, or undo any turn", {
      icon: "straighten",
      pressed: () => stage.active.oblique,
      available: () => stage.showing && stage.active.series.grid.slices > 2,
      run: () => (stage.active.oblique ? stage.turnTo(undefined) : straighten(stage)),
    });
    add("Alt+t", "Thicken the slab", {
      icon: "slab",
      text: () => `${stage.slab.thickness || ""}`,
      pressed: () => stage.slab.thickness > 0,
      run: () => {
        const thickness = SLABS[(SLABS.indexOf(stage.slab.thickness) + 1) % SLABS.length];
        stage.slab = { ...stage.slab, thickness };
      },
    });
    const maximum = () => stage.slab.thickness > 0 && stage.slab.mode === "max";
    add("Alt+i", "Slab by maximum (MIP) or by mean", {
      text: () => "MIP",
      pressed: maximum,
      run: () => {
        stage.slab = { thickness: stage.slab.thickness || 10, mode: maximum() ? "mean" : "max" };
      },
    });
    add("Space", "Play or stop cine", {
      icon: "cine",
      pressed: () => stage.playing,
      run: () => stage.play(!stage.playing),
    });
  }
}
