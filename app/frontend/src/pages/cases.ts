/** The Cases page. "/" goes to the box that finds a case by its id. */

import "../styles/cases.css";

const search = document.querySelector<HTMLInputElement>('input[name="search"]');

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || !search || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});

// On a phone the options would fill the first screen.
const narrowing = document.querySelector<HTMLDetailsElement>("#narrowing");
if (narrowing) narrowing.open = !matchMedia("(width < 40rem)").matches;

// The address holds only what was filled in, so that it can be read, and used with the API.
document.querySelector<HTMLFormElement>("#options")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.currentTarget as HTMLFormElement;
  const query = new URLSearchParams();
  for (const { name, value, dataset } of form.querySelectorAll<HTMLInputElement>("[name]")) {
    if (value.trim()) query.append(name, (dataset.prefix ?? "") + value.trim());
  }
  location.assign(`${form.action}?${query}`);
});
