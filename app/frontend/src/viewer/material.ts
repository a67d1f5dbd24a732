import { type Case, type SeriesInfo, studyLabel } from "./case";
import { Series } from "./series";

const primaryFirst = (series: SeriesInfo[]) => series.toSorted((a, b) => +b.primary - +a.primary);

/** The series of one case: its own, with the primary first, then those of related studies. */
export class Material {
  readonly all: Series[];
  /** The slices of the primary series that have been on screen. */
  readonly viewed = new Set<number>();

  constructor({ series, related = [] }: Case) {
    const own = primaryFirst(series).map((info) => new Series(info));
    const labels = related.map(studyLabel);
    const others = related.flatMap((study, i) => {
      const twins = labels.slice(0, i).filter((label) => label === labels[i]).length;
      const label = twins ? `${labels[i]} (${twins + 1})` : labels[i];
      return primaryFirst(study.series).map((info) => new Series(info, label));
    });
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
