"""The tree, its versions and its draft in the JSON API."""

from collections.abc import Callable
from io import BytesIO
from typing import Any, Literal

from flask import g, request, send_file, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict
from sqlalchemy import select

from app.core import db
from app.core.access import May, allow
from app.core.columns import later_table
from app.core.web import api_blueprint
from app.projects.models import Project
from app.projects.ontologies import acknowledgements, drafts, versions
from app.projects.ontologies.models import Example
from ontology import Ontology, sources
from radquorum.errors import InputError

UPLOAD_BYTES = sources.MOST_BYTES + (1 << 20)

api = api_blueprint("ontology", __name__)


class SignOff(BaseModel):
    model_config = ConfigDict(extra="forbid")

    signed_off_by: str


class Publication(SignOff):
    note: str = ""
    kinds: dict[str, Literal["wording", "meaning"]] = {}
    digest: str | None = None


class Split(BaseModel):
    model_config = ConfigDict(extra="forbid")

    names: list[str]


def number_in(name: str) -> int | None:
    """A version's number from the address, if it gives one."""
    text = request.args.get(name)
    if text is not None and not (text.isdecimal() and len(text) < 10):
        raise InputError(f"`{name}` is a version's number, such as 1.")
    return None if text is None else int(text)


def examples_of(project: Project) -> dict[str, list[dict[str, Any]]]:
    """Links to each finding's example cases. One that is held cannot be shown."""
    cases = later_table("cases").c
    query = select(Example).filter_by(project_id=project.id, is_removed=False).order_by(Example.id)
    query = query.where(cases.id == Example.case_id, cases.status == "ready")
    found: dict[str, list[dict[str, Any]]] = {}
    for example in db.session().scalars(query):
        listed = found.setdefault(example.finding, [])
        url = url_for("examples.show", example_id=example.id)
        listed.append({"id": example.id, "url": url, "label": f"Example {len(listed) + 1}"})
    return found


def uploaded(project: Project, tell: Callable[[str], object]) -> Ontology:
    """The tree in the request's `file`, or else in its body as YAML or JSON."""
    if request.mimetype != "multipart/form-data":
        return sources.parse_yaml(request.get_data())
    file = request.files.get("file")
    if not (file and file.filename):
        raise InputError("Choose a YAML, CSV or Excel file, and send it as `file`.")
    return sources.parse(file.read(), file.filename, versions.tree(project), tell)


def _download(tree: Ontology, stem: str) -> ResponseReturnValue:
    kind = request.args.get("format", "yaml")
    content = BytesIO(sources.to_bytes(tree, kind))
    return send_file(content, as_attachment=True, download_name=f"{stem}.{kind}")


def _entry() -> dict[str, Any]:
    if not isinstance(entry := request.get_json(), dict):
        raise InputError("Send a finding's fields as a JSON object.")
    return entry


@api.get("/projects/<project>/ontology")
@allow(May.VIEW_PROJECT)
def ontology(project: Project) -> ResponseReturnValue:
    """The findings of the current version, or of `?version=`."""
    number = versions.find(project, number_in("version")).number
    tree, examples = versions.tree(project, number), examples_of(project)
    findings = [
        tree[id_].to_dict() | ({"examples": examples[id_]} if id_ in examples else {})
        for id_ in tree.descendants(None)
    ]
    return tree.to_dict() | {"version": number, "findings": findings}


@api.get("/projects/<project>/ontology/file")
@allow(May.VIEW_PROJECT)
def download(project: Project) -> ResponseReturnValue:
    """The current version or `?version=`, as `?format=` yaml, csv or xlsx."""
    number = versions.find(project, number_in("version")).number
    return _download(versions.tree(project, number), f"{project.name}-findings-{number}")


@api.get("/projects/<project>/ontology/versions")
@allow(May.VIEW_PROJECT)
def history(project: Project) -> ResponseReturnValue:
    """The published versions, newest first."""
    return [versions.as_record(version) for version in versions.history(project)]


