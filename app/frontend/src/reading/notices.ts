/** What a reader must not miss: a question about their work, or news of it. */

import { el } from "../viewer/dom";

/** Resolves with the index of the choice. The first is the safe one, which Escape also gives. */
export function ask(
  title: string,
  parts: (Node | string)[],
  ...choices: string[]
): Promise<number> {
  const buttons = choices.map((label, at) =>
    el("button", { value: `${at}`, className: at ? "secondary" : "" }, label),
  );
  const text = parts.map((part) => el("p", { className: "prose" }, part));
  const row = el("div", { className: "row" }, ...buttons);
  const form = el("form", { method: "dialog" }, el("h2", {}, title), ...text, row);
  const dialog = el("dialog", { ariaLabel: title }, el("article", {}, form));
  document.body.append(dialog);
  dialog.showModal();
  // Not on a button, or an Enter that was meant for a finding would answer it unread.
  Object.assign(form, { tabIndex: -1 }).focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(Number(dialog.returnValue));
    };
  });
}

export const tell = (title: string, ...parts: string[]) => ask(title, parts, "Go on");

/** Resolves with whether this window's work is to replace what was saved elsewhere. */
export async function keepMine(theirs: string, mine: string, what = "this case"): Promise<boolean> {
  const parts = [
    `You have worked on ${what} in another window or on another computer, and changed it here too.`,
    `Saved there: ${theirs}`,
    `Here: ${mine}`,
  ];
  return (
    (await ask("Which work do you want?", parts, "Take the saved work", "Keep this window's")) === 1
  );
}

/** Has the queue ask the server whether an assignment is still its holder's. */
export const doubtLease = (assignment: number) =>
  dispatchEvent(new CustomEvent("doubt-lease", { detail: assignment }));

export const tellUncounted = (name: string) =>
  tell(
    "Your answer does not count",
    `Your answer on ${name} is kept, but its place had gone before it arrived.`,
  );
