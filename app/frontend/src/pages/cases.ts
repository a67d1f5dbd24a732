/** The lists of cases and of an import's notices. "/" goes to the search. */

import "../styles/cases.css";

const search = document.querySelector<HTMLInputElement>('input[name="search"]');

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
