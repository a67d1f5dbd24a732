/** The windows that a reader can choose: the project's, their own, and the scanner's. */

import type { Api } from "../api";
import { el, setText } from "./dom";
import { icon } from "./icons";
import { keyText } from "./keys";
import type { Preferences } from "./preferences";
import type { Stage } from "./stage";
import { tip } from "./toolbar";
import { figure, scannerWindow, type Windowing } from "./windows";

export const MENU_KEY = "Alt+Shift+w";

export class WindowMenu {
  private readonly name = el("span");
  private readonly button = el(
    "button",
    {
      type: "button",
      tabIndex: -1,
      ariaLabel: "Windows",
      ariaExpanded: "false",
      dataset: { tip: tip("Windows", MENU_KEY) },
    },
    this.name,
    icon("menu"),
  );
  private readonly list = el("div", { className: "window-list", hidden: true, tabIndex: -1 });
  private readonly problem = el("small", { className: "bad", role: "alert" });
  readonly element = el("div", { className: "window-menu" }, this.button, this.list);

  /** `prefix` is what is held with a digit to choose a window. */
  constructor(
    private readonly stage: Stage,
    private readonly preferences: Preferences,
    private readonly prefix: string,
  ) {
    this.button.onclick = (event) => {
      event.stopPropagation();
      this.toggle();
    };
    this.list.onkeydown = (event) => this.onKey(event);
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(
        type,
        ({ target }) => this.element.contains(target as Node) || this.close(),
      );
    }
    stage.addEventListener("case", () => this.close());
  }

  private get named(): Api.NamedWindow[] {
    return [...this.stage.windows.offered, ...this.preferences.own.windows];
  }

  /** In the order of their digits. */
  private get all(): Api.NamedWindow[] {
    const scanner = scannerWindow(this.stage.active.series);
    return scanner ? [...this.named, { name: "Scanner's", ...scanner }] : this.named;
  }

  /** On a series that is not in HU, any of them brings back its first window. */
  choose(number: number) {
    const { windows, active } = this.stage;
    const window = this.all[number];
    if (window) windows.set(active.series, active.series.inHounsfield ? window : undefined);
    this.close();
    this.stage.refresh();
  }

  toggle() {
    if (!this.list.hidden || !this.stage.showing) return this.close();
    this.fill();
    this.list.hidden = false;
    this.button.ariaExpanded = "true";
    this.list.querySelector("button")?.focus();
  }

  update() {
    const now = this.stage.windows.of(this.stage.active.series);
    const isNow = ({ width, centre }: Windowing) => width === now?.width && centre === now.centre;
    setText(this.name, this.all.find(isNow)?.name ?? "Window");
    const label = `Windows: ${this.name.textContent}`;
    if (this.button.ariaLabel !== label) this.button.ariaLabel = label;
  }

  private close() {
    if (this.list.contains(document.activeElement)) (document.activeElement as HTMLElement).blur();
    this.list.hidden = true;
    this.button.ariaExpanded = "false";
  }

  private onKey(event: KeyboardEvent) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const typing = event.target instanceof HTMLInputElement;
    if (typing || !/^\d$/.test(event.key)) event.stopPropagation();
    if (event.key === "Escape") this.close();
    const way = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!way) return;
    event.preventDefault();
    const stops = [...this.list.querySelectorAll<HTMLElement>(".window-choice, input")];
    stops.at((stops.indexOf(event.target as HTMLElement) + way) % stops.length)?.focus();
  }

  private fill() {
    const { inHounsfield } = this.stage.active.series;
    const rows = this.all.flatMap((window, number) => {
      const digit = number < 9 && keyText(`${this.prefix}${number + 1}`);
      const choice = el(
        "button",
        { type: "button", className: "window-choice", onclick: () => this.choose(number) },
        el("span", {}, window.name),
        el("small", {}, `${figure(window.width)} / ${figure(window.centre)}`),
        el("kbd", {}, digit),
      );
      const onclick = () => this.change({ remove_window: window.name });
      const remove =
        this.preferences.own.windows.includes(window) &&
        el("button", { type: "button", ariaLabel: `Remove ${window.name}`, onclick }, "×");
      return inHounsfield || number >= this.named.length ? el("div", {}, choice, remove) : [];
    });
    const why = el("small", {}, "This series is not in HU, so other windows do not apply.");
    setText(this.problem, "");
    this.list.replaceChildren(...rows, inHounsfield ? this.form() : why, this.problem);
  }

  private form(): HTMLElement {
    const now = this.stage.windows.of(this.stage.active.series);
    const field = (
      ariaLabel: string,
      more: Partial<Pick<HTMLInputElement, "type" | "value" | "maxLength" | "step">>,
    ) =>
      el("input", { ariaLabel, placeholder: ariaLabel, title: ariaLabel, required: true, ...more });
    const number = (label: string, value = 0) =>
      field(label, { type: "number", step: "any", value: `${Math.round(value)}` });
    const name = field("Your name for it", { maxLength: 30 });
    const [width, centre] = [number("Width", now?.width), number("Level", now?.centre)];
    width.min = "1";
    const onsubmit = async (event: Event) => {
      event.preventDefault();
      const window = {
        name: name.value.trim(),
        width: width.valueAsNumber,
        centre: centre.valueAsNumber,
      };
      const saved = await this.change({ add_window: window });
      if (saved && !this.list.hidden)
        this.choose(this.named.findLastIndex((each) => each.name === window.name));
    };
    return el("form", { onsubmit }, name, width, centre, el("button", {}, "Add"));
  }

  private async change(change: Api.ViewingChange): Promise<boolean> {
    try {
      await this.preferences.changeWindows(change);
    } catch (error) {
      setText(this.problem, (error as Error).message);
      return false;
    }
    if (this.list.hidden) return true;
    this.fill();
    this.list.focus();
    this.stage.refresh();
    return true;
  }
}
