/** The server queries a side that its mask contradicts, and takes it once that is confirmed. */

import { ask } from "../reading/notices";
import { statusOf } from "../reading/trouble";

const SIDE_QUERIED = 428;

/** Thrown when the reader goes back to look again. There is nothing more to tell them. */
export class LookingAgain extends Error {}

export async function confirmingSide<T>(
  name: string,
  send: (confirmed: boolean) => Promise<T>,
  onQuery = () => {},
): Promise<T> {
  try {
    return await send(false);
  } catch (error) {
    if (statusOf(error) !== SIDE_QUERIED) throw error;
    onQuery();
    const parts = [`${name}. ${(error as Error).message}`];
    const title = "The side and the mask disagree";
    if (await ask(title, parts, "Go back", "Both are right")) return send(true);
    throw new LookingAgain();
  }
}
