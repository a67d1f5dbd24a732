/** What every page has: its styles and menus, and the behaviour of its tables, forms and jobs. */

import "../styles/site.css";
import "../styles/home.css";
import "../styles/manual.css";
import * as forms from "../site/forms";
import * as jobs from "../site/jobs";
import * as parts from "../site/parts";
import * as tables from "../site/tables";
import * as bell from "../threads/bell";

tables.install();
forms.install();
jobs.install();
parts.install();
bell.install();

const openMenu = () => document.querySelector<HTMLDetailsElement>("details.menu[open]");

for (const kind of ["click", "focusin"]) {
  document.addEventListener(kind, ({ target }) => {
    const menu = openMenu();
    if (menu && !menu.contains(target as Node)) menu.open = false;
  });
}

document.addEventListener("keydown", ({ key }) => {
  const menu = openMenu();
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary")?.focus();
});

for (const input of document.querySelectorAll<HTMLInputElement>("input[data-select]")) {
  input.addEventListener("focus", () => input.select());
}
