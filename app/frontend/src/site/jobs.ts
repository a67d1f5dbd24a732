/** Progress bars that follow their jobs, and notices that appear if a job fails. */

import { type Api, ApiError, api } from "../api";

/** Calls `show` with the job's state, until the job has ended. */
async function follow(url: string, wait: number, show: (job: Api.JobProgress) => void) {
  try {
    const job = await api<Api.JobProgress>("GET", url);
    show(job);
    if (job.state === "done" || job.state === "failed") return;
  } catch (error) {
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) return;
  }
  setTimeout(follow, wait, url, wait, show);
}

function showProgress(element: HTMLElement, job: Api.JobProgress) {
  if (job.state === "done" || job.state === "failed") return location.reload();
  const [stage, bar] = [element.querySelector("small"), element.querySelector("progress")];
  if (stage && job.stage) {
    const [done, total] = [job.done, job.total].map((each) => each?.toLocaleString("en"));
    stage.textContent = job.total ? `${job.stage}: ${done} of ${total}` : job.stage;
  }
  if (bar && job.total) Object.assign(bar, { max: job.total, value: job.done });
}

function showFailure(element: HTMLElement, job: Api.JobProgress) {
  if (job.state !== "failed") return;
  element.querySelector("[data-error]")?.append(job.error ?? "");
  element.hidden = false;
}

export function install() {
  for (const element of document.querySelectorAll<HTMLElement>("[data-job]")) {
    follow(element.dataset.job ?? "", 700, (job) => showProgress(element, job));
  }
  for (const element of document.querySelectorAll<HTMLElement>("[data-watch]")) {
    follow(element.dataset.watch ?? "", 2000, (job) => showFailure(element, job));
  }
}
