/** A finding's lesions and key slices as they stand, with each reader's, for a manager or analyst. */

import { type Api, api } from "../api";
import { el } from "../viewer/dom";
import type { Viewer } from "../viewer/viewer";
import { Voices } from "./voices";

/** Draws them, and gives their legend and a list that leads to each. The plain mask is left out. */
export async function showStanding(viewer: Viewer, caseUrl: string, finding: string) {
  const all = await api<Api.FinalAnswers[]>("GET", `${caseUrl}/answers`);
  const {
    questions = [],
    readers = [],
    final = {},
  } = all.find((each) => each.finding === finding) ?? {};
  const placed = questions.filter(
    ({ id, editor }) => id !== "mask" && /slice|mask|lesions/.test(editor),
  );
  const voices = [
    ...readers.map(({ reader, answers }) => ({ who: reader, answers })),
    { who: "Final", answers: final },
  ];
  const shown = new Voices(viewer);
  return el("div", {}, shown.draw(placed, voices), shown.list(placed, voices));
}
