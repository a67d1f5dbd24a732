/** The painting tools' buttons and keys, in localisation/workbench.html. */

import { complain } from "../reading/workbench";
import { byId, el, setText } from "../viewer/dom";
import { keys, keyText } from "../viewer/keys";
import type { Pane, Pointed, Tool, Viewer } from "../viewer/viewer";
import { brush, type Easel, Outliner } from "./painters";
import type { Target } from "./target";

export interface Bench {
  viewer: Viewer;
  target?: Target;
  outlineOnly: boolean;
  hidden: boolean;
  /** Brings the panel up to date, and the images too if the voxels have changed. */
  update(voxelsChanged: boolean): void;
  /** Runs something that may fail, and shows why if it does. */
  attempt(work: () => Promise<unknown>): Promise<void>;
}

const GROUP = "Painting";
const input = (id: string) => byId<HTMLInputElement>(id);

export class Toolbox implements Easel {
  readonly viewer: Viewer;
  readonly outliner = new Outliner(this);
  private readonly states: (() => void)[] = [];

  constructor(private readonly bench: Bench) {
    this.viewer = bench.viewer;
    this.addPointers();
    this.addActions();
    this.addSettings();
    this.viewer.addEventListener("view", () => this.update());
  }

  /** Why the current finding cannot be painted in a pane, if it cannot. */
  obstacle(pane: Pane): string {
    const { target } = this.bench;
    if (!target || !pane.focus) return "";
    if (target.fields.not_seen) return "There is nothing to paint while it is marked as not there.";
    if (pane.series !== target.series) return `Masks are painted on “${target.series.label}” only.`;
    if (pane.axis && !target.series.grid.regular) {
      return "This series is tilted or unequally spaced, so it is painted on its acquired slices only. This reformat shows the mask.";
    }
    if (this.viewer.slab.thickness) {
      return "A slab blends several slices, and a mask belongs to one. To paint, press Alt+T until the slab is off.";
    }
    const damaged = !pane.axis && target.series.damaged(pane.focus.position(0)[0]);
    return damaged ? "This slice cannot be shown, so it cannot be painted. Flag the case." : "";
  }

  targetIn(pane: Pane): Target | undefined {
    const { target } = this.bench;
    const ready = target?.info.needs_mask && !target.busy && !target.submitted;
    return ready && pane.focus && !this.obstacle(pane) ? target : undefined;
  }

  radius(): number {
    return input("brush-size").valueAsNumber / 2;
  }

  range(): [number, number] {
    const [low, high] = [input("range-low").valueAsNumber, input("range-high").valueAsNumber];
    return [Number.isNaN(low) ? -1e9 : low, Number.isNaN(high) ? 1e9 : high];
  }

  changed() {
    complain();
    this.bench.hidden = false;
    this.bench.update(true);
  }

  update() {
    const { target } = this.bench;
    const obstacle = this.obstacle(this.viewer.active);
    byId("toolbox").hidden = !target?.info.needs_mask || target.submitted;
    byId("toolbox").classList.toggle("working", Boolean(target?.busy));
    byId("paint-tools").hidden = Boolean(obstacle);
    byId("load-file").hidden = !target?.info.needs_mask || Boolean(obstacle);
    byId("no-painting").hidden = !obstacle;
    setText(byId("no-painting"), obstacle);
    setText(byId("brush-size-text"), `${2 * this.radius()} mm`);
    for (const state of this.states) state();
  }

  private button(
    parent: string,
    id: string,
    label: string,
    key: string,
    run: () => unknown,
    state: () => object,
  ) {
    const click = () => {
      run();
      button.blur();
    };
    const hint = key.includes("+") ? undefined : el("kbd", {}, keyText(key));
    const button = el(
      "button",
      { id: `tool-${id}`, type: "button", title: keyText(key), onclick: click },
      label,
      hint,
    );
    byId(parent).append(button);
    this.states.push(() => Object.assign(button, state()));
    keys.add({ key, label, group: GROUP, run: () => button.disabled || run() });
  }

