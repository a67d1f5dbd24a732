/** An ontology version, as the API gives it. */

import { type Api, api } from "../api";
import { el } from "../viewer/dom";

export type Finding = Pick<
  Api.ShownFinding,
  "id" | "name" | "parent" | "definition" | "synonyms" | "examples" | "questions"
>;

const versions = new Map<string, Promise<Finding[]>>();

/** Each version is fetched once. `url` is the project's `/ontology`. */
export function fetchFindings(url: string, version: number): Promise<Finding[]> {
  const address = `${url}?version=${version}`;
  const findings =
    versions.get(address) ?? api<Api.ShownTree>("GET", address).then((answer) => answer.findings);
  versions.set(address, findings);
  findings.catch(() => versions.delete(address));
  return findings;
}

export function explain({ name, definition, synonyms, examples = [] }: Finding): Node[] {
  const links = examples.map(({ url, label }) => el("a", { href: url, target: "_blank" }, label));
  return [
    el("strong", {}, name),
    el("span", { className: "prose" }, definition),
    el("small", { className: "muted" }, synonyms.length ? `Also: ${synonyms.join(", ")}` : ""),
    el("small", {}, ...links),
  ];
}

export const nameOf = (findings: Finding[], id: string) =>
  findings.find((each) => each.id === id)?.name ?? id;
