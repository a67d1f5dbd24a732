/** Skipping and flagging, with the forms of reading/giving_up.html. */

import { api } from "../api";
import { studyLabel } from "../viewer/case";
import { byId, el } from "../viewer/dom";
import type { Task } from "./queue";
import { describeTrouble, patience } from "./trouble";

/** Opens the form. `finish` is given the call to make, and moves on to the next case. */
export function giveUp(
  way: "skip" | "flag",
  task: Task,
  finish: (send: () => Promise<unknown>) => Promise<unknown>,
) {
  const dialog = byId<HTMLDialogElement>(`${way}-dialog`);
  const form = dialog.querySelector("form") as HTMLFormElement;
  const problem = form.querySelector("[role=alert]") as HTMLElement;
  const studies = form.querySelector("select");
  const related = task.case.related ?? [];
  studies?.replaceChildren(
    el("option", { value: "" }, "This study"),
    ...related.map((study) => el("option", { value: `${study.series[0].id}` }, studyLabel(study))),
  );
  if (studies?.parentElement) studies.parentElement.hidden = !related.length;
  form.reset();
  problem.hidden = true;
  let sending = false;
  form.onreset = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    const { series, ...fields } = Object.fromEntries(new FormData(form));
    const body = series ? { ...fields, series: Number(series) } : fields;
    try {
      await finish(() =>
        api("POST", `/api/v1/assignments/${task.assignment}/${way}`, body, patience()),
      );
      dialog.close();
    } catch (error) {
      problem.replaceChildren(...describeTrouble(error));
      problem.hidden = false;
    }
    sending = false;
  };
  dialog.showModal();
}
