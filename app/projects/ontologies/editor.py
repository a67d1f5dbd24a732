"""The pages on which a manager edits the draft and publishes it."""

import json
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.core import db
from app.core.access import May, allow
from app.core.api import from_form
from app.core.errors import ConflictError
from app.core.web import page_blueprint
from app.projects.models import Project
from app.projects.ontologies import drafts, versions
from app.projects.ontologies.api import UPLOAD_BYTES, TreeFile, uploaded
from ontology import Finding
from radquorum.errors import InputError

DRAFT = "/projects/<project>/ontology/draft"
_TYPED = ("name", "parent", "definition", "synonyms", "criticality", "codes")

pages = page_blueprint("ontology_editor", __name__)


def _done(message: str, endpoint: str = ".draft", **values: Any) -> ResponseReturnValue:
    flash(message, "good")
    return redirect(url_for(endpoint, **values), 303)


def _plain(value: object) -> list[str]:
    return str(value or "").split()


def _was() -> dict[str, Any]:
    """What the form showed when it was opened."""
    try:
        return dict(json.loads(request.form.get("was") or "{}"))
    except (TypeError, ValueError):
        raise InputError("This form is damaged. Open it again.") from None


def _edits(posted: dict[str, Any]) -> dict[str, Any]:
    """Only what was changed in the form, so that a stale one undoes nobody's work."""
    was = _was()
    return {k: v for k, v in posted.items() if k not in was or _plain(v) != _plain(was[k])}


def _require_unchanged(edits: dict[str, Any], today: dict[str, Any]) -> None:
    for field, before in _was().items():
        if field in edits and _plain(today.get(field)) not in map(_plain, (before, edits[field])):
            raise ConflictError(
                f"Since you opened this, someone has changed the {field} to “{today.get(field)}”. "
                "Nothing was saved. Save again to replace theirs with yours."
            )


@pages.get(DRAFT)
@allow(May.MANAGE)
def draft(project: Project) -> ResponseReturnValue:
    review = drafts.review(project)
    return render_template(
        "ontology/draft.html",
        tree=review.draft.tree,
        changes=review.changes,
        marks={change.was or change.id: change.kind for change in reversed(review.changes)},
        stored=drafts.stored(project),
    )


@pages.post(f"{DRAFT}/import")
@allow(May.MANAGE, max_bytes=UPLOAD_BYTES)
def import_(project: Project) -> ResponseReturnValue:
    drafts.replace(project, uploaded(project, from_form(TreeFile), flash))
    return _done("The file is now the draft. Nothing is published yet.", ".review")


@pages.post(f"{DRAFT}/about")
@allow(May.MANAGE)
def describe(project: Project) -> ResponseReturnValue:
    edits = _edits({field: request.form[field] for field in ("name", "description")})
    with db.writing():
        tree = drafts.of(project).tree
        today = {"name": tree.name, "description": tree.description}
        _require_unchanged(edits, today)
        drafts.describe(project, **today | edits)
    return _done("Saved to the draft.")


@pages.post(f"{DRAFT}/discard")
@allow(May.MANAGE)
def discard(project: Project) -> ResponseReturnValue:
    drafts.discard(project)
    return _done("The draft is discarded.", "ontology.browse")


def _posted() -> dict[str, Any]:
    typed = {field: request.form.get(field, "") for field in _TYPED}
    return typed | {flag: flag in request.form for flag in ("side", "mask")}


def _shown(draft: drafts.Draft, finding: Finding) -> dict[str, Any]:
    values = finding.to_dict()
    joined = {"synonyms": "; ".join(values["synonyms"]), "codes": "; ".join(values["codes"])}
    return {**values, **joined, "kind": draft.kinds.get(finding.id)}


def _form(project: Project, id_: str | None) -> ResponseReturnValue:
    found = drafts.of(project)
    if id_ is not None:
        found.require(id_)
    finding = found.tree[id_] if id_ else Finding("", "", request.args.get("parent"))
    return render_template(
        "ontology/finding.html",
        tree=found.tree,
        finding=finding,
        published=versions.tree(project).get(finding.id),
        values=(values := _shown(found, finding)),
        was=json.dumps({**values, "questions": None}),
    )


@pages.route(f"{DRAFT}/new", methods=["GET", "POST"])
@allow(May.MANAGE)
def add(project: Project) -> ResponseReturnValue:
    if request.method != "POST":
        return _form(project, None)
    id_ = drafts.add(project, _posted() | {"id": request.form.get("id", "").strip()})
    return _done("Added to the draft.", _anchor=id_)


@pages.route(f"{DRAFT}/findings/<finding>", methods=["GET", "POST"])
@allow(May.MANAGE)
def edit(project: Project, finding: str) -> ResponseReturnValue:
    if request.method != "POST":
        return _form(project, finding)
    edits = _edits(_posted())
    with db.writing():
        (found := drafts.of(project)).require(finding)
        _require_unchanged(edits, _shown(found, found.tree[finding]))
        # What they said of an edit holds for the definition that they saw, or wrote.
        saw_it = _plain(_was().get("definition")) == _plain(found.tree[finding].definition)
        kind = request.form.get("kind") if saw_it or "definition" in edits else None
        drafts.update(project, finding, edits, kind)
    return _done("Saved to the draft.", _anchor=finding)


@pages.post(f"{DRAFT}/findings/<finding>/split")
@allow(May.MANAGE)
def split(project: Project, finding: str) -> ResponseReturnValue:
    drafts.split(project, finding, request.form["names"].splitlines())
    return _done("Split in the draft. Now give each kind its definition.", _anchor=finding)


@pages.post(f"{DRAFT}/findings/<finding>/retire")
@allow(May.MANAGE)
def retire(project: Project, finding: str) -> ResponseReturnValue:
    drafts.retire(project, finding)
    return _done("Retired in the draft.")


@pages.post(f"{DRAFT}/findings/<finding>/restore")
@allow(May.MANAGE)
def restore(project: Project, finding: str) -> ResponseReturnValue:
    drafts.restore(project, finding)
    return _done("Restored in the draft.", _anchor=finding)


@pages.get(f"{DRAFT}/review")
@allow(May.MANAGE)
def review(project: Project) -> ResponseReturnValue:
    return render_template("ontology/review.html", review=drafts.review(project))


@pages.post(f"{DRAFT}/review")
@allow(May.MANAGE)
def publish(project: Project) -> ResponseReturnValue:
    form = request.form
    kinds = {key.removeprefix("kind:"): form[key] for key in form if key.startswith("kind:")}
    version = drafts.publish(
        project, form["signed_off_by"], form.get("note", ""), kinds=kinds, digest=form["digest"]
    )
    return _done(f"Version {version.number} is published.", "ontology.history")
