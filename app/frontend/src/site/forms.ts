/**
 * What every form does: it is sent once, it keeps what was typed until the server has taken it, and
 * a refusal appears beside the field at fault.
 *
 * Typed values wait in the tab's session storage whenever the page is left, and return with it.
 */

import { type Control, controlsOf, restore, type Typed, typedIn } from "./typed";

type Sent = { page: string; form: string; hadFile: boolean };

const user = document.body.dataset.user;
const PAGE = `typed ${user} ${location.pathname}${location.search}`;
const forms = () => [...document.querySelectorAll<HTMLFormElement>("main form")];
let sending: HTMLFormElement | null = null;

function take<T>(key: string): T | null {
  const text = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  return JSON.parse(text ?? "null");
}

/** By its address and fields, and among forms that share those, by its hidden values. */
function named() {
  const shapes = forms().map((form) => {
    const names = new Set(controlsOf(form).map(({ name }) => name));
    return [form, `${form.getAttribute("action")} ${[...names]}`] as const;
  });
  const counts = new Map<string, number>();
  for (const [, shape] of shapes) counts.set(shape, (counts.get(shape) ?? 0) + 1);
  const hidden = (form: HTMLFormElement) =>
    controlsOf(form)
      .filter(({ type, name }) => type === "hidden" && name !== "csrf_token")
      .map(({ value }) => value);
  return new Map(
    shapes.map(([form, shape]) => [counts.get(shape) === 1 ? shape : shape + hidden(form), form]),
  );
}

/** A form's field may be called `method`, which hides the form's own. */
const saves = (form: HTMLFormElement) => form.getAttribute("method") === "post";

function keep() {
  const kept: Record<string, Typed> = {};
  const sent: Sent = { page: PAGE, form: "", hadFile: false };
  for (const [name, form] of named()) {
    const typed = saves(form) || form === sending ? typedIn(form, form === sending) : {};
    if (Object.keys(typed).length) kept[name] = typed;
    if (form !== sending) continue;
    sent.form = name;
    sent.hadFile = controlsOf(form).some(({ type, value }) => type === "file" && value);
  }
  if (Object.keys(kept).length) sessionStorage.setItem(PAGE, JSON.stringify(kept));
  if (sending) sessionStorage.setItem("sent", JSON.stringify(sent));
}

function remark(text: string) {
  return Object.assign(document.createElement("small"), {
    className: "unsaved warn",
    textContent: text,
  });
}

function place(message: Element, form: HTMLFormElement, control?: Control) {
  const anchor = control && (control.closest("label") ?? control);
  const row = anchor?.closest(".row, .grid");
  if (row && row !== form && form.contains(row)) row.after(message);
  else if (anchor && row !== form) anchor.after(message);
  else form.append(message);
  for (let at = form.closest("details"); at; at = at.parentElement?.closest("details") ?? null) {
    at.open = true;
  }
}

function markUnsaved(form: HTMLFormElement) {
  const mark = remark("Not saved yet. ");
  const undo = Object.assign(document.createElement("button"), {
    type: "reset",
    className: "link",
    textContent: "Undo",
  });
  mark.append(undo);
  place(mark, form);
  form.addEventListener("reset", () => {
    for (const each of form.querySelectorAll(".unsaved")) setTimeout(() => each.remove());
  });
}

/** The field that the server named, or else the one that its message quotes, or the only one. */
function atFault(form: HTMLFormElement, message: string) {
  const shown = controlsOf(form).filter(({ type }) => type !== "hidden");
  const isQuoted = ({ value }: Control) =>
    message.toLowerCase().includes(`'${value.trim().toLowerCase()}'`);
  return (
    shown.find(({ name }) => name === document.body.dataset.refused) ??
    shown.find(isQuoted) ??
    (shown.length === 1 ? shown[0] : undefined)
  );
}

/** Moves the server's answer from the top of the page to the form that it is about. */
function answer(form: HTMLFormElement, sent: Sent, isRefused: boolean) {
  const message = [...document.querySelectorAll<HTMLElement>(".notice[data-answer]")].pop();
  if (!message || form.matches(".inline")) return;
  if (!isRefused && form.getBoundingClientRect().bottom < innerHeight) return;
  const control = isRefused ? atFault(form, message.textContent ?? "") : undefined;
  if (isRefused && sent.hadFile) message.append(" Choose the file again.");
  message.id = "answer";
  place(message, form, control);
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", message.id);
  control?.addEventListener("input", () => control.removeAttribute("aria-invalid"));
  control?.focus({ preventScroll: true });
  message.scrollIntoView({ block: "center" });
}

function arrive() {
  const [journey] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const wasPosted = document.body.dataset.method === "POST";
  const isRefused = document.querySelector("[data-refused]") !== null;
  const sent = take<Sent>("sent");
  if (sent && !isRefused && (wasPosted || journey?.redirectCount)) {
    const { [sent.form]: _, ...rest } = take<Record<string, Typed>>(sent.page) ?? {};
    if (user) sessionStorage.setItem(sent.page, JSON.stringify(rest));
    else for (const key of Object.keys(sessionStorage)) if (key.startsWith("typed ")) take(key);
  }
  // A reload then fetches the page, and does not send the form again.
  if (wasPosted) history.replaceState(null, "");
  // A page of error has no forms, and must leave what was typed for when its own page returns.
  const kept = (forms().length && take<Record<string, Typed>>(PAGE)) || {};
  for (const [name, form] of named()) {
    const wasSent = sent?.page === PAGE && sent.form === name;
    const changed = restore(form, saves(form) || (wasSent && isRefused) ? (kept[name] ?? {}) : {});
    for (const [control, theirs] of changed) {
      if (theirs === null) continue;
      place(remark(`Someone has saved “${theirs}” here since. Saving replaces it.`), form, control);
    }
    if (wasSent) answer(form, sent, isRefused);
    else if (changed.size && user) markUnsaved(form);
  }
}

function release() {
  sending = null;
}

export function install() {
  // The second click of a double click may land on the page that answered the first.
  document.addEventListener("click", (event) => {
    const button = (event.target as Element).closest("button");
    if (event.detail > 1 && button?.type === "submit" && button.form) event.preventDefault();
  });
  document.addEventListener("submit", (event) => {
    const form = event.target as HTMLFormElement;
    const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
    if (event.defaultPrevented) return;
    if ((sending === form && saves(form)) || (question && !confirm(question))) {
      event.preventDefault();
    } else sending = form;
  });
  // Escape stops a request, after which the form may be sent again.
  document.addEventListener("keydown", ({ key }) => key === "Escape" && release());
  document.addEventListener("input", release);
  addEventListener("pageshow", ({ persisted }) => persisted && release());
  addEventListener("pagehide", keep);
  document.addEventListener("DOMContentLoaded", arrive); // After the page's own script.
}
