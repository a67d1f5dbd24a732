/** The panel beside the images: the grid, the basis and the note, with their keys and their draft. */

import { ActiveClock } from "../reading/clock";
import { DraftSaver } from "../reading/drafts";
import { type Finding, nameOf } from "../reading/findings";
import { byId, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import { Adder } from "./adder";
import { VoteGrid } from "./grid";
import { Marks } from "./marks";
import type { Draft, Mark, Sheet } from "./sheet";

const HINTS = "↵ accept · P present · A absent · I indeterminate · S second opinion · J K move";
const BLIND_HINTS = "/ add · I indeterminate · A absent · J K move";

function fromBlindAnswer({ blind_answer: seen, own }: Sheet): Record<string, Mark> {
  if (!seen || own) return {};
  return Object.fromEntries([
    ...seen.findings.map((id) => [id, "present"]),
    ...seen.indeterminate.map((id) => [id, "indeterminate"]),
  ]);
}

export class DecisionForm {
  readonly drafts = new DraftSaver(byId("saved"));
  private readonly clock = new ActiveClock();
  private readonly rest = byId<HTMLInputElement>("rest");
  private readonly basis = byId<HTMLSelectElement>("basis");
  private readonly note = byId<HTMLTextAreaElement>("note");
  private readonly grid = new VoteGrid(byId("grid"), byId("definition"), () => this.changed());
  private readonly adder = new Adder(
    byId("adder"),
    byId("definition"),
    (finding) => this.add(finding),
    () => this.grid.move(0),
  );
  private marks?: Marks;

  constructor(private readonly onChange: () => void) {
    for (const control of [this.rest, this.basis, this.note])
      control.oninput = () => this.changed();
    for (const control of [this.rest, this.basis]) control.onchange = () => control.blur();
    const { grid } = this;
    const bind = (key: string, label: string | undefined, run: () => void, repeats = false) =>
      keys.add({
        key,
        label,
        group: "Adjudicate",
        run: ({ repeat }) => !byId("answer").inert && ((repeat && !repeats) || run()),
      });
    bind("j", "Next finding", () => grid.move(1), true);
    bind("k", "Previous finding", () => grid.move(-1), true);
    bind("Enter", "Accept the consensus", () => grid.accept());
    bind("p", "Present", () => grid.mark("present"));
    bind("a", "Absent", () => grid.mark("absent"));
    bind("i", "Indeterminate", () => grid.mark("indeterminate"));
    bind("s", "Ask for a second opinion", () => {
      if (!this.marks?.sheet.blind) grid.mark("second-opinion");
    });
    bind("Backspace", "Take the mark back", () => grid.mark(undefined));
    bind("/", "Add a finding that is not listed", () => this.adder.input.focus());
    bind("e", "Everything else is absent", () => {
      if (!byId("rest-label").hidden) this.rest.click();
    });
    bind("b", "Basis: this study, other imaging, the report", () => {
      this.basis.selectedIndex = (this.basis.selectedIndex + 1) % this.basis.length;
      this.changed();
    });
    bind("n", "Write a note", () => this.note.focus());
    bind("r", "Open or close all the reports", () => {
      const reports = [...byId("history").querySelectorAll("details")];
      const open = reports.some((report) => !report.open);
      for (const report of reports) report.open = open;
    });
  }

  open(sheet: Sheet, findings: Finding[]) {
    this.drafts.close();
    setText(byId("saved"), "");
    // A submitted assignment takes no draft, so a revision has none.
    const options = {
      scope: sheet.case.id,
      summary: ({ marks = {}, note }: Draft) =>
        [
          ...Object.entries(marks).map(([id, mark]) => `${nameOf(findings, id)}: ${mark}`),
          note && `“${note}”`,
        ]
          .filter(Boolean)
          .join("; ") || "nothing marked",
      onReplaced: (newer: Draft) => this.open(Object.assign(sheet, { draft: newer }), findings),
    };
    const draft = sheet.own
      ? null
      : this.drafts.open<Draft>(sheet.assignment, sheet.draft, options);
    const resumed = draft?.blind === sheet.blind ? draft : null;
    this.marks = new Marks(sheet, findings, resumed?.marks ?? fromBlindAnswer(sheet));
    this.rest.checked = resumed?.rest ?? Boolean(sheet.blind_answer && !sheet.own);
    this.basis.value = draft?.basis ?? sheet.own?.basis ?? "this-study";
    this.note.value = draft?.note ?? "";
    byId("rest-label").hidden = !sheet.in_full || Boolean(sheet.own);
    byId("grounds").hidden = sheet.blind;
    setText(byId("hints"), sheet.blind ? BLIND_HINTS : HINTS);
    this.clock.start(draft?.seconds);
    this.adder.load(findings, sheet.blind);
    this.grid.load(this.marks, findings);
    this.countRest();
  }

  get draft(): Draft {
    return {
      marks: Object.fromEntries(this.marks?.given ?? []),
      rest: this.rest.checked,
      basis: this.basis.value,
      note: this.note.value,
      seconds: this.clock.seconds,
      blind: this.marks?.sheet.blind ?? false,
    };
  }

  /** Why the answer cannot go yet, if it cannot. */
  object(): string | undefined {
    const { marks } = this;
    if (!marks) return;
    const { in_full, own } = marks.sheet;
    const { unanswered, given } = marks;
    if (this.adder.input.value.trim()) return "Add what you typed with Enter, or press Escape.";
    if (unanswered.length) {
      this.grid.goTo(unanswered[0].finding);
      const count = unanswered.length === 1 ? "One row wants" : `${unanswered.length} rows want`;
      return `${count} an answer.`;
    }
    if (own) return given.size ? undefined : "Mark what changes, or press Alt+A to stop revising.";
    if (in_full && !this.rest.checked) return "Press E to confirm that everything else is absent.";
  }

  get blindAnswer() {
    const ids = (mark: Mark) => this.marks?.those(mark).map(([id]) => id);
    return {
      case: this.marks?.sheet.case.id,
      findings: ids("present"),
      indeterminate: ids("indeterminate"),
      ontology_version: this.marks?.sheet.ontology_version,
    };
  }

  get decision() {
    const { marks, draft } = this;
    return {
      case: marks?.sheet.case.id,
      verdicts: Object.fromEntries(marks?.those("present", "absent", "indeterminate") ?? []),
      second_opinion: marks?.those("second-opinion").map(([id]) => id),
      rest_absent: draft.rest,
      basis: draft.basis,
      note: draft.note,
      active_seconds: draft.seconds,
      ontology_version: marks?.sheet.ontology_version,
      replaces: marks?.sheet.own?.revision,
    };
  }

  private add(finding: string) {
    this.marks?.add(finding);
    this.grid.goTo(finding);
    this.grid.mark("present", false);
  }

  private countRest() {
    const others = this.marks?.sheet.blind
      ? "Every other finding is"
      : `The other ${this.marks?.unlisted} findings are`;
    setText(byId("rest-text"), `${others} absent`);
  }

  private changed() {
    this.countRest();
    this.drafts.change(this.draft);
    this.onChange();
  }
}
