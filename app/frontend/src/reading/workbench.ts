/** The buttons and the line for problems that core/templates/workbench.html gives every page. */

import { byId } from "../viewer/dom";
import { keys, type Shortcut } from "../viewer/keys";

/** Gives a button its key. A double click, or a key that is held down, acts once. */
export function bindAction(id: string, shortcut: Omit<Shortcut, "run">, run: () => unknown) {
  const button = byId(id);
  button.onclick = ({ detail }) => {
    button.blur();
    if (detail < 2) run();
  };
  keys.add({ ...shortcut, run: ({ repeat }) => repeat || run() });
}

/** With nothing to say, it takes the last problem away. */
export function complain(...parts: (Node | string)[]) {
  byId("problem").replaceChildren(...parts);
  byId("problem").hidden = !parts.some(Boolean);
}
