/** A case that a labeller has read, with its feedback beside the images. */

import type { Api } from "../api";
import { findingsOf, report, showCase } from "../quality/bench";
import { showFeedback } from "../reading/feedback";
import { byId } from "../viewer/dom";
import { type Case, Viewer } from "../viewer/viewer";

const page = byId("lesson");
const lesson: { case: Case; feedback: Api.Feedback } = JSON.parse(page.dataset.lesson ?? "");

const viewer = new Viewer(byId("images"));
Promise.all([findingsOf(page), showCase(page, viewer, lesson.case)])
  .then(([findings]) => showFeedback(byId("feedback"), lesson.feedback, findings, viewer))
  .catch(report);
