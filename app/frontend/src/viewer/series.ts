import type { SeriesInfo } from "./case";
import { decodeSlice, type Values } from "./codec";
import { Grid, type Triple } from "./grid";

const AIR = -1024;
/** So many slices around the one on screen come before any others. */
export const NEAREST = 7;

/** One series in the browser: its compressed slices as they arrive, and those decoded so far. */
export class Series {
  readonly id: SeriesInfo["id"];
  readonly grid: Grid;
  readonly inHounsfield: boolean;
  /** The value shown where there is no image. */
  readonly outside: number;
  /** Resolves once every slice has arrived. Only a series that is on screen is fetched whole. */
  readonly complete: Promise<void>;
  /** The slice being looked at, and the way the reader last moved: slices are fetched from there. */
  wanted: number;
  heading = 1;
  arrived = 0;
  decodedCount = 0;
  /** Why slices are not arriving, if they are not. */
  fault = "";
  private readonly evenGaps: boolean;
  private packed: (Uint8Array | undefined)[] = [];
  private decoded: (Values | undefined)[] = [];
  private completed = () => {};
  private readonly requests = new Set<{ slices: number[]; resolve: () => void }>();

  /** `study` says which related study this belongs to, and is empty for the case's own. */
  constructor(
    readonly info: SeriesInfo,
    readonly study = "",
  ) {
    this.id = info.id;
    this.grid = new Grid(info.index.geometry);
    const { grid } = this;
    this.evenGaps = grid.origins.every(
      (_, n) => Math.abs(grid.sliceWidth(n) - grid.spacing(0)) < 0.06,
    );
    this.inHounsfield = info.modality === "CT" && info.hounsfield !== false;
    this.outside = this.inHounsfield ? AIR : 0;
    this.wanted = this.middle;
    this.complete = new Promise((resolve) => {
      this.completed = resolve;
    });
  }

  get middle(): number {
    return this.grid.slices >> 1;
  }

  get label(): string {
    return this.info.description || this.info.modality;
  }

  /**
   * Its slices at about `mm` apart, as a series of their own. Those are fetched and decoded ahead of
   * the rest, for as long as it is on screen.
   */
  async thinned(
    mm: number,
  ): Promise<{ grid: Grid; slice: (number: number) => Values | undefined }> {
    const { geometry } = this.info.index;
    let last = Number.NEGATIVE_INFINITY;
    const slices = this.grid.origins.flatMap(([height], slice) => {
      if (height - last < 0.85 * mm && slice < this.grid.slices - 1) return [];
      last = height;
      return slice;
    });
    await new Promise<void>((resolve) => {
      this.requests.add({ slices, resolve });
      this.answerRequests();
    });
    const grid = new Grid({ ...geometry, positions: slices.map((n) => geometry.positions[n]) });
    return { grid, slice: (number) => this.values(slices[number]) };
  }

  /** How thick a slice is, as far as its files said. That need not be the gap between slices. */
  thickness(slice: number): string {
    const { thicknesses, geometry } = this.info.index;
    const mm = (value: number) => `${+value.toFixed(2)} mm`;
    const gap = this.grid.spacing(0);
    const declared = thicknesses?.[slice] ?? geometry.slice_thickness;
    if (!declared) return this.grid.slices > 1 ? `every ${mm(this.grid.sliceWidth(slice))}` : "";
    if (!this.evenGaps) return thicknesses ? mm(declared) : `up to ${mm(declared)}`;
    return Math.abs(gap / declared - 1) > 0.1 ? `${mm(declared)} every ${mm(gap)}` : mm(declared);
  }

  /** Whether the reader is waiting for something that is made from its slices. */
  get awaited(): boolean {
    return this.requests.size > 0;
  }

  has(slice: number): boolean {
    return this.packed[slice] !== undefined;
  }

  byteLength(slice: number): number {
    return this.info.index.offsets[slice + 1] - this.info.index.offsets[slice];
  }

  receive(slice: number, bytes: Uint8Array) {
    if (!this.has(slice)) this.arrived++;
    this.packed[slice] = bytes;
    this.fault = "";
    if (this.arrived === this.grid.slices) this.completed();
  }

  /** A slice's values (HU for CT), row by row; undefined until it has arrived. */
  values(slice: number): Values | undefined {
    const bytes = this.packed[slice];
    if (bytes?.length && !this.decoded[slice]) {
      try {
        this.decoded[slice] = decodeSlice(bytes, this.info.index, slice, this.outside);
        this.decodedCount++;
      } catch {
        this.packed[slice] = new Uint8Array();
      }
      this.answerRequests();
    }
    return this.decoded[slice];
  }

  damaged(slice: number): boolean {
    return this.packed[slice]?.length === 0;
  }

  /** Like `values`, but never stops to decode. */
  ready(slice: number): Values | undefined {
    return this.decoded[slice];
  }

  /** The value of the nearest voxel; undefined outside the series. */
  value(voxel: Triple): number | undefined {
    const [slice, row, column] = voxel.map(Math.round);
    const { rows, columns } = this.grid;
    if (row < 0 || row >= rows || column < 0 || column >= columns) return undefined;
    return this.values(slice)?.[row * columns + column];
  }

  /** The slices in the order in which the reader is likely to come to them. */
  viewingOrder(): Iterable<number> {
    if (!this.requests.size) return this.outwards();
    const outwards = [...this.outwards()];
    const requested = [...this.requests].flatMap(({ slices }) => slices);
    return new Set([...outwards.slice(0, NEAREST), ...requested, ...outwards]);
  }

  private *outwards(): Generator<number> {
    let ahead = this.wanted;
    let behind = this.wanted - this.heading;
    const inside = (slice: number) => slice >= 0 && slice < this.grid.slices;
    for (let turn = 0; inside(ahead) || inside(behind); turn++) {
      if (inside(ahead) && (turn % 3 !== 2 || !inside(behind))) {
        yield ahead;
        ahead += this.heading;
      } else {
        yield behind;
        behind -= this.heading;
      }
    }
  }

  private answerRequests() {
    for (const request of this.requests) {
      if (!request.slices.every((slice) => this.ready(slice) || this.damaged(slice))) continue;
      this.requests.delete(request);
      request.resolve();
    }
  }

  /** Frees the decoded slices, which are three times the size of the compressed ones. */
  shrink() {
    this.decoded = [];
    this.decodedCount = 0;
  }
}
