/** What to tell a reader when a call to the server fails. */

import { ApiError } from "../api";
import { el } from "../viewer/dom";

/** A call that hangs is given up, so that it can be made again. */
export const patience = () => ({ signal: AbortSignal.timeout(20_000) });

export const statusOf = (error: unknown) => (error instanceof ApiError ? error.status : 0);

/** Whether the same call may well work later. */
export const passing = (error: unknown) =>
  [0, 401, 408, 429].includes(statusOf(error)) || statusOf(error) >= 500;

/** What to do after a submit has failed. A 412 has put newer work on screen. */
export const remedyFor = (error: unknown) =>
  passing(error) || statusOf(error) === 412 ? " Then submit again." : " Reload the page to go on.";

export function describeTrouble(error: unknown): (Node | string)[] {
  const status = statusOf(error);
  if (status === 0) return ["The server cannot be reached."];
  if (status !== 401) return [(error as ApiError).message || `The server answered ${status}.`];
  // In another tab, so that this page and its images stay as they are.
  const link = el("a", { href: "/sign-in", target: "_blank" }, "Sign in again");
  return ["Your session has ended. ", link, ", then come back to this tab."];
}
