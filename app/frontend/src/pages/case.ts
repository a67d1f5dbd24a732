/** A case as a manager or analyst sees it: all its series, its texts and its related studies. */

import "../styles/cases.css";
import { api } from "../api";
import { showHistory } from "../reading/history";
import { type Case, Viewer } from "../viewer/viewer";

const [page, images, history, problem] = ["case", "images", "history", "problem"].map(
  (id) => document.getElementById(id) as HTMLElement,
);

async function show() {
  const { material } = await api<{ material: Case }>("GET", page.dataset.url ?? "");
  showHistory(history, material);
  if (images) await new Viewer(images).show(material);
  page.dataset.shown = "";
}

show().catch((error: Error) => {
  Object.assign(problem, { hidden: false, textContent: error.message });
});
