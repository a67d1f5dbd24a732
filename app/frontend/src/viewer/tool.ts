/** What the pointer does on the images. A page adds its own with `viewer.addTool`. */

import type { Triple } from "./grid";
import type { Icon } from "./icons";
import type { Mark } from "./marks";
import type { Pane } from "./pane";
import type { Series } from "./series";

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
  /** With none, its button shows its label. */
  icon?: Icon;
  /** A tool with buttons of its own can stay off the viewer's toolbar. */
  hidden?: boolean;
  /** Without this, it is not called on an oblique plane, which follows no axis of the voxels. */
  anyPlane?: boolean;
  /** Whether it leaves a mark's handles to be dragged. Only a tool that says so can pick marks. */
  yieldsTo?(mark: Mark): boolean;
  down?(pointed: Pointed): void;
  drag?(pointed: Pointed): void;
  up?(pointed: Pointed): void;
  hover?(pointed: Pointed): void;
  /** Called on every pane, in CSS pixels, while the tool is in use. */
  draw?(context: CanvasRenderingContext2D, pane: Pane): void;
  /** What to do next, for the active pane. */
  hint?(): string;
  /** Called when another tool is chosen, and when the case changes. */
  leave?(): void;
}
