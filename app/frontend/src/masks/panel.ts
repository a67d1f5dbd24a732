/** The list of findings to localise, the current one's side, and whether the draft is saved. */

import { describeTrouble } from "../reading/trouble";
import { complain } from "../reading/workbench";
import { byId, el, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Fields, Side } from "./outbox";
import { millilitres } from "./outlines";
import type { Target } from "./target";

const COLOURS = ["#ff8a4c", "#4cd0ff", "#b6e35c", "#f58fe0", "#ffd84c", "#a99bff"];
const GROUP = "Findings";

export const colourOf = (number: number) => COLOURS[number % COLOURS.length];

function summary(target: Target): string {
  const { fields, info, voxels, lacking } = target;
  if (target.submitted) return "✓ Submitted";
  if (info.outcome && !target.opened) return "Not looked at yet";
  if (fields.not_seen) return `✓ ${byId("not-seen").dataset.text}`;
  const given = [fields.side, info.needs_mask && millilitres(voxels.millilitres)]
    .filter(Boolean)
    .join(" · ");
  return lacking.length
    ? [given, `needs ${lacking.join(" and ")}`].filter(Boolean).join(" · ")
    : `✓ ${given}`;
}

export class Panel {
  private targets: Target[] = [];
  private current?: Target;
  private readonly sides = [...document.querySelectorAll<HTMLButtonElement>("#sides [data-side]")];
  private readonly comment = byId<HTMLTextAreaElement>("comment");

  constructor(private readonly select: (target: Target) => void) {
    for (const button of this.sides) {
      const side = button.dataset.side as Side;
      const run = () => this.current?.info.needs_side && this.set({ side, not_seen: false });
      button.onclick = run;
      keys.add({ key: `Shift+${side[0]}`, label: `Side: ${side}`, group: GROUP, run });
    }
    const doubt = () => this.set({ not_seen: !this.current?.fields.not_seen });
    byId("not-seen").onclick = doubt;
    this.comment.oninput = () => this.current?.set({ comment: this.comment.value });
    keys.add(
      { key: "Shift+n", label: byId("not-seen").dataset.text, group: GROUP, run: doubt },
      { key: "j", label: "Next finding", group: GROUP, run: () => this.step(1) },
      { key: "k", label: "Previous finding", group: GROUP, run: () => this.step(-1) },
    );
    addEventListener("beforeunload", (event) => {
      if (this.targets.some(({ outbox }) => !outbox.kept)) event.preventDefault();
    });
  }

  list(targets: Target[], colour: (number: number) => string) {
    this.targets = targets;
    const items = targets.map((target, number) => {
      const { finding, name } = target.info;
      const onclick = () => this.select(target);
      const item = el(
        "button",
        { type: "button", dataset: { finding }, onclick },
        el("strong", {}, name),
        el("output"),
      );
      item.style.borderLeftColor = colour(number);
      return item;
    });
    byId("targets").replaceChildren(...items);
  }

  show(target: Target) {
    this.current = target;
    this.comment.value = target.fields.comment ?? "";
    setText(byId("definition"), target.info.definition);
  }

  update() {
    const { current, targets } = this;
    targets.forEach((target, number) => {
      const item = byId("targets").children[number] as HTMLElement;
      item.ariaCurrent = `${target === current}`;
      setText(item.lastElementChild as HTMLElement, target.busy ? "Working…" : summary(target));
    });
    const { side, not_seen = false } = current?.fields ?? {};
    for (const button of this.sides) {
      button.hidden = !current?.info.needs_side;
      button.ariaPressed = `${!not_seen && button.dataset.side === side}`;
    }
    byId("not-seen").ariaPressed = `${not_seen}`;
    this.saySaved();
  }

  private saySaved() {
    const outboxes = this.targets.map(({ outbox }) => outbox).filter(({ waiting }) => waiting);
    const stuck = outboxes.find(({ trouble }) => trouble);
    const state = stuck ? "unsaved" : outboxes.length ? "saving" : "saved";
    const kept = stuck?.kept ? " Your work is kept in this browser." : " Keep this page open.";
    const parts = stuck
      ? ["⚠ Not saved. ", ...describeTrouble(stuck.trouble), kept]
      : [outboxes.length ? "Saving…" : "✓ Saved"];
    const [indicator, next] = [byId("saved"), el("span", {}, ...parts)];
    if (indicator.textContent !== next.textContent) indicator.replaceChildren(next);
    indicator.dataset.state = state;
    indicator.classList.toggle("bad", Boolean(stuck));
  }

  private set(fields: Fields) {
    complain();
    if (!this.current?.submitted) this.current?.set(fields);
    (document.activeElement as HTMLElement | null)?.blur();
  }

  private step(steps: number) {
    const { targets, current } = this;
    if (current)
      this.select(targets[(targets.indexOf(current) + steps + targets.length) % targets.length]);
  }
}
