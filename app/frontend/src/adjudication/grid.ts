/** The grid of findings by reader, and its cursor. */

import { explain, type Finding } from "../reading/findings";
import { el } from "../viewer/dom";
import { clamp } from "../viewer/grid";
import type { Marks } from "./marks";
import type { Mark, Row } from "./sheet";

const SIGNS: Record<Mark, string> = {
  present: "✓",
  absent: "✕",
  indeterminate: "?",
  "second-opinion": "→",
};
const WORDS: Record<Mark, string> = {
  present: "Present",
  absent: "Absent",
  indeterminate: "Indeterminate",
  "second-opinion": "Second opinion",
};
const HEADINGS = {
  asked: "To decide",
  other: "Added",
  contested: "Also contested, less in doubt: optional",
  positive: "Agreed by the readers",
  decided: "Decided already",
};

const scoreText = (score: number | null) =>
  score === null ? "" : score < 0.005 ? "<.01" : score > 0.995 ? ">.99" : score.toFixed(2);

function voteCell(vote: boolean | null): HTMLElement {
  const [sign, title] = vote
    ? ["●", "Ticked"]
    : vote === null
      ? ["", "Not asked"]
      : ["–", "Not ticked"];
  return el("td", { className: vote ? "vote ticked-vote" : "vote", title, ariaLabel: title }, sign);
}

export class VoteGrid {
  private marks?: Marks;
  private findings = new Map<string, Finding>();
  private cursor?: string;

  constructor(
    private readonly container: HTMLElement,
    private readonly definition: HTMLElement,
    private readonly onChange: () => void,
    private readonly onMove: (finding?: string) => void,
  ) {}

  get current(): Row | undefined {
    return this.marks?.listed.find(({ finding }) => finding === this.cursor);
  }

  load(marks: Marks, findings: Finding[]) {
    this.marks = marks;
    this.findings = new Map(findings.map((finding) => [finding.id, finding]));
    this.goTo((marks.unanswered[0] ?? marks.listed[0])?.finding);
  }

  goTo(finding: string | undefined) {
    this.cursor = finding;
    this.draw();
    this.onMove(finding);
  }

  move(steps: number) {
    const listed = this.marks?.listed ?? [];
    const at = listed.findIndex(({ finding }) => finding === this.cursor);
    this.goTo(listed[clamp(at + steps, 0, listed.length - 1)]?.finding);
  }

  /** Marks the cursor's row. If that row wanted an answer, the next one that does takes the cursor. */
  mark(mark: Mark | undefined, advance = true) {
    const { marks, current } = this;
    if (!marks || !current) return;
    marks.set(current.finding, mark);
    const { listed, unanswered } = marks;
    const next = unanswered.find((row) => listed.indexOf(row) > listed.indexOf(current));
    this.goTo(mark && advance ? (next ?? unanswered[0] ?? current).finding : this.cursor);
    this.onChange();
  }

  accept() {
    const verdict = this.current && this.marks?.consensus(this.current);
    // An Enter too many must not undo an override.
    if (verdict && !this.marks?.markOf(this.cursor ?? "")) this.mark(verdict);
  }

  private draw() {
    const { marks } = this;
    if (!marks) return;
    const { blind, blind_answer, in_full, readers = [], opinions = [] } = marks.sheet;
    const turned = (name: string, title: string) =>
      el("th", { className: "vote", scope: "col", title }, el("span", {}, name));
    const head = el(
      "tr",
      {},
      el("th", { scope: "col" }, "Finding"),
      ...readers.map(({ reader }) => turned(reader, `Reader ${reader}`)),
      !blind && el("th", { className: "number", scope: "col" }, "Score"),
      ...opinions.map(({ adjudicator }) => turned(`Adj. ${adjudicator}`, "An earlier opinion")),
      blind_answer && turned("You, blind", "Your blind answer"),
      el("th", { scope: "col" }, "Verdict"),
    );
    const lines = marks.listed.flatMap((row, at, all) => {
      const heading =
        in_full && row.group === "positive"
          ? "Agreed by the readers: confirm"
          : HEADINGS[row.group];
      const title = el("th", { colSpan: head.children.length, scope: "rowgroup" }, heading);
      const starts = !blind && all[at - 1]?.group !== row.group;
      return [
        ...(starts ? [el("tr", { className: "heading" }, title)] : []),
        this.line(marks, row),
      ];
    });
    const nothing = blind ? "Nothing added yet." : "No reader ticked anything.";
    this.container.replaceChildren(
      lines.length
        ? el("table", {}, el("thead", {}, head), el("tbody", {}, ...lines))
        : el("p", { className: "empty" }, `${nothing} Press / to add a finding.`),
    );
    this.container.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    const finding = this.findings.get(this.cursor ?? "");
    this.definition.replaceChildren(...(finding ? explain(finding) : []));
  }

  private line(marks: Marks, row: Row): HTMLElement {
    const { finding: id } = row;
    const { blind, blind_answer: seen, opinions = [] } = marks.sheet;
    const sign = (mark?: Mark) =>
      el("td", { className: "vote", title: mark ? WORDS[mark] : "" }, mark && SIGNS[mark]);
    const isParent = [...this.findings.values()].some(({ parent }) => parent === id);
    const unseen = seen?.indeterminate.includes(id) ? "indeterminate" : "absent";
    return el(
      "tr",
      {
        dataset: { finding: id, group: row.group, mark: marks.markOf(id) ?? "" },
        ariaCurrent: id === this.cursor ? "true" : null,
        onclick: () => this.goTo(id),
      },
      el(
        "th",
        { scope: "row" },
        this.findings.get(id)?.name ?? id,
        isParent && el("small", { className: "muted" }, " any kind"),
      ),
      ...row.votes.map(voteCell),
      !blind && el("td", { className: "number" }, row.decided ? "" : scoreText(row.score)),
      ...opinions.map((each) =>
        sign(each.second_opinion.includes(id) ? "second-opinion" : each.verdicts[id]),
      ),
      seen && sign(isParent ? undefined : seen.findings.includes(id) ? "present" : unseen),
      this.verdictCell(marks, row),
    );
  }

  private verdictCell(marks: Marks, row: Row): HTMLElement {
    const { finding: id } = row;
    const { blind, own } = marks.sheet;
    const mark = marks.markOf(id);
    const pending = own?.second_opinion.includes(id) ? "second-opinion" : own?.verdicts[id];
    const shown = mark ?? row.decided ?? pending;
    const offered = (Object.keys(SIGNS) as Mark[]).filter(
      (each) => !blind || each !== "second-opinion",
    );
    const buttons = offered.map((each) => {
      const onclick = (event: Event) => {
        event.stopPropagation();
        this.cursor = id;
        this.mark(marks.given.get(id) === each ? undefined : each, false);
      };
      const state = {
        ariaPressed: `${each === shown}`,
        ariaLabel: WORDS[each],
        title: WORDS[each],
      };
      return el("button", { type: "button", tabIndex: -1, onclick, ...state }, SIGNS[each]);
    });
    const consensus = marks.consensus(row);
    const question = marks.hasLostItsGrounds(row) ? "Other kind? P or A" : "Needs an answer";
    let remark = shown ? WORDS[shown] : marks.isWanted(row) ? question : "";
    if (mark && !marks.given.has(id)) remark += ", follows";
    else if (consensus && mark !== consensus && /present|absent/.test(mark ?? ""))
      remark += ", overrides";
    return el("td", { className: "verdict" }, el("div", {}, ...buttons), el("small", {}, remark));
  }
}
