/** Every reader's mask over the images, with a legend and the figures of their agreement. */

import type { Api } from "../api";
import { lookOf, swatch } from "../questions/drawings";
import { el } from "../viewer/dom";
import type { Series, Triple, Viewer } from "../viewer/viewer";
import { Voxels } from "./voxels";

export type Results = Pick<Api.MasksOnSeries, "outcome" | "readers">;

const MOST_LONE = 5;

export const millilitres = (volume: number) => `${volume.toFixed(volume < 10 ? 2 : 1)} mL`;

export function goToMask(viewer: Viewer, voxels: Voxels) {
  const { centre } = voxels;
  if (centre) viewer.goTo(centre);
}

/** List items that say how far the readers' masks agree, and lead to what only one of them drew. */
export function agreement(
  viewer: Viewer,
  series: Series,
  figures?: Partial<Pick<Api.DrawnOutcome, "lone_lesions" | "pairs">> | null,
): HTMLElement[] {
  const lone = (figures?.lone_lesions ?? [])
    .slice(0, MOST_LONE)
    .map(({ reader, volume_ml, voxel }) => {
      const onclick = () => viewer.goTo(series.grid.toPatient(voxel as Triple));
      return el(
        "li",
        {},
        el(
          "button",
          { className: "link", onclick },
          `Only ${reader} drew ${millilitres(volume_ml)}`,
        ),
      );
    });
  const pairs = (figures?.pairs ?? []).map(
    ({ readers: [one, other], dice, surface_distance_mm: apart }) =>
      el(
        "li",
        {},
        `${one} and ${other}: Dice ${dice.toFixed(2)}`,
        apart && `, ${apart.mean.toFixed(1)} mm apart`,
      ),
  );
  return [...lone, ...pairs];
}

/** `action` gives what stands at the end of a reader's row. */
export function showOutlines(
  viewer: Viewer,
  series: Series,
  { outcome, readers }: Results,
  action: (reader: Results["readers"][number]) => Node | undefined,
): HTMLElement {
  const rows = readers.map((each, i) => {
    const voxels = new Voxels(series.grid, each.mask);
    const { colour, dash } = lookOf(i);
    const overlay = {
      series: series.id,
      colour,
      dash,
      style: "outline" as const,
      slice: voxels.slice,
    };
    const shown = el("input", { type: "checkbox", checked: true, hidden: !each.mask.length });
    shown.onchange = () => {
      viewer.setOverlay(each.reader, shown.checked ? overlay : null);
      shown.blur();
    };
    viewer.setOverlay(each.reader, overlay);
    const visit = () => goToMask(viewer, voxels);
    return el(
      "tr",
      { dataset: { reader: each.reader } },
      el("td", {}, el("label", {}, shown, !shown.hidden && swatch({ colour, dash }), each.reader)),
      el("td", {}, each.not_seen ? "not seen" : each.side),
      el(
        "td",
        { className: "number" },
        each.volume_ml !== null &&
          el(
            "button",
            { className: "link", title: "Go to it", onclick: visit },
            millilitres(each.volume_ml),
          ),
      ),
      el("td", { className: "number" }, each.sensitivity?.toFixed(2)),
      el("td", {}, action(each)),
    );
  });
  const comments = readers.map(
    ({ reader, comment }) => comment && el("li", {}, `${reader}: “${comment}”`),
  );
  const headings = [
    el("th", {}, "Reader"),
    el("th", {}, "Side"),
    el("th", { className: "number" }, "Volume"),
    el("th", { className: "number", title: "Sensitivity, against the fusion" }, "Sens."),
    el("td"),
  ];
  const reasons =
    outcome?.source === "consensus" || outcome?.reasons[0]?.id === "manager" ? outcome.reasons : [];
  return el(
    "div",
    { className: "outlines" },
    reasons.length > 0 &&
      el("p", { className: "warn" }, reasons.map(({ text }) => `${text}.`).join(" ")),
    el("table", {}, el("thead", {}, el("tr", {}, ...headings)), el("tbody", {}, ...rows)),
    el("ul", {}, ...agreement(viewer, series, outcome), ...comments),
  );
}
