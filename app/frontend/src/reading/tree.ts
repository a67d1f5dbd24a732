/** The findings tree: typing anywhere searches it, Enter ticks, and what is ticked stays in view. */

import "../styles/findings.css";
import { el, setChildren, setText } from "../viewer/dom";
import { clamp } from "../viewer/grid";
import { isTyping, keys } from "../viewer/keys";
import { explain, type Finding } from "./findings";
import { Search } from "./search";

interface Row {
  finding: Finding;
  /** Nearest first. */
  ancestors: Row[];
  leaf: boolean;
  element: HTMLElement;
  count: HTMLElement;
}

export interface TreeOptions {
  onChange?: () => void;
  /** Offers "No findings" as an answer of its own. */
  offerNone?: boolean;
}

// The ontology reserves this id, so no finding has it.
const NONE = "none";
const MOST_RESULTS = 25;

export class FindingsTree {
  /** Room for the questions about what is ticked. */
  readonly beneathTicks = el("div", { hidden: true });
  private readonly input = el("input", {
    type: "search",
    role: "combobox",
    ariaLabel: "Find a finding",
    ariaExpanded: "true",
    placeholder: "Type to find, Enter to tick",
    autocomplete: "off",
    spellcheck: false,
    maxLength: 100,
  });
  private readonly chips = el("ul", { className: "ticked", ariaLabel: "Ticked findings" });
  private readonly list = el("div", { id: "finding-list", role: "tree", tabIndex: -1 });
  private readonly remark = el("small", { className: "muted", role: "status" });
  private readonly definition = el("div", { className: "definition", dataset: { scrolls: "" } });
  private rows = new Map<string, Row>();
  private search = new Search([]);
  private chosen = new Set<string>();
  private expanded = new Set<Row>();
  private listed: Row[] = [];
  private current?: Row;
  private built?: [Finding[], string];

  constructor(
    private readonly container: HTMLElement,
    private readonly options: TreeOptions = {},
  ) {
    const { input, list } = this;
    container.classList.add("findings");
    container.append(this.chips, this.beneathTicks, input, list, this.remark, this.definition);
    Object.assign(list, { ariaLabel: "Findings", ariaMultiSelectable: "true" });
    input.setAttribute("aria-controls", list.id);
    input.addEventListener("input", () => this.relist());
    input.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("keydown", (event) => this.catchTyping(event));
    const group = "Findings";
    keys.add(
      { key: "Letters", label: "Find by name, synonym or abbreviation", group },
      { key: "/", label: "Browse the tree with the arrows", group, run: () => input.focus() },
      { key: "Enter", label: "Tick or untick", group },
      { key: "Escape", label: "Back to the images", group },
    );
    if (options.offerNone) {
      keys.add({ key: "Alt+0", label: "No findings", group, run: () => this.toggle(NONE) });
    }
  }

  get ticked(): string[] {
    return [...this.chosen].filter((id) => id !== NONE);
  }

  /** Whether "No findings" is ticked. */
  get none(): boolean {
    return this.chosen.has(NONE);
  }

  /** What has been typed and not yet acted on. */
  get query(): string {
    return this.input.value.trim();
  }

  /** `asked` limits the tree to some leaves. */
  load(findings: Finding[], asked: string[] | null, ticked: string[] = [], none = false) {
    if (this.built?.[0] !== findings || this.built[1] !== `${asked}`) this.build(findings, asked);
    this.built = [findings, `${asked}`];
    const answer = none && !ticked.length ? [NONE] : ticked;
    this.chosen = new Set(answer.filter((id) => this.rows.get(id)?.leaf));
    this.expanded = new Set(this.rows.size <= 25 || asked ? this.rows.values() : []);
    this.input.value = "";
    this.relist();
    this.showTicks();
  }

  private build(findings: Finding[], asked: string[] | null) {
    const byId = new Map(findings.map((finding) => [finding.id, finding]));
    const parents = new Set(findings.map(({ parent }) => parent));
    const above = (id?: string | null): string[] =>
      id ? [id, ...above(byId.get(id)?.parent)] : [];
    const kept = asked && new Set(asked.flatMap((id) => above(id)));
    const none = {
      id: NONE,
      name: asked ? "None of these" : "No findings",
      parent: null,
      definition: "You looked, and none of the findings in the list is present.",
      synonyms: ["normal", "nil", "negative"],
      questions: [],
    };
    this.rows = new Map();
    for (const finding of this.options.offerNone ? [none, ...findings] : findings) {
      if (kept && finding !== none && !kept.has(finding.id)) continue;
      const ancestors = above(finding.parent).flatMap((id) => this.rows.get(id) ?? []);
      this.rows.set(finding.id, this.makeRow(finding, ancestors, !parents.has(finding.id)));
    }
    const termsOf = ({ finding }: Row) => [finding.name, ...finding.synonyms];
    this.search = new Search(
      [...this.rows]
        .filter(([, row]) => row.leaf)
        .map(([id, row]) => ({ id, terms: termsOf(row), context: row.ancestors.flatMap(termsOf) })),
    );
  }