  private addPointers() {
    const pointers: [string, string, Omit<Tool, "label">][] = [
      ["Brush", "b", brush(this, "brush")],
      ["Eraser", "e", brush(this, "eraser")],
      ["HU brush", "h", brush(this, "range-brush")],
      ["Lasso", "l", this.outliner.tool("lasso")],
      ["Polygon", "p", this.outliner.tool("polygon")],
      ["Grow in 3D", "g", { id: "grow", down: (pointed) => this.grow(pointed) }],
    ];
    for (const [label, key, tool] of pointers) {
      this.viewer.addTool({ ...tool, label, hidden: true });
      const choose = () => {
        this.outliner.cancel();
        this.viewer.useTool(tool.id);
      };
      const state = () => ({ ariaPressed: `${this.viewer.tool.id === tool.id}` });
      this.button("pointer-tools", tool.id, label, key, choose, state);
    }
    keys.add(
      { key: "Shift+drag", label: "Erase with any brush or outline", group: GROUP },
      { key: "Enter", label: "Close the polygon", group: GROUP, run: () => this.outliner.close() },
      { key: "Escape", label: "Drop the polygon", group: GROUP, run: () => this.outliner.cancel() },
    );
  }

  private addActions() {
    const { bench, viewer } = this;
    const able = () => ({ disabled: !this.targetIn(viewer.active) });
    const interpolate = () =>
      this.transform(
        "interpolate",
        { axis: viewer.active.axis },
        "Nothing to fill: paint two slices of this plane, with a gap between them.",
      );
    const islands = () =>
      this.transform(
        "islands",
        { smaller_than_ml: input("island-size").valueAsNumber || null },
        "There are no such islands.",
      );
    this.button("volume-tools", "interpolate", "Interpolate", "i", interpolate, able);
    this.button("volume-tools", "islands", "Remove islands", "x", islands, able);
    const redo = () => bench.target?.redo();
    const undo = () => this.outliner.cancel() || bench.target?.undo();
    this.button("history-tools", "undo", "Undo", "Ctrl+z", undo, () => ({
      disabled: !bench.target?.canUndo,
    }));
    this.button("history-tools", "redo", "Redo", "Ctrl+Shift+z", redo, () => ({
      disabled: !bench.target?.canRedo,
    }));
    keys.add({ key: "Ctrl+y", run: redo });
    for (const [id, label, key] of [
      ["outlineOnly", "Outline", "o"],
      ["hidden", "Hide", "v"],
    ] as const) {
      const toggle = () => {
        bench[id] = !bench[id];
        bench.update(true);
      };
      this.button("history-tools", label.toLowerCase(), label, key, toggle, () => ({
        ariaPressed: `${bench[id]}`,
      }));
    }
  }

  private addSettings() {
    const size = input("brush-size");
    const resize = (steps: number) => {
      size.stepUp(steps * Math.ceil(size.valueAsNumber / 5));
      this.viewer.refresh();
    };
    keys.add(
      { key: "[", label: "Smaller brush", group: GROUP, run: () => resize(-1) },
      { key: "]", label: "Larger brush", group: GROUP, run: () => resize(1) },
    );
    size.oninput = () => this.viewer.refresh();
    size.onpointerup = () => size.blur();
    const preset = byId<HTMLSelectElement>("range-preset");
    preset.onchange = () => {
      if (preset.value)
        [input("range-low").value, input("range-high").value] = preset.value.split(" ");
      // With the focus, it would take the B of the brush for Bone.
      preset.blur();
    };
    input("range-low").oninput = input("range-high").oninput = () => {
      preset.value = "";
    };
    const file = input("mask-file");
    byId("load-file").onclick = () => file.click();
    file.onchange = () => {
      const form = new FormData();
      for (const chosen of file.files ?? []) form.append("file", chosen);
      file.value = "";
      this.transform("file", form, "The file holds the mask that you have already.");
    };
  }

  private grow({ voxel }: Pointed) {
    const [low, high] = this.range();
    const radius_mm = input("grow-radius").valueAsNumber || undefined;
    this.transform(
      "grow",
      { seed: voxel.map(Math.round), low, high, radius_mm },
      "All that joins this voxel is painted already.",
    );
  }

  private transform(tool: string, body: unknown, ifUnchanged: string) {
    const target = this.targetIn(this.viewer.active);
    this.bench.hidden = false;
    this.bench.attempt(async () => {
      if (target && !(await target.transform(tool, body))) complain(ifUnchanged);
    });
  }
}
