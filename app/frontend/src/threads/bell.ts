/** Keeps the top bar's notices current, since a reader or manager may stay on one page for hours. */

import "../styles/threads.css";
import { type Api, api } from "../api";
import { setText } from "../viewer/dom";

const EVERY_MS = 30_000;

async function refresh(bell: HTMLElement) {
  if (document.hidden) return;
  const rung = await api<Api.Bell>("GET", bell.dataset.url ?? "").catch(() => null);
  if (!rung) return;
  const [urgentLink, noticesLink] = bell.querySelectorAll("a");
  const { length } = rung.urgent;
  Object.assign(urgentLink, { hidden: !length, href: rung.urgent[0] ?? "" });
  setText(urgentLink, `⚠ ${length} urgent ${length === 1 ? "finding" : "findings"}`);
  setText(noticesLink.querySelector("b") as HTMLElement, `${rung.unseen || ""}`);
}

export function install() {
  const bell = document.getElementById("bell");
  if (!bell) return;
  setInterval(refresh, EVERY_MS, bell);
  document.addEventListener("visibilitychange", () => refresh(bell));
}
