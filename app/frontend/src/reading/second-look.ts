/** What a reader is asked before a read goes, each at most once for a case. */

import type { Speaking } from "../threads/speaking";
import { ask } from "./notices";

const MOST = 0.5;
const URGENT = /(?<!\b(not|non)[ -]?)\burgent/i;
const asked = new Set<string>();

/** Resolves with whether to submit. */
export async function secondLook(
  task: { assignment: number; read?: unknown },
  { comment, share_viewed: share }: { comment: string; share_viewed: number },
  speaking: Speaking,
): Promise<boolean> {
  const isFirst = (about: string) => {
    const name = `${task.assignment} ${about}`;
    return !asked.has(name) && Boolean(asked.add(name));
  };
  if (URGENT.test(comment) && !speaking.hasReported(task) && isFirst("comment")) {
    const why = "Nobody is alerted by a comment. An urgent finding goes to the managers at once.";
    if (!(await ask("Is this urgent?", [why], "Report it as urgent", "It can wait"))) {
      speaking.open("urgent", comment);
      return false;
    }
  }
  if (share >= MOST || task.read || !isFirst("slices")) return true;
  const why = `You have seen ${Math.floor(100 * share)}% of the main series' slices. If you submit now, your managers will see that.`;
  return (await ask("Most slices are unseen", [why], "Go back", "Submit anyway")) === 1;
}
