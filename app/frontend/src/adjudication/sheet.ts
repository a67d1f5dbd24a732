/** A case to adjudicate, as the API describes it. */

import type { Api } from "../api";
import type { WithDraft } from "../reading/queue";

export type Verdict = Api.Verdict;
/** What an adjudicator can say of a row. */
export type Mark = Verdict | "second-opinion";

export type Row = Omit<Api.SheetRow, "name" | "expected_error">;

export type Draft = Required<Pick<Api.Draft, "rest" | "basis" | "note" | "seconds" | "blind">> & {
  marks: Record<string, Mark>;
  answers?: Record<string, unknown>;
};

export type Sheet = WithDraft<Api.Sheet, Draft>;

const REASONS = {
  conflict: "Two adjudicators differ. Your answer settles it.",
  "second-opinion": "A colleague asks for a second opinion. Your answer decides.",
  "not-seen": "A reader who was asked to localise this could not see it. Is it there?",
  answers: "",
  requested: "A manager asks for a decision.",
};

/** What is wanted of the adjudicator, and what others have written about the case. */
export function brief(sheet: Sheet): string {
  const { readers = [], opinions = [], decisions = [], own } = sheet;
  let task = sheet.in_full ? "Decide this case in full." : "";
  if (sheet.blind_answer) task = "Your blind answer is stored. Now decide, with the votes in view.";
  if (sheet.reason !== "routine") task = `${REASONS[sheet.reason]} ${sheet.note}`;
  if (sheet.blind) task = "Audit: add each finding that you see. The votes come afterwards.";
  if (own)
    task = `You are revising your decision. ${sheet.dispute ? "" : "Mark only what changes."}`;
  if (own && sheet.reason === "routine" && opinions.length)
    task += " A colleague answered differently. Whatever you come to agree on is decided.";
  const notes = [
    ...readers.map(({ reader, comment }) => comment && `Reader ${reader}: ${comment}`),
    ...[...decisions, ...opinions].map(
      ({ adjudicator, note }) => note && `Adjudicator ${adjudicator}: ${note}`,
    ),
  ];
  return [task.trim(), ...new Set(notes)].filter(Boolean).join("\n");
}
