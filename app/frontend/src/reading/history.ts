/** What is known of a case beside its images. */

import "../styles/findings.css";
import "../styles/history.css";
import { type Case, studyLabel } from "../viewer/case";
import { el } from "../viewer/dom";
import { keys } from "../viewer/keys";

const KEY = "Alt+e";
const SEXES: Record<string, string> = { F: "female", M: "male", O: "other sex" };

export function demographics({ age, sex }: Case): string {
  if (age == null && !sex) return "No age or sex";
  const years = age == null ? "Age not known" : `${age}${age >= 90 ? "+" : ""} years`;
  return `${years}, ${sex ? (SEXES[sex] ?? sex) : "sex not known"}`;
}

/** One key opens every text and gives them the arrows. It, or Escape, returns to the images. */
function prepare(element: HTMLElement) {
  const isInside = () => element.contains(document.activeElement);
  const leave = () => (document.activeElement as HTMLElement).blur();
  const enter = () => {
    for (const part of element.querySelectorAll("details")) part.open = true;
    element.focus();
  };
  element.classList.add("history");
  Object.assign(element, { tabIndex: -1, role: "region", ariaLabel: "Reports" });

  element.dataset.scrolls = "";
  const run = () => (isInside() ? leave() : element.hasChildNodes() && enter());
  keys.add(
    {
      key: KEY,
      label: "Read the report, with the arrows. Escape leaves it",
      run: () => void run(),
    },
    { key: "Escape", when: isInside, run: leave },
  );
}

/** Fills the element with the clinical question, the report and the related studies' reports. */
export function showHistory(element: HTMLElement, shown: Case) {
  const part = (heading: string, text: string | null | undefined, open: boolean) =>
    text
      ? el("details", { open }, el("summary", {}, heading), el("p", { className: "prose" }, text))
      : [];
  if (!element.classList.contains("history")) prepare(element);
  // The next case begins with the arrows on its images.
  if (element === document.activeElement) element.blur();
  element.replaceChildren(
    ...[
      part("Clinical question", shown.question, true),
      part("Report", shown.report, true),
      ...(shown.related ?? []).map((study) =>
        part(`Report: ${studyLabel(study)}`, study.report, false),
      ),
    ].flat(),
  );
  element.scrollTop = 0;
}
