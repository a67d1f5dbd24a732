/** The painting tools' buttons and keys. */

import { describeTrouble } from "../reading/trouble";
import { complain } from "../reading/workbench";
import { byId, el, setText } from "../viewer/dom";
import { keys, keyText, type Shortcut } from "../viewer/keys";
import type { Pane, Pointed, Tool, Viewer } from "../viewer/viewer";
import { brush, type Easel, Outliner } from "./painters";
import type { Painting } from "./painting";
import { toolboxPanel } from "./toolbox-panel";

export interface Bench {
  /** Why nothing can be painted just now, if that is so. */
  obstacle(): string;
  redraw(): void;
}

const GROUP = "Painting";
const input = (id: string) => byId<HTMLInputElement>(id);

export class Toolbox implements Easel {
  readonly outliner = new Outliner(this);
  /** The mask that the tools act on. */
  painting?: Painting;
  outlineOnly = false;
  readonly element = toolboxPanel();
  private readonly states: (() => void)[] = [];
  private readonly pointers = new Set<string>();
  private lastPointer = "brush";

  constructor(
    parent: HTMLElement,
    readonly viewer: Viewer,
    private readonly bench: Bench,
  ) {
    parent.append(this.element);
    this.addPointers();
    this.addActions();
    this.addSettings();
    viewer.addEventListener("view", () => this.painting && this.update());
  }

  /** Shows a mask with the last tool in hand, or puts the tools away. */
  use(painting: Painting | undefined) {
    const { viewer } = this;
    this.outliner.cancel();
    this.painting = painting;
    viewer.overlaysHidden = false;
    if (painting) {
      const { series, voxels } = painting;
      if (voxels.centre || viewer.active.series !== series) viewer.reveal(series.id, voxels.centre);
      viewer.useTool(this.lastPointer);
    } else if (this.pointers.has(viewer.tool.id)) viewer.useTool("window");
  }

  /** Why the mask cannot be painted in a pane, if it cannot. */
  obstacle(pane: Pane): string {
    const { painting } = this;
    if (!painting || !pane.focus) return "";
    if (this.bench.obstacle()) return this.bench.obstacle();
    if (pane.series !== painting.series) return `It is painted on “${painting.series.label}” only.`;
    if (pane.oblique) {
      return keyText(
        "A turned view cuts across the voxels. To paint, press Alt+h to turn it back.",
      );
    }
    if (pane.axis && !painting.series.grid.regular) {
      return "This series is tilted or unequally spaced, so it is painted on its acquired slices only. This reformat shows the mask.";
    }
    if (this.viewer.slab.thickness) {
      return keyText(
        "A slab blends several slices, and a mask belongs to one. To paint, press Alt+t until the slab is off.",
      );
    }
    const damaged = !pane.axis && painting.series.damaged(pane.focus.position(0)[0]);
    return damaged ? "This slice cannot be shown, so it cannot be painted. Flag the case." : "";
  }

  paintingIn(pane: Pane): Painting | undefined {
    const ready = this.isOut && !this.painting?.busy;
    return ready && pane.focus && !this.obstacle(pane) ? this.painting : undefined;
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
    this.viewer.overlaysHidden = false;
    this.viewer.redraw();
  }

  update() {
    const { painting, element } = this;
    element.hidden = !painting;
    if (!painting) return;
    const obstacle = this.obstacle(this.viewer.active);
    element.classList.toggle("working", painting.busy);
    // These tools run on the server, which has no copy of a mask that is only on this page.
    for (const id of ["volume-settings", "volume-tools", "tool-grow"])
      byId(id).hidden = !painting.outbox;
    byId("paint-tools").hidden = Boolean(obstacle);
    byId("no-painting").hidden = !obstacle;
    setText(byId("no-painting"), obstacle);
    setText(byId("brush-size-text"), `${2 * this.radius()} mm`);
    for (const state of this.states) state();
  }

  private get isOut(): boolean {
    return this.painting !== undefined && !this.element.closest("[inert]");
  }

  /** The page may have its own use for a key while there is nothing to paint. */
  private bind(...shortcuts: Shortcut[]) {
    keys.add(...shortcuts.map((each) => ({ group: GROUP, when: () => this.isOut, ...each })));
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
    this.bind({ key, label, run: () => button.disabled || button.hidden || run() });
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
      this.pointers.add(tool.id);
      const choose = () => {
        this.outliner.cancel();
        this.lastPointer = tool.id;
        this.viewer.useTool(tool.id);
      };
      const state = () => ({ ariaPressed: `${this.viewer.tool.id === tool.id}` });
      this.button("pointer-tools", tool.id, label, key, choose, state);
    }
    const { outliner } = this;
    const when = () => outliner.unfinished;
    keys.add({ key: "Shift+drag", label: "Erase with any brush or outline", group: GROUP });
    this.bind(
      { key: "Enter", label: "Close the polygon", when, run: () => outliner.close() },
      { key: "Escape", label: "Drop the polygon", when, run: () => outliner.cancel() },
    );
  }

  private addActions() {
    const { bench, viewer } = this;
    const able = () => ({ disabled: !this.paintingIn(viewer.active) });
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
    const onclick = () => input("mask-file").click();
    byId("volume-tools").append(
      el("button", { id: "load-file", type: "button", onclick }, "Load a file"),
    );
    const redo = () => this.painting?.travel("redo");
    const undo = () => this.outliner.cancel() || this.painting?.travel("undo");
    this.button("history-tools", "undo", "Undo", "Ctrl+z", undo, () => ({
      disabled: !this.painting?.canUndo,
    }));
    this.button("history-tools", "redo", "Redo", "Ctrl+Shift+z", redo, () => ({
      disabled: !this.painting?.canRedo,
    }));
    this.bind({ key: "Ctrl+y", run: redo });
    const outline = () => {
      this.outlineOnly = !this.outlineOnly;
      bench.redraw();
    };
    this.button("history-tools", "outline", "Outline", "o", outline, () => ({
      ariaPressed: `${this.outlineOnly}`,
    }));
    const hide = () => {
      viewer.overlaysHidden = !viewer.overlaysHidden;
      viewer.redraw();
    };
    this.button("history-tools", "hide", "Hide", "v", hide, () => ({
      ariaPressed: `${viewer.overlaysHidden}`,
    }));
  }

  private addSettings() {
    const size = input("brush-size");
    const resize = (steps: number) => {
      size.stepUp(steps * Math.ceil(size.valueAsNumber / 5));
      this.viewer.refresh();
    };
    this.bind(
      { key: "[", label: "Smaller brush", run: () => resize(-1) },
      { key: "]", label: "Larger brush", run: () => resize(1) },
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

  private async transform(tool: string, body: unknown, ifUnchanged: string) {
    const painting = this.paintingIn(this.viewer.active);
    this.changed();
    try {
      if (painting && !(await painting.transform(tool, body))) complain(ifUnchanged);
    } catch (error) {
      complain(...describeTrouble(error));
    }
  }
}
