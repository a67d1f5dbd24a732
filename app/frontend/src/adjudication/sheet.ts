/** A case to adjudicate, as the API describes it. */

import type { Task } from "../reading/queue";

export type Verdict = "present" | "absent" | "indeterminate";
/** What an adjudicator can say of a row. */
export type Mark = Verdict | "second-opinion";

export interface Row {
  finding: string;
  group: "asked" | "contested" | "positive" | "decided" | "other";
  /** One for each reader; null if they were not asked. */
  votes: (boolean | null)[];
  score: number | null;
  positive: boolean;
  decided: Verdict | null;
}

export interface Opinion {
  adjudicator: string;
  verdicts: Record<string, Verdict>;
  second_opinion: string[];
  basis: string;
  note: string;
}

export interface Draft {
  marks: Record<string, Mark>;
  rest: boolean;
  basis: string;
  note: string;
  seconds: number;
  /** Whether it was made before the votes were shown. */
  blind: boolean;
}

export interface Sheet extends Task<Draft> {
  reason: "routine" | "conflict" | "second-opinion" | "not-seen" | "requested";
  note: string;
  in_full: boolean;
  /** While this holds, none of the fields below is given. */
  blind: boolean;
  readers?: { reader: string; comment: string }[];
  rows?: Row[];
  opinions?: Opinion[];
  decisions?: Omit<Opinion, "second_opinion">[];
  own?: (Opinion & { revision: number }) | null;
  blind_answer?: { findings: string[]; indeterminate: string[] } | null;
}

const REASONS = {
  conflict: "Two adjudicators differ. Your answer settles it.",
  "second-opinion": "A colleague asks for a second opinion. Your answer decides.",
  "not-seen": "A reader who was asked to localise this could not see it. Is it there?",
  requested: "A manager asks for a decision.",
};

/** What is wanted of the adjudicator, and what others have written about the case. */
export function brief(sheet: Sheet): string {
  const { readers = [], opinions = [], decisions = [], own } = sheet;
  let task = sheet.in_full ? "Decide this case in full." : "";
  if (sheet.blind_answer) task = "Your blind answer is stored. Now decide, with the votes in view.";
  if (sheet.reason !== "routine") task = `${REASONS[sheet.reason]} ${sheet.note}`;
  if (sheet.blind) task = "Audit: add each finding that you see. The votes come afterwards.";
  if (own) task = "You are revising your decision. Mark only what changes.";
  if (own && sheet.reason === "routine" && opinions.length)
    task += " A colleague answered differently. Whatever you come to agree on is decided.";
  const notes = [
    ...readers.map(({ reader, comment }) => comment && `Reader ${reader}: ${comment}`),
    ...[...decisions, ...opinions].map(
      ({ adjudicator, note }) => note && `Adjudicator ${adjudicator}: ${note}`,
    ),
  ];
  return [task, ...new Set(notes)].filter(Boolean).join("\n");
}
