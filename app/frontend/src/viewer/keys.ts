/** The page's shortcuts, and the help that `?` makes from them. */

import { el } from "./dom";
import { keyText } from "./key-names";

export { keyText };

export interface Shortcut {
  /** Modifiers in the order Ctrl, Alt, Shift, then the key: "Ctrl+Shift+z", "b", "Space". */
  key: string;
  /** A shortcut with no label is left out of the help. */
  label?: string;
  group?: string;
  /** Returning false leaves the key to the browser. With no `run`, the entry is only help. */
  run?: (event: KeyboardEvent) => unknown;
  /** It has the key only while this holds, and then before any shortcut that has it always. */
  when?: () => boolean;
}

const EDITING =
  /^Ctrl\+(Shift\+)?([acvxyz]|Arrow\w+|Home|End|Backspace|Delete)$|^Alt\+(Shift\+)?(Arrow|Backspace)/;

/** Each arrow key's way on screen, rightwards and downwards. */
export const ARROWS = { Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] };

function nameOf(event: KeyboardEvent): string {
  let key = event.key === " " ? "Space" : event.key;
  // On a Mac, Option turns a letter into a symbol: the key's place says which was meant.
  if (event.altKey && !event.ctrlKey && !/^[a-z0-9]$/i.test(key)) {
    key = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1] ?? key;
  }
  const symbol = key.length === 1 && !/[a-z]/i.test(key);
  return [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    event.shiftKey && !symbol && "Shift",
    key.length === 1 ? key.toLowerCase() : key,
  ]
    .filter(Boolean)
    .join("+");
}

export const isTyping = (target: EventTarget | null) =>
  target instanceof Element &&
  target.matches("textarea, select, input:not([type=checkbox], [type=button], [type=submit])") &&
  // A dialog's field keeps the focus for a moment after it closes.
  !target.closest("dialog:not([open])");

/** Whether the focused control has its own use for this key. */
function belongsToControl(name: string, target: EventTarget | null): boolean {
  if (isTyping(target)) return EDITING.test(name) || !/^(Ctrl\+|Alt\+|Page)/.test(name);
  if (!(target instanceof Element)) return false;
  if (/^Arrow(Up|Down)$/.test(name)) return target.closest("[data-scrolls]") !== null;
  return target.matches("button, a, summary, input") && (name === "Enter" || name === "Space");
}

class Keys {
  private shortcuts: Shortcut[] = [];

  constructor() {
    document.addEventListener("keydown", (event) => this.handle(event));
    this.add({ key: "?", label: "Show this help", group: "Page", run: () => this.showHelp() });
  }

  /** A later shortcut replaces an earlier one on the same key. Gives a function that removes it. */
  add(...shortcuts: Shortcut[]): () => void {
    this.shortcuts.push(...shortcuts);
    return () => {
      this.shortcuts = this.shortcuts.filter((shortcut) => !shortcuts.includes(shortcut));
    };
  }

  showHelp() {
    const groups = new Map<string, HTMLElement>();
    for (const shortcut of this.shortcuts) {
      const { key, label, group = "Page" } = shortcut;
      if (!label || (shortcut.run && !shortcut.when && this.usual(key) !== shortcut)) continue;
      if (!groups.has(group)) groups.set(group, el("dl"));
      groups
        .get(group)
        ?.append(el("dt", {}, el("kbd", {}, keyText(key))), el("dd", {}, keyText(label)));
    }
    const sections = [...groups].map(([name, list]) => el("section", {}, el("h3", {}, name), list));
    const close = el("button", { className: "secondary", onclick: () => dialog.close() }, "Close");
    const dialog = el(
      "dialog",
      { className: "key-help", ariaLabel: "Keys", onclose: () => dialog.remove() },
      el("article", {}, el("header", {}, el("h2", {}, "Keys"), close), el("div", {}, ...sections)),
    );
    document.body.append(dialog);
    dialog.showModal();
  }

  private usual(key: string) {
    return this.shortcuts.findLast((each) => each.key === key && each.run && !each.when);
  }

  private find(key: string) {
    return this.shortcuts.findLast((each) => each.key === key && each.when?.()) ?? this.usual(key);
  }

  private handle(event: KeyboardEvent) {
    if (event.defaultPrevented || event.isComposing || !event.key) return;
    if (document.querySelector("dialog[open]")) return;
    const name = nameOf(event);
    if (name === "Escape" && isTyping(event.target)) return (event.target as HTMLElement).blur();
    const shortcut = belongsToControl(name, event.target) ? undefined : this.find(name);
    if (shortcut && shortcut.run?.(event) !== false) event.preventDefault();
    else if (name === "Escape") (document.activeElement as HTMLElement | null)?.blur();
  }
}

export const keys = new Keys();
