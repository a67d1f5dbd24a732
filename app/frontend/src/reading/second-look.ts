/** A reader who has seen few of the slices is asked before the read goes, once for a case. */

import { ask } from "./notices";

const MOST = 0.5;
const asked = new Set<number>();

/** Resolves with whether to submit. */
export async function secondLook(
  task: { assignment: number; read?: unknown },
  share: number,
): Promise<boolean> {
  if (share >= MOST || task.read || asked.has(task.assignment)) return true;
  asked.add(task.assignment);
  const why = `You have seen ${Math.floor(100 * share)}% of the main series' slices. If you submit now, your managers will see that.`;
  return (await ask("Most slices are unseen", [why], "Go back", "Submit anyway")) === 1;
}
