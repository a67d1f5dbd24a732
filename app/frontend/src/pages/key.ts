/** A curator gives a case its answer and teaching note, beside the images. */

import { api } from "../api";
import { findingsOf, report, showCase } from "../quality/bench";
import { type Start, TickedQuestions } from "../questions/ticked";
import { FindingsTree } from "../reading/tree";
import { complain } from "../reading/workbench";
import { byId } from "../viewer/dom";
import { keys } from "../viewer/keys";
import { type Case, Viewer } from "../viewer/viewer";

const page = byId("key");
const key: { case: Case; findings: string[] | null; start: Start } = JSON.parse(
  page.dataset.key ?? "",
);
const note = byId<HTMLTextAreaElement>("note");
const viewer = new Viewer(byId("images"));
let unsaved = false;
let loaded = new Map<string, string>();

function changed() {
  unsaved = true;
  complain();
}

function ticked() {
  questions.follow();
  changed();
}

const tree = new FindingsTree(byId("findings"), { offerNone: true, onChange: ticked });
const questions = new TickedQuestions(tree, viewer, changed);

/** A finding that is left out keeps its answers, and goes on following a live case's. */
const edited = () =>
  Object.entries(questions.answers).filter(([id, own]) => JSON.stringify(own) !== loaded.get(id));

function remember() {
  const each = Object.entries(questions.answers);
  loaded = new Map(each.map(([id, own]) => [id, JSON.stringify(own)]));
  unsaved = false;
}

async function save() {
  if (tree.query)
    return complain(`“${tree.query}” is typed but not ticked. Press Enter to tick it.`);
  if (!tree.ticked.length && !tree.none) {
    return complain("Tick the answer, or press Alt+0 for no findings.");
  }
  const objection = questions.object({ partial: true });
  if (objection) return complain(objection);
  const answers = Object.fromEntries(edited());
  const use = byId<HTMLSelectElement>("use").value;
  await api("PUT", page.dataset.url ?? "", {
    use,
    findings: tree.ticked,
    note: note.value,
    answers,
  });
  remember();
  location.assign(page.dataset.doneUrl ?? "");
}

const run = () => save().catch(report);
byId("save").onclick = run;
keys.add({ key: "Ctrl+Enter", label: "Save the key", group: "Key", run });
note.oninput = byId("use").onchange = changed;
addEventListener("beforeunload", (event) => (unsaved || edited().length) && event.preventDefault());

Promise.all([findingsOf(page), showCase(page, viewer, key.case)])
  .then(([findings]) => {
    tree.load(findings, null, key.findings ?? [], key.findings?.length === 0);
    questions.load(findings, key.start);
    remember();
    page.dataset.ready = "";
  })
  .catch(report);
