/** What a key's page and a feedback page share: one case's images and texts, and the tree. */

import "../styles/reading.css";
import { fetchFindings } from "../reading/findings";
import { demographics, showHistory } from "../reading/history";
import { describeTrouble } from "../reading/trouble";
import { complain } from "../reading/workbench";
import { byId, setText } from "../viewer/dom";
import type { Case, Viewer } from "../viewer/viewer";

export const report = (error: unknown) => complain(...describeTrouble(error));

export function findingsOf({ dataset }: HTMLElement) {
  return fetchFindings(dataset.ontologyUrl ?? "", Number(dataset.version));
}

export async function showCase(page: HTMLElement, viewer: Viewer, material: Case) {
  setText(byId("patient"), demographics(material));
  showHistory(byId("history"), material);
  await viewer.show(material);
  page.dataset.shown = "";
}
