/** A part of a page that is slow to work out arrives after the rest. */

async function fill(part: HTMLElement) {
  const response = await fetch(part.dataset.part ?? "").catch(() => null);
  if (response?.ok && !response.redirected) part.innerHTML = await response.text();
  else part.firstElementChild?.replaceChildren("This could not be worked out. Reload the page.");
  part.removeAttribute("data-part");
}

export function install() {
  document.querySelectorAll<HTMLElement>("[data-part]").forEach(fill);
}
