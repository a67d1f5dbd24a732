/** The list of findings to answer about, and whether their drafts are saved. */

import { describeTrouble } from "../reading/trouble";
import { complain } from "../reading/workbench";
import { byId, el, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Target } from "./target";

export { colourOf } from "../questions/drawings";

const GROUP = "Findings";

function summary({ submitted, fields, form, lacking }: Target): string {
  if (submitted) return "✓ Submitted";
  if (fields.not_seen) return "✓ Not seen";
  const { text } = form.group;
  if (!lacking.length) return `✓ ${text}`;
  const needs = lacking.length > 2 ? `${lacking.length} answers` : lacking.join(" and ");
  return [text, `needs ${needs}`].filter(Boolean).join(" · ");
}

export class Panel {
  private targets: Target[] = [];
  private current?: Target;
  private readonly comment = byId<HTMLTextAreaElement>("comment");

  constructor(private readonly select: (target: Target) => void) {
    const doubt = () => {
      complain();
      if (!this.current?.submitted) this.current?.set({ not_seen: !this.current.fields.not_seen });
      byId("not-seen").blur();
    };
    byId("not-seen").onclick = doubt;
    this.comment.oninput = () => this.current?.set({ comment: this.comment.value });
    keys.add(
      { key: "Shift+n", label: "Not seen", group: GROUP, run: doubt },
      { key: "j", label: "Next finding", group: GROUP, run: () => this.step(1) },
      { key: "k", label: "Previous finding", group: GROUP, run: () => this.step(-1) },
    );
  }

  list(targets: Target[]) {
    Object.assign(this, { targets, current: undefined });
    const items = targets.map((target) => {
      const { finding, name } = target.info;
      const onclick = () => this.select(target);
      const item = el(
        "button",
        { type: "button", dataset: { finding }, onclick },
        el("strong", {}, name),
        el("output"),
      );
      item.style.borderLeftColor = target.form.colour;
      return item;
    });
    byId("targets").replaceChildren(...items);
  }

  show(target: Target) {
    this.current = target;
    setText(byId("definition"), target.info.definition);
    byId("proposed").hidden = !target.info.is_proposed;
  }

  update() {
    const { current, targets } = this;
    targets.forEach((target, number) => {
      const item = byId("targets").children[number] as HTMLElement;
      item.ariaCurrent = `${target === current}`;
      setText(item.lastElementChild as HTMLElement, summary(target));
    });
    const { not_seen = false, comment = "" } = current?.fields ?? {};
    if (this.comment.value !== comment) this.comment.value = comment;
    byId("not-seen").ariaPressed = `${not_seen}`;
    this.saySaved();
  }

  private saySaved() {
    const paintings = this.targets.flatMap(({ form }) => form.paintings.all);
    const outboxes = paintings.flatMap(({ outbox }) => (outbox?.waiting ? outbox : []));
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

  private step(steps: number) {
    const { targets, current } = this;
    if (current)
      this.select(targets[(targets.indexOf(current) + steps + targets.length) % targets.length]);
  }
}
