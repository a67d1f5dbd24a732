/** One finding's masks over its case, for a manager or an analyst. */

import { type Api, api } from "../api";
import { CaseOverlays, REFERENCE } from "../cases/overlays";
import { goToMask, showOutlines } from "../masks/outlines";
import { colourOf } from "../masks/panel";
import { Voxels } from "../masks/voxels";
import { showStanding } from "../questions/standing";
import "../styles/reading.css";
import "../styles/masks.css";
import { byId, el } from "../viewer/dom";
import { type Series, Viewer } from "../viewer/viewer";

const { url, caseUrl } = byId("masks").dataset;
const viewer = new Viewer(byId("images"));

Promise.all([
  api<Api.MasksOnSeries>("GET", `${url}`),
  api<Api.ViewedCase>("GET", `${caseUrl}`),
]).then(([results, { material }]) => {
  viewer.show(material);
  viewer.open(results.series);
  const series = viewer.series(results.series) as Series;
  const fused = new Voxels(series.grid, results.outcome?.mask);
  viewer.setOverlay("fused", {
    series: series.id,
    colour: colourOf(0),
    style: "fill",
    source: results.outcome ? REFERENCE : "Readers",
    slice: fused.slice,
  });
  const outlines = showOutlines(viewer, series, results, ({ reader, mask }) =>
    mask.length ? el("a", { href: `${url}/${reader}.nii.gz` }, "NIfTI") : undefined,
  );
  const finding = url?.split("/").at(-1) ?? "";
  const model = new CaseOverlays(viewer, `${caseUrl}`, finding);
  outlines.hidden = !results.readers.some(({ mask, side }) => mask.length || side);
  byId("dispute").replaceChildren(outlines, model.element);
  showStanding(viewer, `${caseUrl}`, finding).then((marks) => outlines.after(marks));
  model.showModel();
  goToMask(viewer, results.outcome ? fused : new Voxels(series.grid, results.readers[0]?.mask));
});
