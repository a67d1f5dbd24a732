/** The image viewer that every page embeds: a stage, with its tools and controls. */

import "../styles/workbench.css";
import "../styles/viewer.css";
import { Controls } from "./controls";
import { addDivider } from "./divider";
import { el, setText } from "./dom";
import { showOwnKeys } from "./key-names";
import type { Figure, Shape } from "./marks";
import { type Length, Measurements } from "./measurements";
import { navigationTools } from "./navigation";
import type { Pane } from "./pane";
import { Errand, type ShapeOptions, ShapeTool } from "./placing";
import { listen } from "./pointer";
import { Preferences } from "./preferences";
import type { Solid } from "./solid/solid";
import { Stage } from "./stage";
import { Thumbnails } from "./thumbnails";
import type { Tool } from "./tool";

export type { Case } from "./case";
export type { Grid, Triple } from "./grid";
export type { Figure, Mark, Shape } from "./marks";
export type { Length } from "./measurements";
export type { Overlay } from "./overlays";
export type { Pane } from "./pane";
export type { Series } from "./series";
export type { Pointed, Tool } from "./tool";

/** It sends "measured" when `lengths` may have changed, and "solid" when 3D opens or closes. */
export class Viewer extends Stage {
  private readonly measurements = new Measurements(this);
  private readonly controls: Controls;
  private readonly views = el("div", { className: "views" }, this.element);
  private resting?: Tool;
  private solid?: Solid;

  /** Where the page has its own use for the digits, the windows are on Alt and a digit only. */
  constructor(container: HTMLElement, { digitsTaken = false } = {}) {
    super();
    const preferences = new Preferences(this);
    const thumbnails = new Thumbnails(this.windows, (series) => this.open(series.id));
    const spoken = el("output", { className: "unseen" });
    this.controls = new Controls(this, this.measurements, preferences, digitsTaken);
    container.classList.add("viewer");
    if (container.closest(".workbench")) document.body.classList.add("at-workbench");
    container.append(this.controls.element, thumbnails.element, this.views, spoken);
    addDivider(container, preferences);
    // A click here leaves the keyboard with the page, so that Space and Enter keep their meaning.
    container.addEventListener("click", ({ target }) => {
      if (!(target as Element).closest(".window-list"))
        (document.activeElement as HTMLElement)?.blur();
    });
    this.addEventListener("case", () => {
      this.stopPlacing();
      thumbnails.list(this.all);
      container.classList.toggle("vacant", !this.all.length);
    });
    this.addEventListener("view", () => {
      this.controls.update();
      thumbnails.update(this.shown.map(({ series }) => series));
      setText(spoken, this.measurements.results(this.active).join("; "));
    });
    this.active = this.addPane();
    for (const tool of navigationTools(this)) this.addTool(tool);
    for (const options of this.measurements.tools) this.addShapeTool(options);
    this.controls.add("Views", {
      key: "Alt+b",
      label: "3D",
      text: () => "3D",
      pressed: () => this.solid?.open ?? false,
      run: () => this.toggleSolid(),
    });
    this.useTool("window");
    this.clear();
    showOwnKeys();
    new ResizeObserver(() => this.refresh()).observe(this.element);
  }

  /** The lengths measured on this case, oldest first. */
  get lengths(): Length[] {
    return this.measurements.lengths;
  }

  addTool(tool: Tool) {
    this.tools.set(tool.id, tool);
    this.controls.addTool(tool);
    this.refresh();
  }

  /** Adds a tool that places figure after figure, by pointer or by keyboard. */
  addShapeTool(options: ShapeOptions) {
    this.addTool(new ShapeTool(this, options));
  }

  /** Has the reader place one figure. Undefined if they do not, or if the case changes first. */
  place(shape: Shape, label: string): Promise<Figure | undefined> {
    return new Promise((resolve) => {
      const errand = new Errand(this, shape, label, resolve);
      this.takeUp(errand);
      errand.aim();
    });
  }

  stopPlacing() {
    if (this.tool instanceof Errand) this.putToolDown();
  }

  putToolDown() {
    if (this.resting) this.takeUp(this.resting);
  }

  private async toggleSolid() {
    // Only the first press waits, so that the next key meets the view as this one leaves it.
    if (!this.solid) {
      const loaded = await import("./solid/solid").catch(() => {});
      if (!loaded) return this.say("The 3D view could not be fetched. Reload the page.");
      this.solid ??= new loaded.Solid(this);
    }
    if (!this.solid.element.isConnected) this.views.append(this.solid.element);
    this.solid.toggle();
    this.dispatchEvent(new Event("solid"));
    this.refresh();
  }

  protected takeUp(tool: Tool) {
    if (!(tool instanceof ShapeTool)) this.resting = tool;
    super.takeUp(tool);
  }

  protected addPane(): Pane {
    const pane = super.addPane();
    listen(this, pane);
    return pane;
  }
}
