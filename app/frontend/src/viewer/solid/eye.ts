/** Where the 3D view is seen from. It has no perspective, so lengths across it are to scale. */

import type { Box } from "../cube";
import { clamp, cross, distance, dot, plus, scaled, type Triple } from "../grid";
import type { Mesh } from "./surface";

/** Azimuth and elevation in degrees. An azimuth of 0 faces the patient, and 90 their left ear. */
export const SIDES: Record<string, [string, number, number]> = {
  A: ["the front", 0, 0],
  P: ["behind", 180, 0],
  L: ["the left", 90, 0],
  R: ["the right", -90, 0],
  S: ["above", 180, 90],
  I: ["below", 0, -90],
};
const HIT_PIXELS = 5;
const DEEPEST_MM = 15;

export class Eye {
  azimuth = 30;
  elevation = 20;
  centre: Triple = [0, 0, 0];
  /** mm from the centre to the nearer edge of the picture. */
  radius = 120;

  /** Rightwards on screen, upwards, and towards the eye. */
  get axes(): [Triple, Triple, Triple] {
    const [turn, rise] = [this.azimuth, this.elevation].map((degrees) => (degrees * Math.PI) / 180);
    const right: Triple = [Math.cos(turn), Math.sin(turn), 0];
    const level: Triple = [Math.sin(turn), -Math.cos(turn), 0];
    const towards = plus(scaled(level, Math.cos(rise)), [0, 0, 1], Math.sin(rise));
    return [right, cross(towards, right), towards];
  }

  /** Turns what is seen, by degrees rightwards and downwards. */
  turn(right: number, down: number) {
    this.azimuth -= right;
    this.elevation = clamp(this.elevation + down, -90, 90);
  }

  zoom(factor: number) {
    this.radius = clamp(this.radius / factor, 4, 1000);
  }

  fit([low, high]: Box) {
    this.centre = scaled(plus(low, high), 0.5);
    this.radius = Math.max(0.42 * distance(low, high), 15);
  }

  /** mm rightwards and downwards from the middle of the picture. */
  project(point: Triple): [number, number] {
    const [[right, up], from] = [this.axes, plus(point, this.centre, -1)];
    return [dot(from, right), -dot(from, up)];
  }

  /** The middle of the nearest solid at a place, which is given as `project` gives it. */
  pick(meshes: Mesh[], [x, y]: number[], pixelsPerMm: number): Triple | undefined {
    const [right, up, towards] = this.axes;
    const aim = plus(plus(this.centre, right, x), up, -y);
    const reach = Math.max(HIT_PIXELS / pixelsPerMm, 1.5);
    const hits: { mesh: Mesh; depth: number; leaving: boolean }[] = [];
    for (const mesh of meshes) {
      const { points, normals } = mesh;
      for (let at = 0; at < points.length; at += 3) {
        const from = [points[at] - aim[0], points[at + 1] - aim[1], points[at + 2] - aim[2]];
        if (Math.abs(dot(from, right)) > reach || Math.abs(dot(from, up)) > reach) continue;
        const leaving = dot([...normals.subarray(at, at + 3)], towards) < -0.5;
        hits.push({ mesh, depth: -dot(from, towards), leaving });
      }
    }
    const [entry] = hits.sort((a, b) => a.depth - b.depth);
    if (!entry) return undefined;
    const exit = hits.find(({ mesh, leaving }) => leaving && mesh === entry.mesh) ?? entry;
    return plus(aim, towards, -Math.min((entry.depth + exit.depth) / 2, entry.depth + DEEPEST_MM));
  }
}
