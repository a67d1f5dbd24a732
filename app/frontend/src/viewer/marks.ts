/** Figures that are given in patient coordinates, drawn in whatever plane is on screen. */

import distanceToSegment from "@cornerstonejs/tools/utilities/math/line/distanceToPoint";
import convexHull from "@cornerstonejs/tools/utilities/math/polyline/convexHull";
import type { SeriesInfo } from "./case";
import { clamp, corners, distance, dot, type Grid, plus, scaled, type Triple } from "./grid";
import type { Pane } from "./pane";
import type { Series } from "./series";

export type Shape = "point" | "line" | "box" | "ellipse" | "angle";

export interface Figure {
  series: SeriesInfo["id"];
  shape: Shape;
  /**
   * A line has its ends, and an angle its corner between two. A box has opposite corners, and its
   * sides follow the series' rows, columns and normal. An ellipse has those of the box around it.
   */
  points: Triple[];
  /** The directions of an ellipse's axes. */
  along?: [Triple, Triple];
}

export interface Mark extends Figure {
  colour: string;
  label?: string | ((figure: Figure, pane: Pane) => string);
  /** A dash pattern in CSS pixels, so that marks differ by more than colour. */
  dash?: number[];
  selected?: boolean;
  /** In mm. It makes a point a ball. */
  radius?: number;
  /** How many mm away from a plane it still shows there, faintly. By default, the next slice. */
  reach?: number;
  picked?(): void;
  /** Gives it handles. It is called when one has been dragged and let go. */
  moved?(points: Triple[]): void;
}

type Place = [number, number];

/** A mark as one pane shows it. */
export interface Sighting {
  mark: Mark;
  outline: Place[];
  /** Wholly in the plane, passing through it, or just beside it. */
  lies: "in" | "through" | "near";
  /** For each of its points, its place if it is in the plane. */
  handles: (Place | undefined)[];
}

const RING_PIXELS = 7;
const GRASP_PIXELS = 7;
const NEAR_MM = 3;

/** The points around a circle, the first of them again at the end. */
export const ring = <T>(at: (cos: number, sin: number) => T) =>
  Array.from({ length: 49 }, (_, n) =>
    at(Math.cos((n * Math.PI) / 24), Math.sin((n * Math.PI) / 24)),
  );

/** The patient points of an ellipse's rim, a box's corners, or any other figure's own. */
export function pointsOf({ shape, points, along }: Figure, grid: Grid): Triple[] {
  if (shape === "ellipse" && along) {
    const half = scaled(plus(points[1], points[0], -1), 0.5);
    const [centre, [u, v]] = [plus(points[0], half), along];
    return ring((cos, sin) => plus(plus(centre, u, cos * dot(half, u)), v, sin * dot(half, v)));
  }
  if (shape !== "box") return points;
  const [one, other] = points.map((point) => grid.toFrame(point));
  // A box that was drawn in one plane is as deep as a voxel.
  const depths = [grid.sliceWidth(grid.nearestSlice(one[0])), ...grid.pixelSpacing];
  depths.forEach((depth, axis) => {
    if (Math.abs(one[axis] - other[axis]) > depth / 10) return;
    one[axis] -= depth * 0.49;
    other[axis] += depth * 0.49;
  });
  return corners(one, other).map((corner) => grid.fromFrame(corner));
}

/** The pairs of `corners` that a box's edges join. */
export const EDGES = [0, 1, 2].flatMap((axis) =>
  [0, 1, 2, 3, 4, 5, 6, 7].flatMap((n) => ((n >> axis) & 1 ? [] : [[n, n | (1 << axis)]])),
);

function boxSection(box: Triple[], depths: number[], pane: Pane): Place[] {
  const [least, most] = [Math.min(...depths), Math.max(...depths)];
  const inset = (most - least) / 100;
  const depth = clamp(pane.focus.depth(pane.axis), least + inset, most - inset);
  const cuts = EDGES.flatMap(([a, b]) => {
    const share = (depth - depths[a]) / (depths[b] - depths[a]);
    return share >= 0 && share <= 1
      ? [pane.toCanvas(plus(box[a], plus(box[b], box[a], -1), share))]
      : [];
  });
  const hull = convexHull(cuts) as Place[];
  return [...hull, ...hull.slice(0, 1)];
}

