/** Fetches slices in viewing order, and decodes them while the page is idle. */

import { NEAREST, type Series } from "./series";

export interface Demand {
  /** On screen, most important first: fetched whole, and decoded. */
  shown: Series[];
  /** Only the middle slice is needed, for a thumbnail. */
  listed: Series[];
  /** The next case's primary series. */
  upcoming?: Series;
}

const REQUESTS = 3;
const BATCH = 6;
const RETRY_MS = 2000;

// Safari has no idle callbacks.
const whenIdle = (run: () => void) =>
  "requestIdleCallback" in globalThis
    ? requestIdleCallback(run, { timeout: 100 })
    : setTimeout(run, 4);

interface Request {
  series: Series;
  slices: number[];
  control: AbortController;
}

export class Loader {
  private requests = new Set<Request>();
  private resting = new WeakSet<Series>();
  private decoding = false;

  constructor(
    private readonly demand: () => Demand,
    private readonly changed: (series: Series) => void,
  ) {}

  /** Call whenever the demand may have changed. */
  update() {
    const { shown, listed, upcoming } = this.demand();
    for (const request of this.requests) {
      if (listed.includes(request.series) || request.series === upcoming) continue;
      request.control.abort();
      this.requests.delete(request);
    }
    // The slice on screen never queues behind the others.
    for (const series of shown) {
      if (this.requests.size <= REQUESTS) this.ask(series, [series.wanted], 1);
    }
    const around = (series: Series, count: number) => () =>
      this.ask(series, series.viewingOrder(), BATCH, count);
    const middle = (series: Series) => () => this.ask(series, [series.middle], 1);
    const next = upcoming ? [upcoming] : [];
    const wishes = [
      ...shown.map((series) => around(series, NEAREST)),
      ...[...next, ...listed].map(middle),
      ...[...shown, ...next].map((series) => around(series, series.grid.slices)),
    ];
    // Until the first slice is in, it has the link to itself.
    const room = shown.some((series) => !series.arrived && !series.fault) ? 0 : REQUESTS;
    while (this.requests.size < room && wishes.some((wish) => wish()));
    this.decodeSoon();
  }

  /** Requests up to `most` of the first `among` slices that are missing; false if none is. */
  private ask(series: Series, order: Iterable<number>, most: number, among = most): boolean {
    if (this.resting.has(series) || series.arrived === series.grid.slices) return false;
    const coming = [...this.requests].flatMap((each) =>
      each.series === series ? each.slices : [],
    );
    const slices = [...order]
      .slice(0, among)
      .filter((slice) => !series.has(slice) && !coming.includes(slice))
      .slice(0, most);
    if (!slices.length) return false;
    const request = { series, slices, control: new AbortController() };
    this.requests.add(request);
    this.receive(request)
      .catch((error) => request.control.signal.aborted || this.rest(series, error))
      .finally(() => {
        this.requests.delete(request);
        this.update();
      });
    return true;
  }

  private async receive({ series, slices, control }: Request) {
    const { url } = series.info;
    const response = await fetch(
      `${url}${url.includes("?") ? "&" : "?"}slices=${slices.join(",")}`,
      {
        signal: control.signal,
      },
    );
    if (!response.ok || response.redirected) {
      const { message } = await response.json().catch(() => ({}));
      throw new Error(message ?? "The server refused the images.");
    }
    const bytes = new Uint8Array(await response.arrayBuffer());
    const expected = slices.reduce((sum, slice) => sum + series.byteLength(slice), 0);
    if (bytes.length !== expected) throw new Error("The images came incomplete.");
    let start = 0;
    for (const slice of slices) {
      series.receive(slice, bytes.subarray(start, start + series.byteLength(slice)));
      start += series.byteLength(slice);
    }
    this.changed(series);
  }

  private rest(series: Series, error: Error) {
    const cause = error instanceof TypeError ? "The server cannot be reached." : error.message;
    series.fault = `${cause} Trying again…`;
    this.resting.add(series);
    this.changed(series);
    setTimeout(() => {
      this.resting.delete(series);
      this.update();
    }, RETRY_MS);
  }

  /** One slice to a task, so that a key press never waits for more than one. */
  private decodeSoon() {
    if (this.decoding) return;
    this.decoding = true;
    const schedule = this.demand().shown.some(({ awaited }) => awaited) ? setTimeout : whenIdle;
    schedule(() => {
      this.decoding = false;
      const { shown, upcoming } = this.demand();
      if (upcoming) upcoming.values(upcoming.middle);
      for (const series of shown) {
        for (const slice of series.viewingOrder()) {
          if (!series.has(slice) || series.ready(slice) || series.damaged(slice)) continue;
          series.values(slice);
          this.changed(series);
          return this.decodeSoon();
        }
      }
    });
  }
}
