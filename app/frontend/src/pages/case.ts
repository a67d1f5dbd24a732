/** A case as a manager or analyst sees it: all its series, its texts and its related studies. */

import "../styles/cases.css";
import { type Api, api } from "../api";
import { CaseOverlays } from "../cases/overlays";
import { showHistory } from "../reading/history";
import { el } from "../viewer/dom";
import { keys } from "../viewer/keys";
import { Viewer } from "../viewer/viewer";

const [page, images, history, problem] = ["case", "images", "history", "problem"].map(
  (id) => document.getElementById(id) as HTMLElement,
);

async function show() {
  const { material, reads } = await api<Api.ViewedCase>("GET", page.dataset.url ?? "");
  showHistory(history, material);
  const viewer = images && new Viewer(images);
  // The server gives no count of reads to someone who must stay blind.
  if (viewer && reads !== null) offerMasks(viewer);
  await viewer?.show(material);
  page.dataset.shown = "";
}

function report(error: Error) {
  Object.assign(problem, { hidden: false, textContent: error.message });
}

/** Seeing a case's masks is recorded as seeing its answers, so they wait to be asked for. */
function offerMasks(viewer: Viewer) {
  const overlays = new CaseOverlays(viewer, page.dataset.url ?? "");
  const button = el("button", { type: "button", className: "secondary" }, "Show masks");
  const ask = async () => {
    if (button.hidden) return;
    button.hidden = true;
    try {
      await overlays.showReference();
      await overlays.showModel();
    } catch (error) {
      button.hidden = false;
      report(error as Error);
    }
  };
  button.onclick = ask;
  viewer.addEventListener("solid", ask);
  problem.after(el("section", {}, el("h2", {}, "Masks"), button, overlays.element));
}

/** A case that was opened from a search has the search, and its place in it, in its address. */
function showSteps() {
  const search = new URLSearchParams(location.search);
  const [at, of] = ["at", "of"].map((name) => Number(search.get(name)));
  if (!at || !of) return;
  const [, project, name] = /^(\/projects\/[^/]+)\/cases\/(.+)$/.exec(location.pathname) ?? [];
  for (const option of ["at", "of"]) search.delete(option);
  const step = `${project}/search/step?${search}&at=${at}&case=${encodeURIComponent(decodeURIComponent(name))}`;
  const previous = el("a", { href: `${step}&back=true`, rel: "prev" }, "← Previous (P)");
  const next = el("a", { href: step, rel: "next" }, "Next (N) →");
  const list = el(
    "a",
    { href: `${project}/cases?${search}`, title: "Back to the search" },
    `${at.toLocaleString("en")} of ${of.toLocaleString("en")}`,
  );
  page
    .querySelector("aside")
    ?.prepend(el("nav", { className: "steps", ariaLabel: "Search" }, previous, list, next));
  keys.add(
    { key: "n", label: "Next case of the search", run: () => next.click() },
    { key: "p", label: "Previous case of the search", run: () => previous.click() },
  );
}

showSteps();
show().catch(report);
