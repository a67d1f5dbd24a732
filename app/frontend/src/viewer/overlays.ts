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

export function paint(
  context: CanvasRenderingContext2D,
  overlay: Overlay,
  tracing: Tracing,
  toScreen: DOMMatrix,
) {
  const placed = (path: Path2D) => {
    const moved = new Path2D();
    moved.addPath(path, toScreen);
    return moved;
  };
  context.save();
  context.strokeStyle = overlay.colour;
  context.fillStyle = overlay.colour;
  context.lineWidth = 1.5;
  context.setLineDash(overlay.dash ?? []);
  context.stroke(placed(tracing.edge));
  context.globalAlpha = 0.35;
  if (overlay.style === "fill") context.fill(placed(tracing.area));
  context.restore();
}
