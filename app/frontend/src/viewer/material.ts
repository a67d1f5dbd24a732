import { type Case, studyLabel } from "./case";
import { Series } from "./series";

/** The series of one case: its own, with the primary first, then those of related studies. */
export class Material {
  readonly all: Series[];
  /** The slices of the primary series that have been on screen. */
  readonly viewed = new Set<number>();

  constructor({ series, related = [] }: Case) {
    const own = series.toSorted((a, b) => +b.primary - +a.primary).map((info) => new Series(info));
    const others = related.flatMap((study) =>
      study.series.map((info) => new Series(info, studyLabel(study))),
    );
    this.all = [...own, ...others];
  }

  get primary(): Series {
    return this.all[0];
  }

  /** Whether this holds what a case describes. Image addresses differ between assignments. */
  matches({ series, related = [] }: Case): boolean {
    const urls = [...series, ...related.flatMap((study) => study.series)].map(({ url }) => url);
    return urls.length === this.all.length && this.all.every(({ info }) => urls.includes(info.url));
  }
}
