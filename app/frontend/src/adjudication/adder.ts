/** The search box that adds a finding to the grid. With nothing typed, it lists them all. */

import { explain, type Finding } from "../reading/findings";
import { Search } from "../reading/search";
import { el } from "../viewer/dom";
import { clamp } from "../viewer/grid";

export class Adder {
  readonly input = el("input", {
    type: "search",
    role: "combobox",
    ariaExpanded: "false",
    ariaLabel: "Add a finding",
    placeholder: "Add a finding (/)",
    autocomplete: "off",
    spellcheck: false,
    maxLength: 100,
  });
  private readonly list = el("ul", { id: "adder-list", role: "listbox", hidden: true });
  private findings = new Map<string, Finding>();
  private search = new Search([]);
  private found: string[] = [];
  private at = 0;

  constructor(
    container: HTMLElement,
    private readonly definition: HTMLElement,
    private readonly onChoose: (finding: string) => void,
    onLeave: () => void,
  ) {
    const { input, list } = this;
    container.append(list, input);
    input.setAttribute("aria-controls", list.id);
    input.oninput = input.onfocus = () => this.find();
    input.onkeydown = (event) => this.onKey(event);
    input.onblur = () => {
      input.value = "";
      list.hidden = true;
      input.ariaExpanded = "false";
      onLeave();
    };
  }

  load(all: Finding[], leavesOnly: boolean) {
    const byId = new Map(all.map((finding) => [finding.id, finding]));
    const parents = new Set(all.map(({ parent }) => parent));
    const terms = ({ name, synonyms }: Finding) => [name, ...synonyms];
    const context = ({ parent }: Finding): string[] => {
      const above = byId.get(parent ?? "");
      return above ? [...terms(above), ...context(above)] : [];
    };
    const leaves = all.filter(({ id }) => !parents.has(id));
    const offered = leavesOnly ? leaves : [...leaves, ...all.filter(({ id }) => parents.has(id))];
    this.findings = new Map(offered.map((finding) => [finding.id, finding]));
    this.search = new Search(
      offered.map((each) => ({ id: each.id, terms: terms(each), context: context(each) })),
    );
  }

  private find() {
    const query = this.input.value.trim();
    this.found = query ? this.search.find(query) : [...this.findings.keys()];
    const options = this.found.map((id, at) => {
      const onpointerdown = (event: Event) => {
        event.preventDefault();
        this.choose(id);
      };
      const option = { id: `adder-${at}`, role: "option", onpointerdown };
      return el("li", option, this.findings.get(id)?.name);
    });
    const nothing = el("li", { className: "muted" }, "Nothing matches. Try fewer letters.");
    this.list.replaceChildren(...(options.length ? options : [nothing]));
    this.list.hidden = false;
    this.input.ariaExpanded = "true";
    this.highlight(query ? 0 : -1);
  }

  private highlight(at: number) {
    this.list.children[this.at]?.removeAttribute("aria-selected");
    this.at = at;
    const finding = this.findings.get(this.found[at]);
    if (!finding) return;
    const option = this.list.children[at];
    option.ariaSelected = "true";
    option.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", option.id);
    this.definition.replaceChildren(...explain(finding));
  }

  private choose(id: string) {
    this.input.blur();
    this.onChoose(id);
  }

  private onKey(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const id = this.found[this.at];
    if (move) this.highlight(clamp(this.at + move, 0, this.found.length - 1));
    else if (event.key === "Escape") this.input.blur();
    else if (event.key !== "Enter") return;
    else if (id) this.choose(id);
    event.preventDefault();
  }
}
