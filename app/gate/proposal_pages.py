"""Reviewing the proposed practice, assessment and gold sets."""

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.core.access import May, allow
from app.core.web import page_blueprint
from app.gate import keys, proposal
from app.gate.settings import GateSettings
from app.projects.guard import may
from app.projects.models import Project
from app.projects.ontologies import versions
from app.work import disclosures
from radquorum.errors import InputError
from radquorum.wording import counted

pages = page_blueprint("proposal", __name__)


@pages.get("/projects/<project>/training/proposal")
@allow(May.CURATE)
def review(project: Project) -> ResponseReturnValue:
    proposed = proposal.propose(project, by_labels=may(May.VIEW_ANSWERS))
    shown = [each.case_id for some in proposed.sets.values() for each in some]
    disclosures.record(g.user.id, shown)
    return render_template(
        "gate/proposal.html",
        **proposed._asdict(),
        number=len(shown),
        least=GateSettings.of(project).least_cases,
        tree=versions.tree(project),
    )


@pages.post("/projects/<project>/training/proposal")
@allow(May.CURATE)
def accept(project: Project) -> ResponseReturnValue:
    form = request.form
    reviewed = {
        name: (keys.use_named(use), tuple(form.get(f"findings:{name}", "").split()))
        for name in form.getlist("case")
        if (use := form.get(f"use:{name}"))
    }
    if not reviewed:
        raise InputError("Every case is left out. Choose a use for at least one.")
    proposal.accept(project, reviewed, by_labels=may(May.VIEW_ANSWERS))
    flash(f"{counted(len(reviewed), 'case has', 'cases have')} joined the sets.", "good")
    return redirect(url_for("training.index"), 303)
