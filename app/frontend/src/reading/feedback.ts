/** What a practice case teaches, once its answer is in. */

import type { Api } from "../api";
import { Voices } from "../questions/voices";
import { el } from "../viewer/dom";
import type { Viewer } from "../viewer/viewer";
import type { Finding } from "./findings";

const KINDS = [
  ["missed", "✗ Missed", "bad"],
  ["overcalled", "+ Overcalled", "warn"],
  ["hit", "✓ Hit", "good"],
] as const;

const verdict = (agrees: boolean) =>
  el("span", { className: agrees ? "good" : "bad" }, agrees ? "✓ Agrees" : "✗ Differs");

/** Their answers beside the key's, in words and on the images. */
function answersOf(marked: Api.AnswerFeedback, viewer: Viewer): Node[] {
  const { finding, name, questions, key, own, agrees } = marked;
  const voices = new Voices(viewer, `feedback ${finding}`);
  const both = [
    { who: "Key", answers: key },
    { who: "You", answers: own },
  ];
  const verdicts = Object.entries(agrees).map(([id, each]) => [id, verdict(each)]);
  viewer.addEventListener("case", () => voices.clear(), { once: true });
  return [
    el("h3", {}, name),
    voices.draw(questions, both),
    voices.list(questions, both, Object.fromEntries(verdicts)),
  ];
}

export function showFeedback(
  element: HTMLElement,
  feedback: Api.Feedback,
  findings: Finding[],
  viewer?: Viewer,
) {
  const item = (id: string, open: boolean) => {
    const { name = id, definition = "" } = findings.find((finding) => finding.id === id) ?? {};
    return el(
      "details",
      { open },
      el("summary", {}, name),
      el("p", { className: "prose muted" }, definition),
    );
  };
  const { missed, overcalled, answers = [] } = feedback;
  const agreed = answers.every(({ agrees }) => Object.values(agrees).every(Boolean));
  const right = !missed.length && !overcalled.length && agreed;
  const parts = KINDS.flatMap(([kind, heading, className]) =>
    feedback[kind].length
      ? [el("h3", { className }, heading), ...feedback[kind].map((id) => item(id, kind !== "hit"))]
      : [],
  );
  const note = feedback.note
    ? [el("h3", {}, "Teaching note"), el("p", { className: "prose" }, feedback.note)]
    : [];
  element.replaceChildren(
    el("h2", {}, right ? "Your read is right" : "Your read differs from the answer"),
    ...parts,
    ...(viewer ? answers.flatMap((each) => answersOf(each, viewer)) : []),
    ...note,
  );
}
