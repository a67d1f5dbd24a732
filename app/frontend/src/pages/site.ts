/** What every page has: its styles, confirmations, and progress bars that follow their jobs. */

import "../styles/site.css";
import { type Api, ApiError, api } from "../api";

async function follow(element: HTMLElement, url: string) {
  try {
    const job = await api<Api.JobProgress>("GET", url);
    if (job.state === "done" || job.state === "failed") return location.reload();
    const [stage, bar] = [element.querySelector("small"), element.querySelector("progress")];
    if (stage && job.stage) {
      stage.textContent = job.total ? `${job.stage}: ${job.done} of ${job.total}` : job.stage;
    }
    if (bar && job.total) Object.assign(bar, { max: job.total, value: job.done });
  } catch (error) {
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) return;
  }
  setTimeout(follow, 700, element, url);
}

for (const element of document.querySelectorAll<HTMLElement>("[data-job]")) {
  follow(element, element.dataset.job ?? "");
}

document.addEventListener("submit", (event) => {
  const question =
    event.submitter?.dataset.confirm ?? (event.target as HTMLElement).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const menu = document.querySelector<HTMLDetailsElement>("details.menu");
  if (menu && !menu.contains(event.target as Node)) menu.open = false;
});

for (const input of document.querySelectorAll<HTMLInputElement>("input[data-select]")) {
  input.addEventListener("focus", () => input.select());
}
