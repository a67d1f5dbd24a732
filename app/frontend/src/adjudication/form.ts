/** The panel beside the images: the grid, the basis and the note, with their keys and their draft. */

import { Voices } from "../questions/voices";
import { ActiveClock } from "../reading/clock";
import { DraftSaver } from "../reading/drafts";
import { explain, type Finding, nameOf } from "../reading/findings";
import { byId, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Viewer } from "../viewer/viewer";
import { Adder } from "./adder";
import { Dispute, voicesOf } from "./dispute";
import { VoteGrid } from "./grid";
import { Marks } from "./marks";
import type { Draft, Mark, Sheet } from "./sheet";

const HINTS = "↵ accept · P present · A absent · I indeterminate · S second opinion · J K move";
const DISPUTE_HINTS = "↵ accept · F consensus · T next reader's · Tab next question";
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
  private readonly grid = new VoteGrid(
    byId("grid"),
    byId("definition"),
    () => this.changed(),
    (finding) => this.showAnswers(finding),
  );
  private readonly adder = new Adder(
    byId("adder"),
    byId("definition"),
    (finding) => this.add(finding),
    () => this.grid.move(0),
  );
  private readonly voices: Voices;
  private readonly dispute: Dispute;
  private sheet?: Sheet;
  /** There are none while a dispute is on screen. */
  private marks?: Marks;
  /** The finding whose readers' answers are shown. */
  private heard?: string;

  constructor(
    viewer: Viewer,
    private readonly onChange: () => void,
  ) {
    this.voices = new Voices(viewer);
    this.dispute = new Dispute(viewer, () => this.changed());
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
    const mark = (mark?: Mark) => (this.marks ? grid.mark(mark) : this.dispute.say(mark));
    bind("j", "Next finding", () => this.marks && grid.move(1), true);
    bind("k", "Previous finding", () => this.marks && grid.move(-1), true);
    bind("Enter", "Accept the consensus", () => this.marks && grid.accept());
    bind("p", "Present", () => mark("present"));
    bind("a", "Absent", () => mark("absent"));
    bind("i", "Indeterminate", () => mark("indeterminate"));
    bind("Shift+i", "Indeterminate, while I interpolates a mask", () => mark("indeterminate"));
    bind("s", "Ask for a second opinion", () => {
      if (!this.sheet?.blind) mark("second-opinion");
    });
    bind("Backspace", "Take the mark back", () => mark(undefined));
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
    const { dispute } = sheet;
    const given = resumed?.marks ?? fromBlindAnswer(sheet);
    Object.assign(this, { sheet, marks: dispute ? undefined : new Marks(sheet, findings, given) });
    this.rest.checked = resumed?.rest ?? Boolean(sheet.blind_answer && !sheet.own);
    this.basis.value = draft?.basis ?? sheet.own?.basis ?? "this-study";
    this.note.value = draft?.note ?? "";
    byId("rest-label").hidden = !sheet.in_full || Boolean(sheet.own);
    byId("grounds").hidden = sheet.blind;
    setText(byId("hints"), dispute ? DISPUTE_HINTS : sheet.blind ? BLIND_HINTS : HINTS);
    this.clock.start(draft?.seconds);
    byId("dispute").hidden = !dispute;
    byId("grid").hidden = byId("adder").hidden = Boolean(dispute);
    this.showAnswers(undefined);
    if (dispute) {
      const finding = findings.find(({ id }) => id === dispute.finding);
      byId("definition").replaceChildren(...(finding ? explain(finding) : []));
      this.dispute.open(sheet, dispute, resumed);
      // Its masks are saved as they are painted, and a reload must not start them afresh.
      if (!resumed) this.drafts.change(this.draft, { quiet: true });
    } else if (this.marks) {
      this.dispute.close(false);
      this.adder.load(findings, sheet.blind);
      this.grid.load(this.marks, findings);
      this.countRest();
    }
  }

  /** Call once the case is decided or deferred. */
  close() {
    this.drafts.close();
    this.dispute.close(true);
  }

  /** Throws unless the server has the drafts of all masks. */
  async saved() {
    await this.dispute.form?.paintings.saved();
  }

  get draft(): Draft {
    return {
      marks: Object.fromEntries(this.marks?.given ?? []),
      rest: this.rest.checked,
      basis: this.basis.value,
      note: this.note.value,
      seconds: this.clock.seconds,
      blind: this.sheet?.blind ?? false,
      ...(this.sheet?.dispute && this.dispute.draft),
    };
  }

  /** Why the answer cannot go yet, if it cannot. */
  object(): string | undefined {
    const { marks } = this;
    if (!marks) return this.dispute.object();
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
    const { marks, sheet, draft } = this;
    return {
      case: sheet?.case.id,
      verdicts: Object.fromEntries(marks?.those("present", "absent", "indeterminate") ?? []),
      second_opinion: marks?.those("second-opinion").map(([id]) => id),
      rest_absent: draft.rest,
      basis: draft.basis,
      note: draft.note,
      active_seconds: draft.seconds,
      ontology_version: sheet?.ontology_version,
      replaces: sheet?.own?.revision,
      ...(sheet?.dispute && this.dispute.decision),
    };
  }

  /** What readers answered about the cursor's finding, with their marks on the images. */
  private showAnswers(finding?: string) {
    if (finding === this.heard) return;
    this.heard = finding;
    const given = this.sheet?.answers?.find((each) => each.finding === finding);
    const [questions, voices] = [given?.questions ?? [], voicesOf(given?.readers ?? [])];
    const parts = [this.voices.draw(questions, voices), this.voices.list(questions, voices)];
    byId("answers").replaceChildren(...parts);
    byId("answers").hidden = !given;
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
