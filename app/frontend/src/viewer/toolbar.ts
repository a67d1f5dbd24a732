/** A row of buttons, none of which ever moves, changes its size or goes away. */

import { el, setText } from "./dom";
import { type Icon, icon } from "./icons";
import { keyText } from "./keys";

export interface Button {
  label: string;
  key?: string;
  icon?: Icon;
  /** Up to three letters, which take the place of the icon unless there are none. */
  text?: () => string;
  pressed?: () => boolean;
  available?: () => boolean;
  run: () => unknown;
}

export const tip = (label: string, key?: string) => (key ? `${label} (${keyText(key)})` : label);

export class Toolbar {
  readonly element = el("div", { className: "toolbar", role: "toolbar", ariaLabel: "Viewer" });
  private readonly groups = new Map<string, HTMLElement>();
  private readonly updates: (() => void)[] = [];

  constructor(groups: string[]) {
    for (const name of groups) this.groups.set(name, el("div"));
    this.element.append(...this.groups.values());
  }

  put(group: string, element: HTMLElement) {
    this.groups.get(group)?.append(element);
  }

  add(group: string, { label, key, text, pressed, available, run, ...looks }: Button) {
    const letters = el("span", {}, !looks.icon && !text && label);
    // The toolbar takes no part in the tab order: its buttons have keys.
    const button = el(
      "button",
      { type: "button", tabIndex: -1, ariaLabel: label, dataset: { tip: tip(label, key) } },
      letters,
      looks.icon && icon(looks.icon),
    );
    button.classList.toggle("square", Boolean(looks.icon || text));
    button.onclick = () => available?.() !== false && run();
    this.put(group, button);
    const state = (name: "ariaPressed" | "ariaDisabled", value: boolean) => {
      if (button[name] !== `${value}`) button[name] = `${value}`;
    };
    this.updates.push(() => {
      if (text) setText(letters, text());
      // Someone who speaks to the page says the letters that they see.
      const name = text?.() ? `${label}: ${text()}` : label;
      if (button.ariaLabel !== name) button.ariaLabel = name;
      if (pressed) state("ariaPressed", pressed());
      if (available) state("ariaDisabled", !available());
    });
  }

  update() {
    for (const update of this.updates) update();
  }
}
