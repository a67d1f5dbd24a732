/** A 7-point scale for each finding that the reader has picked. A digit rates the current one. */

import type { Finding } from "../reading/findings";
import { FindingsTree } from "../reading/tree";
import { el } from "../viewer/dom";
import { keys } from "../viewer/keys";

/** A finding that is picked and not yet rated is null. */
export type Scores = Record<string, number | null>;

export class Scales {
  private readonly tree: FindingsTree;
  private scores = new Map<string, number | null>();
  private findings: Finding[] = [];
  private asked: string[] | null = null;
  private current?: string;

  /** `words` describes each point, from 1. */
  constructor(
    private readonly list: HTMLElement,
    treeContainer: HTMLElement,
    private readonly words: string[],
    private readonly onChange: () => void,
  ) {
    this.tree = new FindingsTree(treeContainer, { onChange: () => this.followTree() });
    const group = "Rating";
    keys.add(
      { key: "1 to 7", label: "Rate the marked finding", group },
      ...words.map((_, at) => ({ key: `${at + 1}`, run: () => this.rate(this.current, at + 1) })),
      { key: "]", label: "Mark the next rated finding", group, run: () => this.move(1) },
      { key: "[", label: "Mark the one before", group, run: () => this.move(-1) },
    );
    // While the tree is browsed its search box has the keys, and a digit must still rate.
    treeContainer.addEventListener("keydown", (event) => {
      if (this.tree.query || event.altKey || event.ctrlKey || !/^[1-7]$/.test(event.key)) return;
      event.preventDefault();
      this.rate(this.current, Number(event.key));
    });
  }

  get values(): Scores {
    return Object.fromEntries(this.scores);
  }

  /** Why the ratings cannot be submitted yet, if they cannot. */
  get objection(): string | undefined {
    const { query } = this.tree;
    if (query) return `“${query}” is typed but not rated. Press Enter to pick it, or Escape.`;
    const unrated = [...this.scores].find(([, score]) => score === null)?.[0];
    if (!unrated) return undefined;
    this.current = unrated;
    this.draw();
    return `Rate ${this.nameOf(unrated)} from 1 to 7.`;
  }

  load(findings: Finding[], asked: string[] | null, scores: Scores = {}) {
    Object.assign(this, { findings, asked });
    this.tree.load(findings, asked, Object.keys(scores));
    this.scores = new Map(this.tree.ticked.map((id) => [id, scores[id]]));
    this.current = this.tree.ticked.at(-1);
    this.draw();
  }

  /** Gives a finding a scale, if it has none, and marks it. */
  pick(id: string) {
    if (this.list.closest("[inert]")) return;
    this.load(this.findings, this.asked, { ...this.values, [id]: this.scores.get(id) ?? null });
    this.current = id;
    this.draw();
    this.onChange();
  }

  private followTree() {
    const { ticked } = this.tree;
    const [added] = ticked.filter((id) => !this.scores.has(id));
    const [again] = [...this.scores.keys()].filter((id) => !ticked.includes(id));
    // Picking a rated finding again is for changing its rating, and must not lose it.
    this.pick(added ?? again);
  }

  private rate(id: string | undefined, score: number) {
    if (!id || this.list.closest("[inert]")) return;
    this.scores.set(id, score);
    this.current = id;
    this.draw();
    this.onChange();
  }

  private move(steps: number) {
    const ids = [...this.scores.keys()];
    this.current = ids.at((ids.indexOf(this.current ?? "") + steps) % ids.length);
    this.draw();
  }

  private nameOf(id: string): string {
    return this.findings.find((finding) => finding.id === id)?.name ?? id;
  }

  private draw() {
    const rows = [...this.scores].map(([id, score]) => {
      const name = this.nameOf(id);
      const points = this.words.map((title, at) =>
        el(
          "button",
          {
            type: "button",
            title,
            tabIndex: -1,
            ariaPressed: `${score === at + 1}`,
            onclick: () => this.rate(id, at + 1),
          },
          `${at + 1}`,
        ),
      );
      return el(
        "li",
        { ariaCurrent: `${id === this.current}`, dataset: { finding: id } },
        el("span", {}, name),
        el(
          "small",
          { className: score ? "muted" : "warn" },
          score ? this.words[score - 1] : "Press 1 to 7",
        ),
        el("div", { role: "group", ariaLabel: name }, ...points),
      );
    });
    this.list.replaceChildren(...rows);
    this.list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }
}