/** `series` is the mark's own. On another series of that study, a mark is only ever faint. */
export function sight(mark: Mark, series: Series | undefined, pane: Pane): Sighting | undefined {
  if (series?.study !== pane.series.study || !pane.raster) return undefined;
  const own = series === pane.series;
  const points = pointsOf(mark, series.grid);
  const depths = points.map((point) => pane.depthOf(point));
  const [low, high] = pane.span;
  const inPlane = (depth: number) => depth >= low && depth <= high;
  const radius = mark.radius ?? 0;
  const away = Math.max(Math.min(...depths) - radius - high, low - Math.max(...depths) - radius, 0);
  const reach = mark.reach ?? Math.max(NEAR_MM, pane.grid.spacing(pane.axis));
  if (away > reach || (!own && !reach)) return undefined;
  let outline = points.map((point) => pane.toCanvas(point));
  if (mark.shape === "box") outline = boxSection(points, depths, pane);
  if (mark.shape === "point") {
    const [[x, y]] = outline;
    const off = depths[0] - clamp(depths[0], low, high);
    const pixels = Math.max(
      Math.sqrt(Math.max(radius ** 2 - off ** 2, 0)) * pane.scale,
      RING_PIXELS,
    );
    outline = ring((cos, sin): Place => [x + pixels * cos, y + pixels * sin]);
  }
  const whole = ["point", "box"].includes(mark.shape) || depths.every(inPlane);
  const handles = mark.points.map((point) =>
    own && inPlane(pane.depthOf(point)) ? pane.toCanvas(point) : undefined,
  );
  // One that only pierces the plane would cover it with a label for something that is not there.
  const aslant =
    Math.max(...depths) - Math.min(...depths) <
    distance(mark.points[0], points[points.length >> 1]) / 2;
  const through = aslant || (mark.shape === "line" && handles.some(Boolean));
  const lies = away || !own ? "near" : whole ? "in" : through ? "through" : "near";
  return { mark, outline, lies, handles };
}

export const labelOf = ({ label = "", ...figure }: Mark, pane: Pane) =>
  typeof label === "string" ? label : label(figure, pane);

/** The topmost mark under a place, and which of its handles is there: -1 if none is. */
export function markAt(sightings: Sighting[], [x, y]: Place) {
  for (const { mark, outline, handles } of sightings.toReversed()) {
    const handle = handles.findIndex(
      (at) => at && Math.hypot(at[0] - x, at[1] - y) <= GRASP_PIXELS,
    );
    const touches = (to: Place, n: number) =>
      distanceToSegment(outline[n], to, [x, y]) <= GRASP_PIXELS;
    if (handle >= 0 || outline.slice(1).some(touches)) return { mark, handle };
  }
  return undefined;
}

export function write(context: CanvasRenderingContext2D, text: string, [x, y]: Place) {
  context.font = "13px system-ui, sans-serif";
  const room = context.canvas.clientWidth - context.measureText(text).width - 4;
  context.setLineDash([]);
  Object.assign(context, { strokeStyle: "#000", lineWidth: 3, lineJoin: "round" });
  context.strokeText(text, Math.min(x, room), y);
  context.fillText(text, Math.min(x, room), y);
}

export function drawMarks(context: CanvasRenderingContext2D, sightings: Sighting[], pane: Pane) {
  const labelled: Place[] = [];
  for (const { mark, outline, lies, handles } of sightings) {
    const path = new Path2D();
    for (const place of outline) path.lineTo(...place);
    const ends = mark.shape === "line" || mark.shape === "angle";
    const gripped = mark.shape !== "point" && (ends || (mark.moved && (mark.selected ?? true)));
    const width = mark.selected ? 2.5 : 1.5;
    context.save();
    context.globalAlpha = lies === "near" ? 0.4 : 1;
    Object.assign(context, { strokeStyle: "#000a", lineWidth: width + 2 }).stroke(path);
    context.setLineDash(mark.dash ?? (lies === "in" ? [] : [3, 4]));
    Object.assign(context, { strokeStyle: mark.colour, fillStyle: mark.colour, lineWidth: width });
    context.stroke(path);
    for (const at of gripped ? handles : []) if (at) context.fillRect(at[0] - 2, at[1] - 2, 4, 4);
    const label = lies !== "near" && outline.length > 0 && labelOf(mark, pane);
    if (label) {
      const [x, y] = outline.reduce((best, at) => (at[0] + at[1] > best[0] + best[1] ? at : best));
      const place: Place = [x + 8, y + 14];
      // Several readers mark one lesion, and each name must stay legible.
      const taken = (at: Place) =>
        Math.abs(at[0] - place[0]) < 70 && Math.abs(at[1] - place[1]) < 14;
      while (labelled.some(taken)) place[1] += 5;
      labelled.push(place);
      write(context, label, place);
    }
    context.restore();
  }
}
