/** One thread, beside its images with the pin in view. */

import "../styles/reading.css";
import type { Api } from "../api";
import { demographics, showHistory } from "../reading/history";
import { drawPin } from "../threads/pin";
import { byId, setText } from "../viewer/dom";
import { keys } from "../viewer/keys";
import { type Triple, Viewer } from "../viewer/viewer";

const page = byId("thread");
const thread: Pick<Api.ShownThread, "case" | "pin"> = JSON.parse(page.dataset.thread ?? "");
const form = page.querySelector("textarea")?.form;

if (form) keys.add({ key: "Ctrl+Enter", label: "Send", run: () => form.requestSubmit() });

if (thread.case) {
  const { pin } = thread;
  const viewer = new Viewer(byId("images"));
  setText(byId("patient"), demographics(thread.case));
  showHistory(byId("history"), thread.case);
  viewer.show(thread.case).then(() => page.setAttribute("data-shown", ""));
  if (pin) {
    const run = () => viewer.reveal(pin.series, pin.point as Triple);
    byId("to-pin").onclick = run;
    keys.add({ key: "p", label: "Go to the pin", run });
    drawPin(viewer, pin);
    run();
  }
}