@api.get("/projects/<project>/ontology/versions/<int:number>")
@allow(May.VIEW_PROJECT)
def version(project: Project, number: int) -> ResponseReturnValue:
    """A version, with what changed since the one before, or since `?since=`."""
    changes = [each.to_dict() for each in versions.difference(project, number, number_in("since"))]
    return versions.as_record(versions.find(project, number)) | {"changes": changes}


@api.post("/projects/<project>/ontology/versions")
@allow(May.MANAGE)
@api.input(Publication)
def publish(project: Project, json_data: Publication) -> ResponseReturnValue:
    """Publish the draft. `kinds` says of each new definition whether its meaning is new too."""
    return versions.as_record(drafts.publish(project, **json_data.model_dump())), 201


@api.post("/projects/<project>/ontology/versions/<int:number>/sign-off")
@allow(May.MANAGE)
@api.input(SignOff)
def sign_off(project: Project, number: int, json_data: SignOff) -> ResponseReturnValue:
    """Record who signed off a project's first version."""
    versions.sign_off(found := versions.find(project, number), json_data.signed_off_by)
    return versions.as_record(found)


@api.post("/projects/<project>/ontology/versions/<int:number>/acknowledgement")
@allow(May.LABEL)
def acknowledge(project: Project, number: int) -> ResponseReturnValue:
    """Say that the caller has read what changed up to this version."""
    acknowledgements.acknowledge(g.member, number)
    return {"version": acknowledgements.known_version(g.member)}


@api.get("/projects/<project>/ontology/draft")
@allow(May.MANAGE)
def draft(project: Project) -> ResponseReturnValue:
    """The draft's findings, and the changes that publishing it would make."""
    review = drafts.review(project)
    return review.draft.tree.to_dict() | review.to_dict()


@api.get("/projects/<project>/ontology/draft/file")
@allow(May.MANAGE)
def download_draft(project: Project) -> ResponseReturnValue:
    """The draft, as `?format=` yaml, csv or xlsx."""
    return _download(drafts.of(project).tree, f"{project.name}-findings-draft")


@api.put("/projects/<project>/ontology/draft")
@allow(May.MANAGE, max_bytes=UPLOAD_BYTES)
def replace_draft(project: Project) -> ResponseReturnValue:
    """Replace the draft with a YAML or JSON body, or with an uploaded `file`."""
    notes: list[str] = []
    drafts.replace(project, uploaded(project, notes.append))
    return drafts.review(project).to_dict() | {"notes": notes}


@api.delete("/projects/<project>/ontology/draft")
@allow(May.MANAGE)
def discard(project: Project) -> ResponseReturnValue:
    """Throw away the draft's edits."""
    drafts.discard(project)
    return "", 204


@api.post("/projects/<project>/ontology/draft/findings")
@allow(May.MANAGE)
def add(project: Project) -> ResponseReturnValue:
    """Add a finding to the draft. With no `id`, it takes one from its `name`."""
    return {"id": drafts.add(project, _entry())}, 201


@api.patch("/projects/<project>/ontology/draft/findings/<finding>")
@allow(May.MANAGE)
def update(project: Project, finding: str) -> ResponseReturnValue:
    """Change some of a finding's fields. `kind` may say "wording" or "meaning"."""
    entry = _entry()
    drafts.update(project, finding, entry, entry.pop("kind", None))
    return drafts.review(project).to_dict()


@api.post("/projects/<project>/ontology/draft/findings/<finding>/split")
@allow(May.MANAGE)
@api.input(Split)
def split(project: Project, finding: str, json_data: Split) -> ResponseReturnValue:
    """Turn a leaf into a parent of the kinds that `names` gives."""
    drafts.split(project, finding, json_data.names)
    return drafts.review(project).to_dict()


@api.delete("/projects/<project>/ontology/draft/findings/<finding>")
@allow(May.MANAGE)
def retire(project: Project, finding: str) -> ResponseReturnValue:
    """Retire a finding, and all below it."""
    drafts.retire(project, finding)
    return drafts.review(project).to_dict()
