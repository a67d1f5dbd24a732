/** A table never widens its page: it scrolls by itself, and on a phone each row becomes a list. */

/** A table with no more columns than this fits a phone as it is. */
const NARROW = 3;

function label(table: HTMLTableElement) {
  const headings = [...(table.tHead?.rows[0]?.cells ?? [])];
  if (table.tHead?.rows.length !== 1 || headings.length <= NARROW) return;
  if (table.tHead.querySelector("a")) return; // Its headings sort it, so they must stay.
  table.classList.add("stacks");
  for (const cell of table.querySelectorAll<HTMLTableCellElement>("tbody > tr > *")) {
    cell.dataset.label = headings[cell.cellIndex]?.textContent?.trim() ?? "";
    if (!cell.innerHTML.trim()) cell.replaceChildren(); // An empty one is left out of the list.
  }
}

/** A frame that scrolls can be reached, and scrolled, by keyboard. */
const frames = new ResizeObserver((resized) => {
  for (const { target } of resized) {
    if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", "0");
    else target.removeAttribute("tabindex");
  }
});

export function install() {
  for (const table of document.querySelectorAll<HTMLTableElement>("main.page table")) {
    let frame = table.closest(".overflow-auto");
    if (!frame) {
      frame = Object.assign(document.createElement("div"), { className: "overflow-auto" });
      table.replaceWith(frame);
      frame.append(table);
    }
    label(table);
    frames.observe(frame);
  }
}
