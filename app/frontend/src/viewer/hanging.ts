/** The series that hang side by side, and what keeps them at the same anatomy. */

import { Focus } from "./focus";
import type { Triple } from "./grid";
import { alignmentOf } from "./pose/pose";
import { type Axes, type Motion, moved, STILL, taking, turned, UPRIGHT, undone } from "./rigid";
import type { Series } from "./series";

/** Takes a point of the case's own study to another series. */
interface Link {
  motion: Motion;
  note: string;
}

export class Hanging {
  /** The first is the main one, which is always of the case's own study. */
  readonly foci: Focus[];
  linked = true;
  /** Series that an alignment waits for. They are fetched whole, even if they are put away. */
  readonly awaited = new Set<Series>();
  private readonly studies = new Map<string, Link>([["", { motion: STILL, note: "" }]]);
  private readonly byHand = new WeakMap<Focus, Link>();

  /** `all` has the primary series first. `changed` is called when an alignment has been found. */
  constructor(
    private readonly all: Series[],
    private readonly changed: () => void,
  ) {
    this.foci = [new Focus(all[0])];
  }

  /** Hangs further series until there are `count`: a related study first, if there is one. */
  fill(count: number) {
    while (this.foci.length < Math.min(count, this.all.length)) {
      const rest = this.all.filter((series) => !this.foci.some((each) => each.series === series));
      const related = this.foci.length === 1 && rest.find(({ study }) => study);
      this.hang(this.foci.length, related || rest[0]);
    }
  }

  /** The reader keeps their place, and the angle of their planes. */
  hang(slot: number, series: Series) {
    const [main] = this.foci;
    const before = this.foci[slot];
    if (before?.series === series) return;
    const focus = new Focus(series);
    this.follow(focus, main, true);
    this.foci[slot] = focus;
    const left = before?.series;
    if (left && left !== this.all[0] && !this.foci.some((each) => each.series === left))
      left.shrink();
  }

  moveTo(leader: Focus, point: Triple) {
    leader.moveTo(point);
    for (const focus of this.followersOf(leader)) this.follow(focus, leader, false);
  }

  turnTo(leader: Focus, axes?: Axes) {
    leader.turnTo(axes);
    for (const focus of this.followersOf(leader)) this.follow(focus, leader, true);
  }

  /** Linking again keeps each series where the reader has put it. */
  link(linked: boolean) {
    this.linked = linked;
    const [main, ...others] = this.foci;
    for (const focus of linked ? others : []) {
      const motion = taking(this.linkOf(focus).motion.axes, main.point, focus.point);
      this.byHand.set(focus, { motion, note: "Linked by hand" });
    }
  }

  /** How a series stands to the main one, for the corner of its view. */
  note(focus: Focus): string {
    if (focus === this.foci[0]) return "";
    if (!this.linked) return "Not linked";
    const { grid } = focus.series;
    const beyond =
      Math.abs(grid.toIndex(focus.point)[0] - (grid.slices - 1) / 2) > grid.slices / 2 + 1;
    return beyond ? "It does not reach this far" : this.linkOf(focus).note;
  }

  private followersOf(leader: Focus): Focus[] {
    return this.linked ? this.foci.filter((focus) => focus !== leader) : [];
  }

  private follow(focus: Focus, leader: Focus, turnToo: boolean) {
    const [back, on] = [undone(this.linkOf(leader).motion), this.linkOf(focus).motion];
    focus.moveTo(moved(on, moved(back, leader.point)));
    const carried = (axis: Triple) => turned(on.axes, turned(back.axes, axis));
    if (turnToo) focus.turnTo(leader.oblique ? (leader.axes.map(carried) as Axes) : undefined);
  }

  private linkOf(focus: Focus): Link {
    const { series } = focus;
    return this.byHand.get(focus) ?? this.studies.get(series.study) ?? this.align(series);
  }

  /** The series of a study share their coordinates. Until it is aligned, centres are matched. */
  private align(series: Series): Link {
    const [primary] = this.all;
    const link = {
      motion: taking(UPRIGHT, primary.grid.centre, series.grid.centre),
      note: "Aligning…",
    };
    this.studies.set(series.study, link);
    this.awaited.add(series);
    alignmentOf(primary, series).then((motion) => {
      this.awaited.delete(series);
      Object.assign(link, motion ? { motion, note: "Aligned" } : { note: "Linked, not aligned" });
      const [main] = this.foci;
      for (const focus of this.followersOf(main)) {
        if (motion && this.linkOf(focus) === link) this.follow(focus, main, true);
      }
      this.changed();
    });
    return link;
  }
}
