/**
 * The surface at which a cube crosses a level, by marching cubes with vtk.js's table of cases.
 *
 * vtk.js's own filter works out every cell in full, and keys its edges by a number that overflows
 * a double on a cube of this size.
 */

import caseTable from "@kitware/vtk.js/Filters/General/ImageMarchingCubes/caseTable";
import { blur, type Cube, valueAt } from "../cube";

export interface SurfaceJob {
  cube: Cube;
  level: number;
  /** Whether the values are HU, and so hold skin. */
  anatomy: boolean;
  /** Whether to tell vessels from bone. */
  tinted?: boolean;
}

export interface Mesh {
  /** x, y and z in the patient, for each vertex. */
  points: Float32Array;
  normals: Float32Array;
  /** As vtk.js lists them: 3, and then the vertices. */
  triangles: Uint32Array;
  /** Red, green and blue, for each vertex. */
  colours?: Uint8Array;
}

export const IVORY = [232, 224, 204];
const RED = [214, 72, 60];
const [AIR_HU, DENSE_HU, SKIN_MM] = [-400, 600, 3];
const COARSE_MM = 1.5;

/**
 * A sharp kernel draws a bright line along the skin, which would be a face. So beside air, only
 * what is as dense as cortex stays. That takes most of a head rest away too.
 */
function peel({ values, size: [width, depth], step }: Cube, level: number) {
  const reach = Math.ceil(SKIN_MM / step);
  const besideAir = (at: number) => {
    for (const stride of [1, width, width * depth]) {
      for (let away = stride; away <= reach * stride; away += stride) {
        if (values[at - away] < AIR_HU || values[at + away] < AIR_HU) return true;
      }
    }
    return false;
  };
  for (let at = 0; at < values.length; at++) {
    if (values[at] >= level && values[at] < DENSE_HU && besideAir(at)) values[at] = 0;
  }
}

/** Empties the cube's faces, so that whatever they cut through is closed. */
function seal({ values, size: [width, depth, height] }: Cube) {
  for (let line = 0; line < depth * height; line++) {
    const [y, z] = [line % depth, Math.floor(line / depth)];
    const at = line * width;
    if (!y || !z || y === depth - 1 || z === height - 1) values.fill(0, at, at + width);
    values[at] = values[at + width - 1] = 0;
  }
}

function march({ values, size: [width, depth, height], origin, step }: Cube, level: number) {
  const area = width * depth;
  const offsets = [0, 1, width, width + 1, area, area + 1, area + width, area + width + 1];
  const points: number[] = [];
  const triangles: number[] = [];
  // The vertex on each edge that starts in the two layers at hand, plus one.
  const made = new Uint32Array(6 * area);
  const vertexOn = (edge: number, cell: number) => {
    const [one, other] = caseTable.getEdge(edge);
    const from = cell + offsets[one & other];
    const axis = (one ^ other) >> 1;
    const slot = 3 * (from % (2 * area)) + axis;
    if (made[slot]) return made[slot] - 1;
    const share = (level - values[from]) / (values[cell + offsets[one | other]] - values[from]);
    made[slot] = points.length / 3 + 1;
    points.push(
      origin[0] + step * ((from % width) + (axis === 0 ? share : 0)),
      origin[1] + step * ((Math.floor(from / width) % depth) + (axis === 1 ? share : 0)),
      origin[2] + step * (Math.floor(from / area) + (axis === 2 ? share : 0)),
    );
    return made[slot] - 1;
  };
  for (let z = 0; z < height - 1; z++) {
    made.fill(0, 3 * area * ((z + 1) % 2), 3 * area * (((z + 1) % 2) + 1));
    for (let y = 0; y < depth - 1; y++) {
      // The table numbers corners around each face. A cell's right side is the next one's left.
      let left = 0;
      for (let cell = z * area + y * width, end = cell + width - 1; cell < end; cell++) {
        const front = +(values[cell + 1] >= level) | (+(values[cell + area + 1] >= level) << 4);
        const back =
          +(values[cell + width + 1] >= level) | (+(values[cell + area + width + 1] >= level) << 4);
        const inside = left | (front << 1) | (back << 2);
        left = front | (back << 3);
        if (inside === 0 || inside === 255) continue;
        const edges = caseTable.getCase(inside);
        for (let n = 0; edges[n] >= 0; n += 3) {
          triangles.push(
            3,
            vertexOn(edges[n], cell),
            vertexOn(edges[n + 1], cell),
            vertexOn(edges[n + 2], cell),
          );
        }
      }
    }
  }
  return { points: Float32Array.from(points), triangles: Uint32Array.from(triangles) };
}

/** Each pass blends neighbours' normals. That softens the steps between slices and moves nothing. */
function normalsOf(points: Float32Array, triangles: Uint32Array, passes: number): Float32Array {
  let normals = new Float32Array(points.length);
  for (let pass = 0; pass <= passes; pass++) {
    const sums = new Float32Array(points.length);
    for (let at = 0; at < triangles.length; at += 4) {
      const a = 3 * triangles[at + 1];
      const b = 3 * triangles[at + 2];
      const c = 3 * triangles[at + 3];
      for (let x = 0; x < 3; x++) {
        const y = (x + 1) % 3;
        const z = (x + 2) % 3;
        const part = pass
          ? normals[a + x] + normals[b + x] + normals[c + x]
          : (points[b + y] - points[a + y]) * (points[c + z] - points[a + z]) -
            (points[b + z] - points[a + z]) * (points[c + y] - points[a + y]);
        sums[a + x] += part;
        sums[b + x] += part;
        sums[c + x] += part;
      }
    }
    for (let at = 0; at < sums.length; at += 3) {
      const length = Math.sqrt(sums[at] ** 2 + sums[at + 1] ** 2 + sums[at + 2] ** 2) || 1;
      for (let x = at; x < at + 3; x++) sums[x] /= length;
    }
    normals = sums;
  }
  return normals;
}

/** Red where what lies just beneath is as dense as contrast, and ivory where it is denser. */
function tints(cube: Cube, points: Float32Array, normals: Float32Array): Uint8Array {
  const colours = new Uint8Array(points.length);
  for (let at = 0; at < points.length; at += 3) {
    let peak = 0;
    for (let mm = 0.5; mm < 2.5; mm += 0.5) {
      const x = points[at] - mm * normals[at];
      const y = points[at + 1] - mm * normals[at + 1];
      peak = Math.max(peak, valueAt(cube, x, y, points[at + 2] - mm * normals[at + 2]) || 0);
    }
    const bony = Math.min(Math.max((peak - DENSE_HU + 100) / 150, 0), 1);
    for (let n = 0; n < 3; n++) colours[at + n] = RED[n] + bony * (IVORY[n] - RED[n]);
  }
  return colours;
}

export function surfaceOf({ cube, level, anatomy, tinted }: SurfaceJob): Mesh {
  if (anatomy) peel(cube, level);
  if (anatomy && cube.step > COARSE_MM) {
    // Thin bone falls between samples this far apart. Air must not eat into it as it is spread.
    for (let at = 0; at < cube.values.length; at++) if (cube.values[at] < 0) cube.values[at] = 0;
    blur(cube);
  }
  seal(cube);
  const { points, triangles } = march(cube, level);
  const normals = normalsOf(points, triangles, anatomy ? 1 : 6);
  return { points, triangles, normals, colours: tinted ? tints(cube, points, normals) : undefined };
}
