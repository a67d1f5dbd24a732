/** A case's reference masks and a model's, over its images and side by side in 3D. */

import { type Api, ApiError, api } from "../api";
import { Voxels } from "../masks/voxels";
import { el } from "../viewer/dom";
import type { Viewer } from "../viewer/viewer";

export const REFERENCE = "Reference";
const COLOURS = ["#ff8a4c", "#4cd0ff", "#b6e35c", "#f58fe0", "#ffd84c", "#a99bff"];

interface Shown {
  finding: string;
  name: string;
  series: number;
  runs: number[];
}

export class CaseOverlays {
  readonly element = el("div", { className: "case-overlays" });
  private readonly reference = el("div");
  private readonly model = el("div");
  private readonly findings: string[];
  private modelOverlays: string[] = [];

  /** `url` is the case's in the API. With `only`, a model's other findings are left out. */
  constructor(
    private readonly viewer: Viewer,
    private readonly url: string,
    private readonly only?: string,
  ) {
    this.findings = only ? [only] : [];
    this.element.append(this.reference, this.model);
  }

  async showReference() {
    const [project] = this.url.split("/cases/");
    const [targets, { findings }] = await Promise.all([
      api<Api.TargetRecord[]>("GET", `${this.url}/masks`),
      api<Api.ShownTree>("GET", `${project}/ontology`),
    ]);
    const drawn = targets.filter(
      ({ stage, outcome }) => stage !== "withdrawn" && outcome?.volume_ml,
    );
    const masks = drawn.map(async ({ finding, stage }) => {
      const { series, outcome } = await api<Api.MasksOnSeries>(
        "GET",
        `${this.url}/masks/${finding}`,
      );
      const name = findings.find(({ id }) => id === finding)?.name ?? finding;
      const open = stage === "finished" ? "" : " (not final)";
      return { finding, name: name + open, series, runs: outcome?.mask ?? [] };
    });
    const rows = (await Promise.all(masks)).map((mask) => this.row(REFERENCE, mask));
    const none = el("p", { className: "muted" }, "Readers have not drawn a mask on this case.");
    this.reference.replaceChildren(el("h3", {}, REFERENCE), ...(rows.length ? rows : [none]));
  }

  /** Shows nothing to someone whom the server keeps from a model's output. */
  async showModel(name?: string) {
    const query = new URLSearchParams({ model: name ?? "", finding: this.only ?? "" });
    const found = await api<Api.ModelMasks>("GET", `${this.url}/model-masks?${query}`).catch(
      (error) => {
        if (!(error instanceof ApiError && error.status === 403)) throw error;
      },
    );
    if (!found?.model) return;
    for (const overlay of this.modelOverlays) this.viewer.setOverlay(overlay, null);
    const source = `Model ${found.model}`;
    this.modelOverlays = found.masks.map(({ finding }) => `${source} ${finding}`);
    const options = found.models.map((each) =>
      el("option", { value: each, selected: each === found.model }, `Model ${each}`),
    );
    const choice = el("select", { ariaLabel: "Model" }, ...options);
    choice.onchange = () => this.showModel(choice.value);
    const heading = options.length > 1 ? choice : el("h3", {}, source);
    this.model.replaceChildren(heading, ...found.masks.map((mask) => this.row(source, mask)));
  }

  /** A finding has one colour. The reference is filled, and a model's mask is a dashed outline. */
  private row(source: string, { finding, name, series: id, runs }: Shown): Node {
    const { viewer, findings } = this;
    const series = viewer.series(id);
    if (!series) return el("p", { className: "muted" }, `${name}: its series is not shown.`);
    if (!findings.includes(finding)) findings.push(finding);
    const colour = COLOURS[findings.indexOf(finding) % COLOURS.length];
    const { slice, middle, millilitres } = new Voxels(series.grid, runs);
    const looks =
      source === REFERENCE
        ? { style: "fill" as const }
        : { style: "outline" as const, dash: [5, 4] };
    const shown = el("input", { type: "checkbox", checked: true });
    const apply = () => {
      const overlay = { series: id, colour, slice, source, ...looks };
      viewer.setOverlay(`${source} ${finding}`, shown.checked ? overlay : null);
      shown.blur();
    };
    shown.onchange = apply;
    apply();
    const swatch = el("i", { className: looks.style });
    swatch.style.color = colour;
    const onclick = () => viewer.reveal(id, middle && series.grid.toPatient(middle));
    const volume = `${millilitres.toFixed(millilitres < 10 ? 2 : 1)} mL`;
    const visit = el("button", { className: "link", title: "Go to it", onclick }, volume);
    return el("p", {}, el("label", {}, shown, swatch, name), visit);
  }
}
