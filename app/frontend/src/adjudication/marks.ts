/** The answer being built: which rows are listed, what each is marked, and what is still wanted. */

import type { Finding } from "../reading/findings";
import type { Mark, Row, Sheet, Verdict } from "./sheet";

export class Marks {
  readonly given: Map<string, Mark>;
  private readonly rows: Map<string, Row>;
  private readonly parents: Map<string, string | null>;
  private readonly inner: Set<string | null>;
  /** Rows that the server did not list. Once shown they stay, so that the cursor keeps its place. */
  private readonly added = new Set<string>();

  constructor(
    readonly sheet: Sheet,
    findings: Finding[],
    given: Record<string, Mark> = {},
  ) {
    const blank = { group: "other", votes: [], score: null, positive: false, decided: null };
    const rows = sheet.rows ?? findings.map(({ id }) => ({ ...blank, finding: id }) as Row);
    this.rows = new Map(rows.map((row) => [row.finding, row]));
    this.parents = new Map(findings.map(({ id, parent }) => [id, parent]));
    this.inner = new Set(this.parents.values());
    this.given = new Map(Object.entries(given).filter(([id]) => this.rows.has(id)));
    const { own, blind_answer: blind, opinions = [] } = sheet;
    const raised = [own, ...opinions].flatMap((opinion) =>
      Object.entries(opinion?.verdicts ?? {})
        .filter(([, verdict]) => !sheet.in_full || verdict !== "absent")
        .map(([id]) => id),
    );
    const seen = [...(blind?.findings ?? []), ...(blind?.indeterminate ?? [])];
    for (const id of [...this.given.keys(), ...seen, ...(own ? raised : [])]) this.add(id);
    this.addOrphans();
  }

  /** Those that want an answer come first. */
  get listed(): Row[] {
    const all = [...this.rows.values()];
    const added = [...this.added].flatMap((id) => this.rows.get(id) ?? []);
    return [
      ...all.filter(({ group }) => group === "asked"),
      ...added,
      ...all.filter(({ group }) => group !== "asked" && group !== "other"),
    ];
  }

  get unanswered(): Row[] {
    return this.listed.filter((row) => this.isWanted(row) && !this.markOf(row.finding));
  }

  /** How many undecided leaves are not listed. */
  get unlisted(): number {
    const listed = new Set(this.listed);
    const rest = [...this.rows.values()].filter((row) => !listed.has(row) && !row.decided);
    return rest.filter(({ finding }) => !this.inner.has(finding)).length;
  }

  add(id: string) {
    if (this.rows.get(id)?.group === "other") this.added.add(id);
  }

  set(id: string, mark: Mark | undefined) {
    if (mark) this.given.set(id, mark);
    else this.given.delete(id);
    this.addOrphans();
  }

  /** Its own mark, or the one that follows from a child's or a parent's. */
  markOf(id: string): Mark | undefined {
    const own = this.given.get(id);
    if (own) return own;
    if (this.ancestors(id).some((above) => this.given.get(above) === "absent")) return "absent";
    const present = [...this.given].filter(([, mark]) => mark === "present");
    return present.some(([below]) => this.ancestors(below).includes(id)) ? "present" : undefined;
  }

  isWanted(row: Row): boolean {
    const { own, in_full, blind } = this.sheet;
    if (blind) return false;
    if (own) return this.isOrphan(row);
    if (row.group === "asked") return true;
    return in_full ? !row.decided && row.group !== "other" : this.isOrphan(row);
  }

  /** What Enter says: the decision so far, or else the side of 0.5 that the score is on. */
  consensus(row: Row): Verdict | undefined {
    if (this.hasLostItsGrounds(row)) return undefined;
    if (row.decided || row.score === null) return row.decided ?? undefined;
    return row.positive ? "present" : "absent";
  }

  those(...marks: Mark[]): [string, Mark][] {
    return [...this.given].filter(([, mark]) => marks.includes(mark));
  }

  private ancestors(id: string): string[] {
    const parent = this.parents.get(id);
    return parent ? [parent, ...this.ancestors(parent)] : [];
  }

  /** Whether it is a positive parent, and every leaf of it that counts has been overruled. */
  private isOverruledBelow({ finding, positive, decided }: Row, counts: (row: Row) => boolean) {
    if (!positive) return false;
    const leaves = [...this.rows.values()].filter(
      (row) => !this.inner.has(row.finding) && this.ancestors(row.finding).includes(finding),
    );
    const verdict = (row: Row) => this.markOf(row.finding) ?? row.decided ?? "";
    // With every kind absent it is absent too, and with one present it is present.
    if (leaves.every((row) => verdict(row) === "absent")) return false;
    if (leaves.some((row) => verdict(row) === "present")) return false;
    const below = leaves.filter(counts);
    // One that is decided is in question only if this answer takes away a kind that made it so.
    if (decided && !below.some((row) => row.decided === "present")) return false;
    return below.length > 0 && below.every((row) => /absent|indeterminate/.test(verdict(row)));
  }

  /** A positive parent that no leaf explains any longer would be contested next. */
  private isOrphan(row: Row): boolean {
    return this.isOverruledBelow(row, ({ positive }) => positive) || this.hasLostItsGrounds(row);
  }

  /** Its score rests only on votes that have been overruled, so there is nothing to accept. */
  hasLostItsGrounds(row: Row): boolean {
    return this.isOverruledBelow(row, ({ votes }) => votes.some(Boolean));
  }

  private addOrphans() {
    if (this.sheet.in_full && !this.sheet.own) return;
    for (const row of this.rows.values()) {
      if (this.isOrphan(row) && !this.markOf(row.finding)) this.add(row.finding);
    }
  }
}
