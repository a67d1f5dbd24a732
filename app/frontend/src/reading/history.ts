/** What is known of a case beside its images. */

import "../styles/findings.css";
import { type Case, studyLabel } from "../viewer/case";
import { el } from "../viewer/dom";

const SEXES: Record<string, string> = { F: "female", M: "male", O: "other sex" };

export function demographics({ age, sex }: Case): string {
  if (age == null && !sex) return "No age or sex";
  const years = age == null ? "Age not known" : `${age}${age >= 90 ? "+" : ""} years`;
  return `${years}, ${sex ? (SEXES[sex] ?? sex) : "sex not known"}`;
}

/** Fills the element with the clinical question, the report and the related studies' reports. */
export function showHistory(element: HTMLElement, shown: Case) {
  const part = (heading: string, text: string | null | undefined, open: boolean) =>
    text
      ? el("details", { open }, el("summary", {}, heading), el("p", { className: "prose" }, text))
      : [];
  element.classList.add("history");
  element.dataset.scrolls = "";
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
