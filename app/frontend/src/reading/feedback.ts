/** What a practice case teaches, once its answer is in. */

import type { Api } from "../api";
import { el } from "../viewer/dom";
import type { Finding } from "./findings";

const KINDS = [
  ["missed", "✗ Missed", "bad"],
  ["overcalled", "+ Overcalled", "warn"],
  ["hit", "✓ Hit", "good"],
] as const;

export function showFeedback(element: HTMLElement, feedback: Api.Feedback, findings: Finding[]) {
  const item = (id: string, open: boolean) => {
    const { name = id, definition = "" } = findings.find((finding) => finding.id === id) ?? {};
    return el(
      "details",
      { open },
      el("summary", {}, name),
      el("p", { className: "prose muted" }, definition),
    );
  };
  const right = !feedback.missed.length && !feedback.overcalled.length;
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
    ...note,
  );
}
