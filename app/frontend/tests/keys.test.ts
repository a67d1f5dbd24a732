import { expect, test } from "vitest";
import { keyText } from "../src/viewer/key-names";

test.each([
  ["b", "B", "B"],
  ["ArrowUp", "↑", "↑"],
  ["PageUp", "PageUp", "fn ↑"],
  ["Ctrl+Shift+z", "Ctrl+Shift+Z", "⇧⌘Z"],
  ["Ctrl+Enter", "Ctrl+Enter", "⌘↩"],
  ["Press Alt+t, or Ctrl+arrows.", "Press Alt+T, or Ctrl+arrows.", "Press ⌥T, or ⌘ arrows."],
  ["constructor", "constructor", "constructor"],
  ["a + b", "a + b", "a + b"],
])("%s is named as each keyboard names it", (text, onPc, onMac) => {
  expect([keyText(text, false), keyText(text, true)]).toEqual([onPc, onMac]);
});
