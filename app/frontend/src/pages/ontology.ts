/** Narrows the list of findings as someone types, and fits a question's form to its kind. */

import "../styles/ontology.css";

const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const words = (text: string) => plain(text).match(/[\p{L}\p{N}]+/gu) ?? [];

const box = document.querySelector<HTMLInputElement>("#find");
const entries = [...document.querySelectorAll<HTMLElement>(".entry")].map((element) => ({
  element,
  above: (element.dataset.above ?? "").split(" "),
  names: ` ${words(element.dataset.words ?? "").join(" ")}`,
  definition: ` ${words(element.querySelector("p")?.textContent ?? "").join(" ")}`,
}));

/** Shows the matches with their groups and their kinds. Definitions are searched if no name fits. */
function narrow(query: string) {
  const wanted = words(query);
  const fits = (text: string) => wanted.every((word) => text.includes(` ${word}`));
  let found = entries.filter(({ names }) => fits(names));
  if (!found.length) found = entries.filter(({ names, definition }) => fits(names + definition));
  const matched = new Set(found.map(({ element }) => element.id));
  const groups = new Set(found.flatMap(({ above }) => above));
  for (const { element, above } of entries) {
    element.hidden = !(
      groups.has(element.id) || [element.id, ...above].some((id) => matched.has(id))
    );
  }
  document.querySelector("#nothing-found")?.toggleAttribute("hidden", found.length > 0);
}

if (box) {
  box.addEventListener("input", () => narrow(box.value));
  box.parentElement?.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLAnchorElement)) return;
    box.value = "";
    narrow("");
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || (event.target as HTMLElement).matches("input, textarea")) return;
    event.preventDefault();
    box.select();
  });
}

/** Shows the fields of the chosen kind and condition, and always one empty row for an option. */
function fit(form: HTMLFormElement) {
  const chosen = (name: string) => (form.elements.namedItem(name) as HTMLSelectElement)?.value;
  for (const part of form.querySelectorAll<HTMLElement>("[data-kinds]")) {
    part.hidden = !part.dataset.kinds?.split(" ").includes(chosen("kind"));
  }
  for (const part of form.querySelectorAll<HTMLElement>("[data-depends-on]")) {
    part.hidden = part.dataset.dependsOn !== chosen("depends_on");
  }
  const last = form.querySelector(".option:last-child") as HTMLElement;
  if (!last.querySelector("input")?.value) return;
  const row = last.cloneNode(true) as HTMLElement;
  for (const input of row.querySelectorAll("input")) input.value = input.defaultValue = "";
  last.after(row);
}

const question = document.querySelector<HTMLFormElement>("form#question");
if (question) {
  question.addEventListener("input", () => fit(question));
  fit(question);
}
