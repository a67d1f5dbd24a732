/** What has been typed in a form and differs from what the server gave. */

export type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** For each changed control, its values as they were given and as they are now. */
export type Typed = Record<string, { given: string[]; now: string[] }>;

const NEVER_KEPT = ["hidden", "password", "file", "submit", "button", "reset"];

export const controlsOf = (form: HTMLFormElement) => [
  ...form.querySelectorAll<Control>(":is(input, select, textarea)[name]"),
];

const isBox = (control: Control): control is HTMLInputElement =>
  control.type === "checkbox" || control.type === "radio";

function now(control: Control) {
  if (control instanceof HTMLSelectElement) return [...control.selectedOptions].map((o) => o.value);
  return [isBox(control) ? String(control.checked) : control.value];
}

function given(control: Control) {
  if (!(control instanceof HTMLSelectElement)) {
    return [isBox(control) ? String(control.defaultChecked) : control.defaultValue];
  }
  const options = [...control.options];
  const chosen = options.filter((option) => option.defaultSelected);
  return (chosen.length || control.multiple ? chosen : options.slice(0, 1)).map((o) => o.value);
}

function set(control: Control, values: string[]) {
  if (control instanceof HTMLSelectElement) {
    for (const option of control.options) option.selected = values.includes(option.value);
  } else if (isBox(control)) control.checked = values[0] === "true";
  else control.value = values[0] ?? "";
}

const same = (one: string[], other: string[]) => JSON.stringify(one) === JSON.stringify(other);

/** The controls whose values can be kept, each under a key that outlasts a reload. */
function keyed(form: HTMLFormElement) {
  const found = new Map<string, Control>();
  for (const control of controlsOf(form).filter(({ type }) => !NEVER_KEPT.includes(type))) {
    let key = isBox(control) ? `${control.name}=${control.value}` : control.name;
    while (found.has(key)) key += "+";
    found.set(key, control);
  }
  return found;
}

/** A field with `autocomplete="off"` may name a patient, so it is kept only when its form is sent. */
export function typedIn(form: HTMLFormElement, isSent: boolean): Typed {
  const changed = [...keyed(form)].filter(
    ([, control]) =>
      !same(now(control), given(control)) && (isSent || control.autocomplete !== "off"),
  );
  return Object.fromEntries(changed.map(([key, c]) => [key, { given: given(c), now: now(c) }]));
}

/** Gives the controls that it changed, each with what someone else has saved in it meanwhile. */
export function restore(form: HTMLFormElement, typed: Typed) {
  const changed = new Map<Control, string | null>();
  for (const [key, kept] of Object.entries(typed)) {
    // A page's script may answer each input with further fields, so they are looked up afresh.
    const control = keyed(form).get(key);
    if (!control || same(kept.now, given(control))) continue;
    set(control, kept.now);
    control.dispatchEvent(new Event("input", { bubbles: true }));
    changed.set(control, same(kept.given, given(control)) ? null : given(control).join(", "));
  }
  return changed;
}