  private makeRow(finding: Finding, ancestors: Row[], leaf: boolean): Row {
    const count = el("b");
    const element = el(
      "div",
      { id: `finding-${finding.id}`, role: "treeitem", ariaLevel: `${ancestors.length + 1}` },
      el("span", {}, finding.name),
      leaf ? el("small", { ariaHidden: "true" }, ancestors.at(-1)?.finding.name) : count,
    );
    element.style.setProperty("--depth", `${ancestors.length}`);
    const row = { finding, ancestors, leaf, element, count };
    element.onclick = () => {
      this.choose(row);
      (document.activeElement as HTMLElement).blur();
    };
    // A pointer resting on the list must not steal the highlight when the rows change under it.
    element.onpointermove = (event) => (event.movementX || event.movementY) && this.describe(row);
    element.onpointerleave = () => this.current && this.describe(this.current);
    return row;
  }

  private relist(keep?: Row) {
    const { query } = this;
    const hits = query ? this.search.find(query) : [];
    const isGuess = Boolean(query) && !hits.length;
    const found = isGuess ? this.search.nearest(query) : hits;
    this.listed = query
      ? found.slice(0, MOST_RESULTS).flatMap((id) => this.rows.get(id) ?? [])
      : [...this.rows.values()].filter((row) => row.ancestors.every((a) => this.expanded.has(a)));
    for (const row of this.listed) {
      if (!row.leaf) row.element.ariaExpanded = `${this.expanded.has(row)}`;
    }
    // Before the rows change, while it needs no layout.
    if (!keep) this.list.scrollTop = 0;
    this.list.classList.toggle("results", Boolean(query));
    setChildren(
      this.list,
      this.listed.map(({ element }) => element),
    );
    const more = found.length - this.listed.length;
    const advice = found.length ? "↓ goes to the nearest." : "Try fewer letters.";
    const rest = more > 0 ? `And ${more} more: keep typing.` : "";
    setText(this.remark, isGuess ? `Nothing matches. ${advice}` : rest);
    // Enter ticks what is highlighted, so a guess never is until the reader goes to it.
    this.highlight(keep ?? (hits.length ? this.listed[0] : undefined));
  }

  private highlight(row: Row | undefined) {
    this.current?.element.classList.remove("current");
    this.current = row;
    row?.element.classList.add("current");
    this.input.setAttribute("aria-activedescendant", row?.element.id ?? "");
    this.describe(row);
  }

  private describe(row: Row | undefined) {
    if (this.definition.dataset.finding === (row?.finding.id ?? "")) return;
    this.definition.dataset.finding = row?.finding.id ?? "";
    this.definition.replaceChildren(...(row ? explain(row.finding) : []));
  }

  private choose(row: Row) {
    const searched = Boolean(this.query);
    this.input.value = "";
    if (!row.leaf && !this.expanded.delete(row)) this.expanded.add(row);
    this.relist(searched ? undefined : row);
    this.describe(row);
    if (row.leaf) this.toggle(row.finding.id);
    if (searched) this.input.blur();
  }

  private toggle(id: string) {
    if (this.container.closest("[inert]") || !this.rows.has(id)) return;
    if (id === NONE && this.ticked.length) {
      return setText(
        this.remark,
        "Untick the findings above before you answer that there are none.",
      );
    }
    if (!this.chosen.delete(id)) this.chosen.add(id);
    if (id !== NONE) this.chosen.delete(NONE);
    setText(this.remark, this.chosen.has(id) ? "" : `Unticked ${this.rows.get(id)?.finding.name}.`);
    this.showTicks();
    if (this.chosen.has(id)) this.chips.scrollTop = this.chips.scrollHeight;
    this.options.onChange?.();
  }

  private showTicks() {
    const chosen = [...this.chosen].flatMap((id) => this.rows.get(id) ?? []);
    for (const row of this.rows.values()) {
      const below = chosen.filter(({ ancestors }) => ancestors.includes(row)).length;
      if (row.leaf) row.element.ariaChecked = `${chosen.includes(row)}`;
      else setText(row.count, below ? `${below} ✓` : "");
    }
    const chips = chosen.map((row) => {
      const { id, name } = row.finding;
      const remove = {
        type: "button",
        ariaLabel: `Untick ${name}`,
        onclick: () => this.toggle(id),
      } as const;
      return el("li", { onpointerenter: () => this.describe(row) }, name, el("button", remove));
    });
    this.chips.replaceChildren(...chips);
  }

  private catchTyping(event: KeyboardEvent) {
    const plain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.defaultPrevented;
    if (!plain || isTyping(event.target) || document.querySelector("dialog[open]")) return;
    if (/^\p{L}$/u.test(event.key)) this.input.focus();
  }

  private onKey(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { current, listed } = this;
    const browsing = !this.query && current;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) {
      const at = current ? listed.indexOf(current) : -1;
      this.highlight(listed[clamp(at + move, 0, listed.length - 1)]);
    } else if (event.key === "Enter" || (event.key === " " && browsing)) {
      if (current && !event.repeat) this.choose(current);
    } else if (event.key === "ArrowRight" && browsing) {
      if (!current.leaf && !this.expanded.has(current)) this.choose(current);
    } else if (event.key === "ArrowLeft" && browsing) {
      const open = !current.leaf && this.expanded.has(current) ? current : current.ancestors[0];
      if (open) this.choose(open);
    } else if (event.key === "Escape") {
      this.input.value = "";
      this.relist();
      this.input.blur();
    } else if (event.key === "?") keys.showHelp();
    else return;
    event.preventDefault();
    this.current?.element.scrollIntoView({ block: "nearest" });
  }
}
