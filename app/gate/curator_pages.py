"""Curating training and gold cases in the browser."""

from collections import Counter
from typing import Any

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import joinedload

from app.cases import material, splits
from app.cases.matching import match_cases
from app.cases.models import Case
from app.core import audit, db
from app.core.access import May, allow
from app.core.api import from_form, from_query
from app.core.errors import ConflictError, NotFoundError
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.gate import coverage, keys, status
from app.gate.answers import coverage as answer_coverage
from app.gate.answers import keys as answer_keys
from app.gate.answers import marks as answer_marks
from app.gate.api import MAX_TABLE_BYTES, KeyTable, read_keys, suggestions_for_caller
from app.gate.models import AnswerMark, Mark
from app.gate.suggestions import Sought
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import asking
from app.questions.context import Context
from app.questions.kinds import together
from app.reading.models import AnswerKey
from app.work import disclosures
from app.work.models import Purpose
from radquorum.wording import counted

pages = page_blueprint("training", __name__)


@pages.get("/projects/<project>/training")
@allow(May.CURATE)
def index(project: Project) -> ResponseReturnValue:
    shown, query = request.args.get("show", "training"), keys.listed(project)
    conditions = {
        "training": (AnswerKey.purpose != Purpose.GOLD) & ~AnswerKey.is_retired,
        "gold": (AnswerKey.purpose == Purpose.GOLD) & ~AnswerKey.is_retired,
        "flagged": AnswerKey.disputed != (),
        "retired": AnswerKey.is_retired.is_(True),
    }
    query = query.where(conditions.get(shown, conditions["training"]))
    query = query.join(AnswerKey.case).join(Case.patient).where(splits.OUTSIDE_TEST_SET)
    page = paginate(query.options(joinedload(AnswerKey.case)))
    disclosures.record(g.user.id, [key.case_id for key in page.rows if key.asked_id])
    return render_template(
        "gate/training.html",
        page=page,
        shown=shown,
        lists=conditions,
        uses=keys.USES,
        tree=versions.tree(project),
        supply=status.supply(project),
        questions=answer_coverage.records(project),
        least_answers=answer_marks.LEAST_ANSWERS,
    )


@pages.get("/projects/<project>/training/coverage")
@allow(May.CURATE)
def covered(project: Project) -> ResponseReturnValue:
    sought = from_query(Sought)
    return render_template(
        "gate/coverage.html",
        use=sought.use,
        uses=keys.USES,
        tree=versions.tree(project),
        totals=coverage.totals(project),
        rows=coverage.records(project),
        suggested=suggestions_for_caller(project, sought),
    )


@pages.post("/projects/<project>/training")
@allow(May.CURATE)
def add(project: Project) -> ResponseReturnValue:
    if name := request.form.get("case", "").strip():
        if name not in (matched := match_cases(project, [name])):
            raise ConflictError(f"{project} has no case {name[:100]!r}. Check its id.")
        case = db.session().get_one(Case, matched[name])
    else:
        case = keys.first_unread(project)
    use = keys.use_named(request.form["use"])
    keys.require_curatable(case, use)
    return redirect(url_for(".edit", case_id=case.id, use=use), 303)


@pages.post("/projects/<project>/training/table")
@allow(May.CURATE, max_bytes=MAX_TABLE_BYTES)
def upload(project: Project) -> ResponseReturnValue:
    saved = read_keys(project, from_form(KeyTable))
    return back(f"Saved the answers of {counted(saved, 'case')}.")


def _questions(key: AnswerKey) -> dict[str, Any]:
    """Every finding's, with the key's answers or else the live case's own."""
    tree, context = versions.tree(key.case.project), Context(key.case)
    known = answer_keys.of_key(key) if key.asked_id else answer_keys.finished(key.case)
    return {
        "questions": {f: asking.described(tree[f].asked, context) for f in asking.findings(tree)},
        "answers": {f: together.shown(tree[f].asked, own, context) for f, own in known.items()},
    }


@pages.get("/projects/<project>/training/<int:case_id>")
@allow(May.CURATE)
def edit(project: Project, case_id: int) -> ResponseReturnValue:
    use = keys.use_named(request.args.get("use", Purpose.PRACTICE))
    key = keys.or_blank(keys.curatable_case(project, case_id), use)
    audit.record("case.viewed", key.case.name, project.id, role="curator")

    def url_of(series_id: int) -> str:
        return url_for("gate_api.key_images", case_id=case_id, series_id=series_id)

    ticked = db.session().scalars(select(Mark.ticked).filter_by(case_id=case_id)).all()
    return render_template(
        "gate/key.html",
        key=key,
        record=keys.shown_to(g.user.id, key),
        case=material.describe(key.case, material.View.FROZEN, url_of),
        tree=versions.tree(project),
        uses=keys.USES,
        longest_note=keys.LONGEST_NOTE,
        unanswered=keys.unanswered(key),
        start=_questions(key),
        answered=db.session().scalars(select(AnswerMark).filter_by(case_id=case_id)).all(),
        readers=len(ticked),
        ticks=Counter(finding for each in ticked for finding in each),
    )


@pages.post("/projects/<project>/training/<int:case_id>")
@allow(May.CURATE)
def uphold_or_retire(project: Project, case_id: int) -> ResponseReturnValue:
    case = db.session().scalar(select(Case).filter_by(id=case_id, project_id=project.id))
    if case is None:
        raise NotFoundError(f"{project} has no such case.")
    key = keys.of_case(case)
    if request.form["do"] == "uphold":
        keys.uphold(key)
    else:
        keys.retire(key)
    return redirect(url_for(".index"), 303)


def card(project: Project) -> dict[str, Any] | None:
    supply = status.supply(project)
    is_narrow = supply["coverage"]["assessment"] < supply["coverage"]["findings"]
    return dict(supply) if supply["flagged"] or supply["shortfall"] or is_narrow else None
