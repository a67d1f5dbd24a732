/** A curator gives a case its answer and teaching note, beside the images. */

import { api } from "../api";
import { findingsOf, report, showCase } from "../quality/bench";
import { FindingsTree } from "../reading/tree";
import { complain } from "../reading/workbench";
import { byId } from "../viewer/dom";
import { keys } from "../viewer/keys";
import type { Case } from "../viewer/viewer";

const page = byId("key");
const key: { case: Case; findings: string[] | null } = JSON.parse(page.dataset.key ?? "");
const note = byId<HTMLTextAreaElement>("note");
let unsaved = false;

function changed() {
  unsaved = true;
  complain();
}

const tree = new FindingsTree(byId("findings"), { offerNone: true, onChange: changed });

async function save() {
  if (tree.query)
    return complain(`“${tree.query}” is typed but not ticked. Press Enter to tick it.`);
  if (!tree.ticked.length && !tree.none) {
    return complain("Tick the answer, or press Alt+0 for no findings.");
  }
  const use = byId<HTMLSelectElement>("use").value;
  await api("PUT", page.dataset.url ?? "", { use, findings: tree.ticked, note: note.value });
  unsaved = false;
  location.assign(page.dataset.doneUrl ?? "");
}

const run = () => save().catch(report);
byId("save").onclick = run;
keys.add({ key: "Ctrl+Enter", label: "Save the key", group: "Key", run });
note.oninput = byId("use").onchange = changed;
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

showCase(page, key.case).catch(report);
findingsOf(page)
  .then((findings) => {
    tree.load(findings, null, key.findings ?? [], key.findings?.length === 0);
    page.dataset.ready = "";
  })
  .catch(report);
