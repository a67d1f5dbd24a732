/** A mask on a series' own grid. Voxels are numbered (slice × rows + row) × columns + column. */

import type { Api } from "../api";
import type { Grid, Triple } from "../viewer/viewer";

/** Lengths that take turns: voxels to skip, voxels to mark, voxels to skip, … */
export type Runs = number[];

export type Change = Pick<Api.MaskChange, "paint" | "erase">;

export const isEmpty = ({ paint, erase }: Change) => !paint.length && !erase.length;
export const sameRuns = (a: Runs, b: Runs) =>
  a.length === b.length && a.every((n, i) => n === b[i]);

class RunWriter {
  readonly runs: Runs = [];
  private end = 0;

  /** Voxels come in ascending order. */
  add(index: number) {
    if (this.runs.length && index === this.end) this.runs[this.runs.length - 1]++;
    else this.runs.push(index - this.end, 1);
    this.end = index + 1;
  }
}

export function runsOf(indices: number[]): Runs {
  const writer = new RunWriter();
  for (const index of Uint32Array.from(indices).sort()) writer.add(index);
  return writer.runs;
}

export class Voxels {
  private readonly area: number;
  private slices: (Uint8Array | undefined)[] = [];
  private counts: number[];

  constructor(
    readonly grid: Grid,
    runs: Runs = [],
  ) {
    this.area = grid.rows * grid.columns;
    this.counts = new Array(grid.slices).fill(0);
    this.fill(runs, 1);
  }

  readonly slice = (number: number) => (this.counts[number] ? this.slices[number] : undefined);

  get paintedSlices(): number[] {
    return this.counts.flatMap((count, slice) => (count ? [slice] : []));
  }

  get millilitres(): number {
    return this.counts.reduce((sum, count, n) => sum + count * this.grid.voxelVolume(n), 0) / 1000;
  }

  /** A voxel in the middle of the fullest slice. */
  get middle(): Triple | undefined {
    const slice = this.counts.indexOf(Math.max(...this.counts));
    let left = this.counts[slice] / 2;
    const at = this.slice(slice)?.findIndex((value) => {
      left -= value;
      return left <= 0;
    });
    const { columns } = this.grid;
    return at === undefined ? undefined : [slice, Math.floor(at / columns), at % columns];
  }

  /** The patient point of that voxel. */
  get centre(): Triple | undefined {
    const { middle } = this;
    return middle && this.grid.toPatient(middle);
  }

  get runs(): Runs {
    const writer = new RunWriter();
    for (const number of this.paintedSlices) {
      const slice = this.slices[number] as Uint8Array;
      for (let at = 0; at < this.area; at++) if (slice[at]) writer.add(number * this.area + at);
    }
    return writer.runs;
  }

  /** Says whether the voxel changed. */
  set(index: number, value: number): boolean {
    const number = Math.floor(index / this.area);
    const at = index - number * this.area;
    if ((this.slices[number]?.[at] ?? 0) === value) return false;
    this.slices[number] ??= new Uint8Array(this.area);
    this.slices[number][at] = value;
    this.counts[number] += value ? 1 : -1;
    return true;
  }

  apply({ paint, erase }: Change) {
    this.fill(erase, 0);
    this.fill(paint, 1);
  }

  reset(runs: Runs) {
    this.slices = [];
    this.counts.fill(0);
    this.fill(runs, 1);
  }

  private fill(runs: Runs, value: number) {
    for (let i = 0, index = 0; i < runs.length; i += 2) {
      index += runs[i];
      for (const end = index + runs[i + 1]; index < end; index++) this.set(index, value);
    }
  }
}
