/** Finding out that work is no longer its reader's, and telling them once. */

import { type Api, api } from "../api";
import { inStorage } from "./drafts";
import { tell } from "./notices";
import { patience, statusOf } from "./trouble";

const TOLD = "radquorum told of lost work";

/** `lost` says why it is no longer its holder's. Empty if the server cannot be asked. */
export async function leaseOf(assignment: number): Promise<Partial<Api.Lease>> {
  try {
    return await api("GET", `/api/v1/assignments/${assignment}/lease`, undefined, patience());
  } catch (error) {
    if (statusOf(error) === 404) return { lost: "This case has been withdrawn from the project." };
    return statusOf(error) === 403 ? { lost: (error as Error).message } : {};
  }
}

/** Whether this is the first time that this browser tells of the assignment's loss. */
export function isNews(assignment: number): boolean {
  const told: number[] = inStorage((storage) => JSON.parse(storage.getItem(TOLD) ?? "[]")) ?? [];
  inStorage((storage) => storage.setItem(TOLD, JSON.stringify([...told.slice(-50), assignment])));
  return !told.includes(assignment);
}

/** Of drafts that were left half done, and whose cases have gone since. */
export async function tellOfLostWork(url: string) {
  const found = await api<Api.LostWork[]>("GET", url, undefined, patience()).catch(() => []);
  const news = found.filter((each) => isNews(each.assignment));
  const lines = news.map((each) => `${each.case}: ${each.lost}`);
  if (lines.length) await tell("Work that you had begun cannot be finished", ...lines);
}
