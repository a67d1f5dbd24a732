/** Reporting an urgent finding and asking a question, from any page that works through cases. */

import { type Api, api } from "../api";
import { ask } from "../reading/notices";
import { describeTrouble, patience } from "../reading/trouble";
import { byId, el } from "../viewer/dom";
import { keys, keyText } from "../viewer/keys";
import type { Viewer } from "../viewer/viewer";
import { drawPin, type Pin } from "./pin";

const WORDS = {
  urgent: {
    button: "Urgent",
    key: "Alt+u",
    title: "Report an urgent finding",
    label: "What did you see?",
    hint: "It goes to the managers at once. Still give your answer on the case as usual.",
    sent: "Your urgent finding has gone to the managers.",
  },
  question: {
    button: "Ask",
    key: "Alt+q",
    title: "Ask about this case",
    label: "Your question",
    hint: "Give your best answer meanwhile. The reply shows once you have submitted or skipped.",
    sent: "Your question is sent. You will get a notice when it has a reply.",
  },
};

const URGENT = /(?<!\b(not|non)[ -]?)\burgent/i;

type Topic = keyof typeof WORDS;
type Assigned = Pick<Api.Work, "assignment">;

export class Speaking {
  private readonly news = el("p", { className: "notice good", role: "status", hidden: true });
  /** What was typed and not sent, by assignment and topic. */
  private readonly unsent = new Map<string, string>();
  /** The assignments whose reader has reported an urgent finding, or said that there is none. */
  private readonly settled = new Set<number>();
  private findings?: Promise<Api.ShownTree>;

  constructor(
    private readonly viewer: Viewer,
    private readonly current: () => Assigned | undefined,
  ) {
    const mayAsk = document.querySelector("[data-may-ask]");
    for (const topic of (mayAsk ? ["question", "urgent"] : ["urgent"]) as Topic[]) {
      const { button, key, title } = WORDS[topic];
      const run = () => void this.open(topic);
      const look = {
        type: "button",
        className: "link",
        title: `${title} (${keyText(key)})`,
      } as const;
      byId("other-actions").append(el("button", { ...look, onclick: run }, button));
      keys.add({ key, label: title, group: "Speak up", run });
    }
    byId("problem").before(this.news);
    viewer.addEventListener("case", () => {
      this.news.hidden = true;
    });
  }

  /** Resolves with whether the case may be left. A comment that says "urgent" is offered first. */
  async mayLeave(...comments: string[]): Promise<boolean> {
    const task = this.current();
    const comment = comments.find((each) => URGENT.test(each));
    if (!task || !comment || this.settled.has(task.assignment)) return true;
    const why = "Nobody is alerted by a comment. An urgent finding goes to the managers at once.";
    const canWait = await ask("Is this urgent?", [why], "Report it as urgent", "It can wait");
    if (canWait) this.settled.add(task.assignment);
    else this.open("urgent", comment, task);
    return canWait === 1 && this.current() === task;
  }

  /** The form stays with its own case, even if the page moves on while it is open. */
  private open(topic: Topic, text = "", task = this.current()) {
    const { viewer } = this;
    if (!task) return;
    const [words, slot] = [WORDS[topic], `${task.assignment} ${topic}`];
    const isOnScreen = () => this.current()?.assignment === task.assignment && viewer.showing;
    const { series, point } = isOnScreen() ? viewer.here : { series: undefined, point: [] };
    let pin: Pin | undefined = series && { series: series.id, point };

    const comment = el("textarea", { rows: 4, maxLength: 2000, required: true });
    comment.value = this.unsent.get(slot) || text;
    comment.oninput = () => this.unsent.set(slot, comment.value);
    const finding = topic === "question" ? this.findingChoice() : undefined;
    const problem = el("p", { className: "notice bad", role: "alert", hidden: true });
    const move = el("button", { type: "button", className: "link" }, "Move the pin");
    const send = el("button", { type: "submit" }, "Send ", el("kbd", {}, keyText("Ctrl+Enter")));
    const cancel = el("button", { type: "button", className: "secondary" }, "Cancel");
    const form = el(
      "form",
      {},
      el("h2", {}, words.title),
      el("label", {}, words.label, comment),
      pin && el("p", {}, "It is pinned to the place marked on the image. ", move),
      finding && el("label", {}, "About the definition of", finding),
      el("p", {}, el("small", { className: "muted" }, `${words.hint} Names are struck out.`)),
      problem,
      el("div", { className: "row" }, send, cancel),
    );
    const dialog = el("dialog", { className: "speaking", ariaLabel: words.title });
    dialog.append(el("article", {}, form));
    let isPlacing = false;

    const show = () => {
      if (isOnScreen()) drawPin(viewer, pin);
      // Closing gives the focus back, and the next Enter would press the button that opened it.
      (document.activeElement as HTMLElement | null)?.blur();
      dialog.showModal();
      comment.focus();
    };
    dialog.onclose = () => {
      if (isPlacing || dialog.open) return;
      dialog.remove();
      drawPin(viewer);
    };
    cancel.onclick = () => dialog.close();
    move.onclick = async () => {
      if (!isOnScreen()) return;
      isPlacing = true;
      dialog.close();
      const placed = await viewer.place("point", "The pin");
      if (placed) pin = { series: placed.series, point: placed.points[0] };
      // Later than the click or key that placed it, which must not land on the form.
      setTimeout(() => {
        show();
        isPlacing = false;
      });
    };
    // The end of the click that places the pin takes the keyboard from the form.
    form.addEventListener("focusout", () =>
      setTimeout(() => dialog.open && document.activeElement === document.body && comment.focus()),
    );
    form.onkeydown = (event) => {
      // Its field keeps the focus for a moment after it closes, and the key is then the page's.
      if (!dialog.open || event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      form.requestSubmit();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      const body = { topic, comment: comment.value, finding: finding?.value || null, pin };
      try {
        await api("POST", `/api/v1/assignments/${task.assignment}/threads`, body, patience());
      } catch (error) {
        problem.replaceChildren("Not sent. ", ...describeTrouble(error));
        problem.hidden = false;
        return;
      }
      this.unsent.delete(slot);
      if (topic === "urgent") this.settled.add(task.assignment);
      Object.assign(this.news, { hidden: false, textContent: words.sent });
      dialog.close();
    };
    document.body.append(dialog);
    show();
  }

  private findingChoice(): HTMLSelectElement {
    const select = el("select", {}, el("option", { value: "" }, "No one finding"));
    const url = document.querySelector<HTMLElement>("[data-ontology-url]")?.dataset.ontologyUrl;
    this.findings ??= api<Api.ShownTree>("GET", url ?? "");
    this.findings.then(
      ({ findings }) => {
        const sorted = findings.toSorted((a, b) => a.name.localeCompare(b.name));
        select.append(...sorted.map(({ id, name }) => el("option", { value: id }, name)));
      },
      () => {
        this.findings = undefined;
      },
    );
    return select;
  }
}
