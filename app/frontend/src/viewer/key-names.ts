/** Keys as the reader's own keyboard names them. */

const ARROWS: Record<string, string> = { Up: "↑", Down: "↓", Left: "←", Right: "→" };
const MAC: Record<string, string> = {
  "Ctrl+": "⌘",
  "Alt+": "⌥",
  "Shift+": "⇧",
  PageUp: "fn ↑",
  PageDown: "fn ↓",
  Home: "fn ←",
  End: "fn →",
  Delete: "fn ⌫",
  Backspace: "⌫",
  Enter: "↩",
};
const COMBINATION = /((?:(?:Ctrl|Alt|Shift)\+)+)(\w+)/g;

const onMac = () => /^(Mac|iP)/.test(navigator.platform);

/** Takes a key, or any text with shortcuts in it: "Press Alt+t" is "Press ⌥T" on a Mac. */
export function keyText(text: string, mac = onMac()): string {
  const named = (key: string) =>
    (mac && Object.hasOwn(MAC, key) && MAC[key]) ||
    key.replace(/^Arrow(\w+)$/, (_, way) => ARROWS[way]).replace(/^[a-z]$/, (a) => a.toUpperCase());
  return named(text).replace(COMBINATION, (_, held: string, key: string) => {
    // Apple lists the modifiers in this order.
    const modifiers = ["Alt+", "Shift+", "Ctrl+"].filter((each) => held.includes(each));
    const gap = /^[a-z]{2}/.test(named(key)) ? " " : "";
    return (mac ? modifiers.map(named).join("") + gap : held) + named(key);
  });
}

/** Templates name a PC's keys. This gives a Mac its own, wherever a page hints at one. */
export function showOwnKeys() {
  if (!onMac()) return;
  for (const key of document.querySelectorAll("kbd")) key.textContent = keyText(key.textContent);
  for (const name of ["title", "placeholder"]) {
    for (const element of document.querySelectorAll(`[${name}*="+"]`)) {
      element.setAttribute(name, keyText(element.getAttribute(name) ?? ""));
    }
  }
}
