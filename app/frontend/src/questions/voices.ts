/** Other people's answers about a finding: on the images, and in words beside them. */

import "../styles/questions.css";
import { el } from "../viewer/dom";
import type { Series, Viewer } from "../viewer/viewer";
import { Layer, type Look, lookOf, swatch } from "./drawings";
import { type Answers, type Heard, type Question, type Told, told } from "./editor";
import { under } from "./group";
import { kindOf } from "./kinds";

export interface Voice {
  who: string;
  answers: Answers;
  /** What they wrote, or that they could not see it. */
  remark?: string;
}

/** Each voice keeps its line by its place in the list. */
export const heardFrom = (voices: Voice[]): Heard[] =>
  voices.map(({ who, answers }, at) => ({
    who,
    look: { ...lookOf(at), label: who },
    value: answers,
  }));

export class Voices {
  private readonly layer: Layer;

  constructor(
    private readonly viewer: Viewer,
    name = "voices",
  ) {
    this.layer = new Layer(viewer, name);
  }

  clear() {
    this.layer.show([]);
  }

  /** Draws them. Gives a legend, in which each one's marks can be switched off. */
  draw(questions: Question[], voices: Voice[]): HTMLElement {
    const drawings = heardFrom(voices).map(({ look, value }) =>
      questions.flatMap((question) => this.drawingsOf(question, value as Answers, look)),
    );
    const boxes = drawings.map(({ length }) =>
      el("input", { type: "checkbox", checked: true, hidden: !length }),
    );
    const show = () => this.layer.show(drawings.filter((_, at) => boxes[at].checked).flat());
    show();
    const entries = voices.flatMap(({ who, remark }, at) => {
      const box = boxes[at];
      box.onchange = () => {
        show();
        box.blur();
      };
      const label = el("label", {}, box, swatch(lookOf(at)), remark ? `${who}: ${remark}` : who);
      return remark || !box.hidden ? label : [];
    });
    return el("div", { className: "legend" }, ...entries);
  }

  /** Each question with everyone's answer. `verdicts` go beside the questions' names. */
  list(questions: Question[], voices: Voice[], verdicts: Record<string, Node> = {}): HTMLElement {
    const parts = questions.flatMap((question) => {
      const series = this.viewer.series(question.series) as Series;
      const lines = voices.flatMap(({ who, answers }, at) =>
        told(kindOf(question), under(answers, question.id), question, series).map((part) =>
          el("dd", {}, swatch(lookOf(at)), `${who}: `, this.pointing(part, series)),
        ),
      );
      const name = el("dt", {}, question.name, " ", under(verdicts, question.id));
      return lines.length ? [name, ...lines] : [];
    });
    return el("dl", { className: "voices" }, ...parts);
  }

  private drawingsOf(question: Question, answers: Answers, look: Look) {
    const [value, series] = [under(answers, question.id), this.viewer.series(question.series)];
    if (value == null || !series) return [];
    return kindOf(question).draw?.(value as never, question, series, look) ?? [];
  }

  private pointing({ text, at }: Told, series: Series): Node | string {
    if (!at) return text;
    const onclick = () => {
      this.viewer.reveal(series.id, at);
      link.blur();
    };
    const link = el("button", { type: "button", className: "link", onclick }, text);
    return link;
  }
}
