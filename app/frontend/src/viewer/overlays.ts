/** Masks drawn over a series, in any plane. */

import type { SeriesInfo } from "./case";
import type { Raster } from "./reslice";

export interface Overlay {
  /** The id of the series on whose grid the mask lies. */
  series: SeriesInfo["id"];
  colour: string;
  /** A fill is translucent, and has its outline too. */
  style: "fill" | "outline";
  /** A dash pattern in CSS pixels, so that outlines differ by more than colour. */
  dash?: number[];
  /** Whose mask it is. In 3D, the masks of each source have a scene of their own. */
  source?: string;
  /** One slice, row by row, where anything but 0 is inside; undefined when it is empty. */
  slice(number: number): Uint8Array | undefined;
}

/** In raster pixels, with (0, 0) at the first pixel's corner. */
export interface Tracing {
  area: Path2D;
  edge: Path2D;
}

/** Calls `found` with the start and end of each run of indices at which `holds` is true. */
function runs(
  count: number,
  holds: (at: number) => boolean,
  found: (a: number, b: number) => void,
) {
  for (let at = 0; at < count; at++) {
    if (!holds(at)) continue;
    const start = at;
    while (at < count && holds(at)) at++;
    found(start, at);
  }
}

export function trace({ data, x: { count: width }, y: { count: height } }: Raster): Tracing {
  const area = new Path2D();
  const edge = new Path2D();
  let first = 0;
  let last = data.length - 1;
  while (first <= last && !data[first]) first++;
  while (last > first && !data[last]) last--;
  const inside = (x: number, y: number) =>
    x >= 0 && x < width && y >= 0 && y < height && data[y * width + x] > 0;
  // The edge is followed as closed loops, with the inside on the right, so that dashes run on.
  const walked = new Set<number>();
  const follow = (startX: number, startY: number) => {
    let [x, y, dx, dy] = [startX, startY, 0, -1];
    edge.moveTo(x, y);
    do {
      if (dy === -1) walked.add(y * (width + 1) + x);
      [x, y] = [x + dx, y + dy];
      const right = inside(x + (dx - dy - 1) / 2, y + (dy + dx - 1) / 2);
      const left = inside(x + (dx + dy - 1) / 2, y + (dy - dx - 1) / 2);
      if (right && !left) continue;
      edge.lineTo(x, y);
      [dx, dy] = right ? [dy, -dx] : [-dy, dx];
    } while (x !== startX || y !== startY || dy !== -1);
    edge.closePath();
  };
  for (let y = Math.floor(first / width); y <= Math.floor(last / width); y++) {
    runs(
      width,
      (x) => inside(x, y),
      (start, end) => {
        area.rect(start, y, end - start, 1);
        if (!walked.has((y + 1) * (width + 1) + start)) follow(start, y + 1);
      },
    );
  }
  return { area, edge };
}

/** `tracings` are the overlays', in their order. */
export function paint(
  context: CanvasRenderingContext2D,
  overlays: Overlay[],
  tracings: (Tracing | undefined)[],
  toScreen: DOMMatrix,
) {
  const placed = (path: Path2D) => {
    const moved = new Path2D();
    moved.addPath(path, toScreen);
    return moved;
  };
  const layers = overlays.flatMap((overlay, i) => {
    const tracing = tracings[i];
    return tracing ? { ...overlay, area: tracing.area, edge: placed(tracing.edge) } : [];
  });
  context.save();
  // Pale lines vanish on bone and blood. Every dark rim goes first, so that none covers a line.
  Object.assign(context, { strokeStyle: "#000a", lineWidth: 3.5 });
  for (const { style, edge } of layers) if (style === "outline") context.stroke(edge);
  for (const { colour, dash = [], style, area, edge } of layers) {
    Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 });
    context.setLineDash(dash);
    context.stroke(edge);
    context.globalAlpha = 0.35;
    if (style === "fill") context.fill(placed(area));
    context.globalAlpha = 1;
  }
  context.restore();
}
