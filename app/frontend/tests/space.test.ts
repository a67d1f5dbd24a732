/** Oblique planes, surfaces and registration, against shapes whose truth is a formula. */

import { expect, test, vi } from "vitest";
import { boxAround, cubeOf } from "../src/viewer/cube";
import { cross, distance, dot, Grid, plus, scaled, type Triple, unit } from "../src/viewer/grid";
import { cutObliquely, TURNED, turnedGrid } from "../src/viewer/oblique";
import { PLANES, planeOf } from "../src/viewer/planes";
import { findAlignment } from "../src/viewer/pose/alignment";
import { type Body, bodyOf } from "../src/viewer/pose/body";
import { findMidline } from "../src/viewer/pose/midline";
import { type Motion, moved, rotated, UPRIGHT, undone } from "../src/viewer/rigid";
import { RENDERINGS } from "../src/viewer/solid/meshes";
import { type Mesh, surfaceOf } from "../src/viewer/solid/surface";
import { example, generator, SEEDS, scan } from "./grids";

// A search takes a second, and far longer on a busy machine.
vi.setConfig({ testTimeout: 60_000 });

type Between = ReturnType<typeof generator>;

const anyWay = (between: Between) => unit([between(-1, 1), between(-1, 1), between(-1, 1)]);

/** A gantry tilt of 20°, with gaps that widen half-way up. */
function tilted(size: number, pixel: number, gap: number): Grid {
  const down = [0, Math.cos(0.35), -Math.sin(0.35)];
  const half = (size * pixel) / 2;
  const positions = [];
  for (let z = -0.7 * half; z < 0.7 * half; z += z < 0 ? gap : 1.5 * gap) {
    positions.push([-half, -half * down[1], z - half * down[2]]);
  }
  const shape = { rows: size, columns: size, pixel_spacing: [pixel, pixel], regular: false };
  return new Grid({ ...shape, orientation: [1, 0, 0, ...down], positions, slice_thickness: gap });
}

test.each(SEEDS.slice(0, 8))("an oblique plane has each value in its true place (%i)", (seed) => {
  const { between, grid } = example(seed);
  const slope = anyWay(between);
  const source = { slice: scan(grid, (point) => dot(point, slope)), outside: Number.NaN };
  const turned = turnedGrid(grid, rotated(UPRIGHT, anyWay(between), between(0, 180)), grid.centre);
  for (const name of PLANES) {
    const plane = planeOf(turned, name, TURNED);
    const place = turned.toFrame(grid.centre);
    const { data, x, y } = cutObliquely(grid, turned, plane, place[plane.through.axis], source);
    const errors = [...data].flatMap((value, at) => {
      place[x.axis] = x.start + (at % x.count) * x.step;
      place[y.axis] = y.start + Math.floor(at / x.count) * y.step;
      const point = turned.fromFrame(place);
      const [slice, row, column] = grid.toIndex(point);
      const inside = slice > 0 && slice < 7 && row > 15 && row < 105 && column > 1 && column < 98;
      return inside ? Math.abs(value - dot(point, slope)) : [];
    });
    expect(errors.length).toBeGreaterThan(1000);
    expect(errors.reduce((a, b) => Math.max(a, b))).toBeLessThan(1e-3);
  }
});

/** By the divergence theorem, which also needs the surface to be closed and to face outwards. */
function solidOf({ points, triangles }: Mesh) {
  let [volume, moment] = [0, [0, 0, 0] as Triple];
  for (let at = 0; at < triangles.length; at += 4) {
    const [a, b, c] = [1, 2, 3].map((n) => [0, 1, 2].map((x) => points[3 * triangles[at + n] + x]) as Triple);
    const part = dot(a, cross(b, c)) / 6;
    volume += part;
    moment = plus(moment, plus(plus(a, b), c), part / 4);
  }
  return { volume, centre: scaled(moment, 1 / volume) };
}

