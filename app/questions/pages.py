"""The labeller's page, and the manager's plans and results."""

from collections.abc import Mapping
from typing import Any

from flask import g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.core import paging, web
from app.core.access import May, allow
from app.core.api import from_form
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import answers, asking, forms, importing, plans, results, settling
from app.questions.api import find_target
from app.questions.kinds import together
from app.questions.models import FIXED, Laterality, Target
from app.work import disclosures

pages = web.page_blueprint("localisation", __name__)


@pages.get("/projects/<project>/localise")
@allow(May.LABEL)
def localise(project: Project) -> ResponseReturnValue:
    return render_template(
        "localisation/workbench.html", next_url=url_for("answering_api.next_case")
    )


@pages.get("/projects/<project>/masks")
@allow(May.VIEW_ANSWERS)
def overview(project: Project) -> ResponseReturnValue:
    return render_template(
        "localisation/plans.html", overview=plans.overview(project), sides=list(Laterality)
    )


@pages.post("/projects/<project>/masks/plans/<finding>")
@allow(May.MANAGE)
def plan(project: Project, finding: str) -> ResponseReturnValue:
    plans.change(project, finding, from_form(forms.MaskPlan).model_dump())
    return web.back("Saved.")


@pages.post("/projects/<project>/masks/import")
@allow(May.MANAGE_ANSWERS, max_bytes=importing.MAX_FILE_BYTES)
def import_mask(project: Project) -> ResponseReturnValue:
    done = forms.import_mask(project, from_form(forms.MaskImport))
    if why := done["unused_because"]:
        return web.back(f"{done['reader']}'s mask on {done['case']} is not in use. {why}", "warn")
    return web.back(f"Imported {done['volume_ml']:.2f} mL on {done['case']} for {done['reader']}.")


def _texts(target: Target, values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return together.texts(asking.of_target(target), values)


@pages.get("/projects/<project>/masks/results")
@allow(May.VIEW_ANSWERS)
def listing(project: Project) -> ResponseReturnValue:
    tree = versions.tree(project)
    query = results.started(project, request.args.get("finding"), request.args.get("stage"))
    page = paging.paginate(query)
    disclosures.record(g.user.id, {target.case_id for target in page.rows})
    return render_template(
        "localisation/results.html",
        page=page,
        tree=tree,
        findings=asking.findings(tree),
        stages=FIXED,
        current_outcome=results.current_outcome,
        texts=_texts,
    )


@pages.get("/projects/<project>/masks/results/<case>/<finding>")
@allow(May.VIEW_ANSWERS)
def view(project: Project, case: str, finding: str) -> ResponseReturnValue:
    target = find_target(project, case, finding, request.args.get("question"))
    disclosures.viewed(project, case, "masks.viewed")
    return render_template(
        "localisation/view.html",
        target=target,
        name=versions.tree(project)[finding].name,
        outcome=results.current_outcome(target),
        given=answers.counted(target),
        texts=_texts,
    )


@pages.post("/projects/<project>/masks/results/<case>/<finding>/dispute")
@allow(May.MANAGE_ANSWERS)
def reopen(project: Project, case: str, finding: str) -> ResponseReturnValue:
    settling.reopen(find_target(project, case, finding, request.args.get("question")))
    return web.back("It is in the adjudicators' queue.")


def localise_card(project: Project) -> dict[str, Any] | None:
    return {} if g.member.is_qualified and asking.findings(versions.tree(project)) else None
