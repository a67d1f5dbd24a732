/** The import page: choose or drop folders, zips, NIfTI files and a case table, and upload them. */

import "../styles/cases.css";
import { bytesOf, type Chosen, dropped, picked, upload } from "../cases/upload";

const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

const form = byId<HTMLFormElement>("upload");
const table = byId<HTMLInputElement>("table");
const start = byId<HTMLButtonElement>("start");
const bar = byId<HTMLProgressElement>("sent");
const controls = byId<HTMLFieldSetElement>("controls");
const zone = byId("drop");
const largest = Number(form.dataset.maxBytes);

let files: Chosen[] = [];

const size = (bytes: number) =>
  bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;

function say(text: string, bad = false) {
  Object.assign(byId("status"), { textContent: text, className: bad ? "bad" : "muted" });
}

function show() {
  const count = `${files.length.toLocaleString("en")} file${files.length === 1 ? "" : "s"}`;
  say(files.length ? `${count}, ${size(bytesOf(files))}` : "No images chosen.");
  start.disabled = !files.length && !table.files?.length;
  byId("clear").hidden = start.disabled;
}

function add(more: Chosen[]) {
  const fit = more.filter(({ file }) => file.size <= largest);
  files = files.concat(fit);
  show();
  const tooLarge = more.find(({ file }) => file.size > largest);
  if (tooLarge) {
    say(`${tooLarge.path} is over ${size(largest)} and is left out. Choose it unpacked.`, true);
  }
}

for (const id of ["folder", "files"]) {
  const input = byId<HTMLInputElement>(id);
  byId(`choose-${id}`).addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    add(picked(input));
    input.value = "";
  });
}
table.addEventListener("change", show);
form.addEventListener("reset", () => {
  files = [];
  setTimeout(show);
});

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  zone.classList.remove("over");
  if (event.target === table) return;
  event.preventDefault();
  if (controls.disabled || !event.dataTransfer) return;
  const found = await dropped(event.dataTransfer);
  const sheet = found.find(({ path }) => /^[^/]+\.(csv|tsv|xlsx)$/i.test(path));
  if (sheet) {
    const holder = new DataTransfer();
    holder.items.add(sheet.file);
    table.files = holder.files;
  }
  add(found.filter((each) => each !== sheet));
});

window.addEventListener("beforeunload", (event) => {
  if (controls.disabled) event.preventDefault();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const total = bytesOf(files);
  const onSent = (bytes: number) => {
    Object.assign(bar, { hidden: false, max: total || 1, value: bytes });
    say(`Sent ${size(bytes)} of ${size(total)}. Keep this page open.`);
  };
  controls.disabled = true;
  onSent(0);
  try {
    const page = await upload(form.dataset.uploads ?? "", files, table.files?.[0], onSent);
    controls.disabled = false;
    location.assign(page);
  } catch (error) {
    controls.disabled = false;
    bar.hidden = true;
    say((error as Error).message, true);
  }
});

show();