test.each(SEEDS.slice(0, 4))("a mask's surface has its volume and its place (%i)", async (seed) => {
  const between = generator(seed + 100);
  const grid = tilted(90, 1, 1.5);
  const [centre, radius] = [scaled(anyWay(between), 12), between(9, 13)];
  const slice = scan(grid, (point) => +(distance(point, centre) < radius));
  const cube = await cubeOf(grid, { slice, outside: 0 }, boxAround([centre], 16), 0.7);
  const found = solidOf(surfaceOf({ cube, level: 0.5, anatomy: false }));
  expect(Math.abs(found.volume / ((4 / 3) * Math.PI * radius ** 3) - 1)).toBeLessThan(0.03);
  expect(distance(found.centre, centre)).toBeLessThan(0.25);
});

test.each(RENDERINGS)("$name shows no skin, even as a sharp kernel draws it", async ({ level }) => {
  const grid = tilted(120, 0.6, 0.8);
  // Brain, skull, scalp, the kernel's bright line, and air.
  const layers = [30, 1200, 60, 500, -1000];
  const slice = scan(grid, (point) => layers[[10, 15, 21, 22, 1e9].findIndex((mm) => Math.hypot(...point) < mm)]);
  for (const step of [0.6, 2]) {
    const cube = await cubeOf(grid, { slice, outside: 0 }, boxAround([[0, 0, 0]], 28), step);
    const { points } = surfaceOf({ cube, level, anatomy: true });
    let furthest = 0;
    for (let at = 0; at < points.length; at += 3) furthest = Math.max(furthest, Math.hypot(...points.subarray(at, at + 3)));
    expect(furthest).toBeGreaterThan(14.5);
    expect(furthest).toBeLessThan(18.5);
  }
});

/** Symmetric about x = 0, and in no other way. Gives air, brain, bone or fluid, from 0 to 3. */
function head([x, y, z]: Triple): number {
  const depth = Math.hypot(x / (66 + 0.08 * y), y / 85, z / (z > 0 ? 66 : 80));
  if (depth > 1) return depth > 1.07 ? 0 : 1;
  const near = (to: Triple, mm: number) => distance([Math.abs(x), y, z], to) < mm;
  if (depth > 0.9 || near([40, 10, -35], 16)) return 2;
  return near([28, -58, -25], 15) ? 0 : near([12, 5, 12], 13) ? 3 : 1;
}

async function lying(pose: Motion, values: number[], shape = head) {
  const [grid, back] = [tilted(72, 3, 4), undone(pose)];
  const slice = scan(grid, (point) => values[shape(moved(back, point))]);
  const cube = await cubeOf(grid, { slice, outside: Number.NaN }, boxAround(grid.corners), 3);
  return bodyOf({ cube, inHounsfield: values === CT }) as Body;
}

const [CT, MR] = [[-1000, 30, 1200, 5], [0, 500, 120, 900]];

test.each(SEEDS.slice(0, 3))("a head's midline and its prior are found (%i)", async (seed) => {
  const between = generator(seed + 200);
  const [now, before] = [0, 1].map(() => ({
    axes: rotated(UPRIGHT, anyWay(between), between(8, 22)),
    shift: scaled(anyWay(between), 10),
  }));
  const body = await lying(now, CT);
  const { left, through } = findMidline(body) ?? expect.unreachable();
  expect((distance(left, now.axes[0]) * 180) / Math.PI).toBeLessThan(1);
  expect(Math.abs(dot(plus(through, now.shift, -1), now.axes[0]))).toBeLessThan(0.7);

  const found = findAlignment(body, await lying(before, seed === 1 ? MR : CT)) ?? expect.unreachable();
  for (const point of UPRIGHT.flatMap((axis) => [scaled(axis, 50), scaled(axis, -50)])) {
    expect(distance(moved(found, moved(now, point)), moved(before, point))).toBeLessThan(2);
  }
});

test("a head is not aligned with a trunk", async () => {
  const trunk = ([x, y]: Triple) => (Math.hypot(x, y - 40) < 18 ? 2 : +(Math.hypot(x / 100, y / 75) < 1));
  const still = { axes: UPRIGHT, shift: [0, 0, 0] as Triple };
  expect(findAlignment(await lying(still, CT), await lying(still, CT, trunk))).toBeUndefined();
});
