/** One finding's questions, as one person answers them. */

import { type MaskHome, Paintings } from "../masks/painting";
import { el } from "../viewer/dom";
import type { Viewer } from "../viewer/viewer";
import type { Cursor, Desk, Question, Row } from "./editor";
import { Group } from "./group";
import { kindOf } from "./kinds";

export interface Asking {
  finding: string;
  name: string;
  questions: Question[];
  colour: string;
  /** Where its masks are saved as they are painted. With none, they are only on this page. */
  home?: MaskHome;
  /** An answer has changed, other than by painting. */
  onChange(): void;
}

export class Form implements Desk {
  readonly heading: HTMLElement;
  readonly colour: string;
  readonly paintings: Paintings;
  readonly group: Group;

  constructor(
    readonly viewer: Viewer,
    readonly cursor: Cursor,
    readonly asking: Asking,
    private readonly update: (redraw: boolean) => void,
  ) {
    this.colour = asking.colour;
    this.heading = el("h2", { dataset: { finding: asking.finding } }, asking.name);
    this.heading.style.borderLeftColor = asking.colour;
    this.paintings = new Paintings(asking.name, asking.home, update);
    this.group = new Group(asking.questions.map((each) => new (kindOf(each).Editor)(each, this)));
  }

  get rows(): Row[] {
    return this.group.rows;
  }

  get lacking(): string[] {
    return this.rows.flatMap(({ lack }) => lack ?? []);
  }

  changed() {
    this.asking.onChange();
    this.update(true);
  }
}
