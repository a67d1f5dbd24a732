/** A pause counts for this long at most: a reader may be looking, or may have left the room. */
const LONGEST_PAUSE_MS = 30_000;
const SIGNS_OF_WORK = ["keydown", "pointerdown", "pointermove", "wheel"];

/** Time spent at work on one case. It stands still while the page is hidden or left alone. */
export class ActiveClock {
  private counted = 0;
  /** When the present stretch began; undefined while the clock stands still. */
  private since?: number;
  private running = false;

  constructor() {
    for (const type of [...SIGNS_OF_WORK, "visibilitychange"]) {
      document.addEventListener(type, () => this.mark(), { capture: true, passive: true });
    }
  }

  get seconds(): number {
    return Math.round((this.counted + this.stretch) / 100) / 10;
  }

  /** Starts afresh, from the seconds that a draft has recorded. */
  start(seconds = 0) {
    Object.assign(this, { counted: seconds * 1000, since: undefined, running: true });
    this.mark();
  }

  stop() {
    this.running = false;
    this.mark();
  }

  private get stretch(): number {
    return this.since === undefined
      ? 0
      : Math.min(performance.now() - this.since, LONGEST_PAUSE_MS);
  }

  private mark() {
    this.counted += this.stretch;
    this.since = this.running && !document.hidden ? performance.now() : undefined;
  }
}
