/** What links a 3D scene to the slices. It is drawn flat over it, so a scroll costs no rendering. */

import { plus, type Triple } from "../grid";
import { EDGES, pointsOf, ring, write } from "../marks";
import { letters } from "../planes";
import type { Stage } from "../stage";
import type { Eye } from "./eye";
import type { Frame } from "./picture";

const BLUE = "#4fc3f7";

export function drawGuides(
  context: CanvasRenderingContext2D,
  stage: Stage,
  eye: Eye,
  { left, top, width, height, pixelsPerMm }: Frame,
  source: string,
) {
  const place = (point: Triple): [number, number] => {
    const [x, y] = eye.project(point);
    return [left + width / 2 + x * pixelsPerMm, top + height / 2 + y * pixelsPerMm];
  };
  const stroke = (lines: [number, number][][], strokeStyle: string, lineWidth: number) => {
    context.beginPath();
    for (const line of lines) {
      context.moveTo(...line[0]);
      for (const at of line) context.lineTo(...at);
    }
    Object.assign(context, { strokeStyle: "#0008", lineWidth: lineWidth + 1.5 }).stroke();
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  };
  const circle = ([x, y]: number[], radius: number) =>
    ring((cos, sin): [number, number] => [x + radius * cos, y + radius * sin]);
  context.save();
  context.clip(new Path2D(`M${left} ${top}h${width}v${height}h${-width}z`));

  const [main] = stage.shown;
  const [[across, down], middle] = [main.directions, main.flattened(eye.centre)];
  const reach = 0.88 * eye.radius;
  const rim = ring((cos, sin) => place(plus(plus(middle, across, reach * cos), down, reach * sin)));
  stroke([rim], `${BLUE}70`, 1);
  const [x, y] = place(main.crosshair);
  const arms = [-1, 1].flatMap((side): [number, number][][] => [
    [
      [x + 4 * side, y],
      [x + 12 * side, y],
    ],
    [
      [x, y + 4 * side],
      [x, y + 12 * side],
    ],
  ]);
  stroke(arms, BLUE, 1.5);

  for (const mark of [...stage.marks.values()].flat()) {
    const series = stage.series(mark.series);
    // A mark that shows only in its own plane would seem to lie on the bone in front of it.
    if (!series || series.study || mark.reach === 0) continue;
    const places = pointsOf(mark, series.grid).map(place);
    let lines = [places];
    if (mark.shape === "point")
      lines = [circle(places[0], Math.max((mark.radius ?? 0) * pixelsPerMm, 6))];
    if (mark.shape === "box") lines = EDGES.map((ends) => ends.map((corner) => places[corner]));
    context.setLineDash(mark.dash ?? []);
    stroke(lines, mark.colour, mark.selected ? 2.5 : 1.5);
    context.fillStyle = mark.colour;
    if (typeof mark.label === "string")
      write(context, mark.label, [places[0][0] + 10, places[0][1] + 16]);
  }

  const [right, up] = eye.axes;
  context.fillStyle = "#c9d1d9";
  write(context, source, [left + 8, top + 18]);
  context.fillStyle = "#e0b565";
  write(context, letters(right, -1), [left + 8, top + height / 2]);
  context.textAlign = "center";
  write(context, letters(up, 1), [left + width / 2, top + 18]);
  write(context, letters(up, -1), [left + width / 2, top + height - 8]);
  write(context, letters(right, 1), [left + width - 16, top + height / 2]);
  context.restore();
}
