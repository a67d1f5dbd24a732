/** A case that a labeller has read, with its feedback beside the images. */

import type { Api } from "../api";
import { findingsOf, report, showCase } from "../quality/bench";
import { showFeedback } from "../reading/feedback";
import { byId } from "../viewer/dom";
import type { Case } from "../viewer/viewer";

const page = byId("lesson");
const lesson: { case: Case; feedback: Api.Feedback } = JSON.parse(page.dataset.lesson ?? "");

showCase(page, lesson.case).catch(report);
findingsOf(page)
  .then((findings) => showFeedback(byId("feedback"), lesson.feedback, findings))
  .catch(report);
