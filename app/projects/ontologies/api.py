"""The tree, its versions and its draft in the JSON API."""

from collections.abc import Callable
from io import BytesIO
from typing import Annotated, Literal, NotRequired

from flask import Response, g, request, send_file, url_for
from pydantic import Field
from sqlalchemy import select
from typing_extensions import TypedDict

from app.core import db
from app.core.access import May, allow
from app.core.api import Input, Operations, Upload
from app.core.columns import later_table
from app.projects.models import Project
from app.projects.ontologies import acknowledgements, drafts, question_drafts, versions
from app.projects.ontologies.models import Example
from app.projects.ontologies.question_drafts import Place
from ontology import Mark, Ontology, QuestionKind, When, sources
from ontology.changes import ChangeRecord
from ontology.finding import FindingRecord
from ontology.tree import TreeRecord

UPLOAD_BYTES = sources.MOST_BYTES + (1 << 20)

api = Operations("ontology", __name__)

_FILE_TYPES = {
    "yaml": "application/yaml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_Number = Annotated[int, Field(ge=0, lt=10**9)]
_EditKind = Literal["wording", "meaning"]


class WhichVersion(Input):
    version: _Number | None = None
    """By default, the current one."""


class Since(Input):
    since: _Number | None = None
    """By default, the version before."""


class TreeFormat(Input):
    format: Literal["yaml", "csv", "tsv", "xlsx", "parquet"] = "yaml"


class VersionFile(WhichVersion, TreeFormat):
    pass


class TreeFile(Input):
    file: Upload
    """YAML, JSON, CSV or Excel."""


class OptionFields(Input):
    name: str | None = None
    value: str | None = None
    """What is stored and exported. By default, the name."""


class LesionQuestionFields(Input):
    """Those that are left out stay as they are. Null gives a field its default."""

    id: str | None = None
    kind: QuestionKind | None = None
    name: str | None = None
    definition: str | None = None
    when: When | None = None
    options: list[str | OptionFields] | None = None
    unit: str | None = None
    min: float | None = None
    max: float | None = None
    tolerance: float | None = None
    mark: Mark | None = None
    series: str | None = None
    depends_on: str | None = None
    if_answer: list[str] | None = None
    retired: bool | None = None


class QuestionFields(LesionQuestionFields):
    questions: list[LesionQuestionFields] | None = None
    """Those that are asked about each lesion."""


class QuestionEdit(QuestionFields):
    edit: _EditKind | None = None


class QuestionList(Input):
    of: str | None = None
    """For a question about each lesion, the id of the question that marks the lesions."""


class FindingFields(Input):
    """Those that are left out stay as they are. Null gives a field its default."""

    id: str | None = None
    name: str | None = None
    parent: str | None = None
    definition: str | None = None
    synonyms: list[str] | None = None
    criticality: int | None = None
    side: bool | None = None
    mask: bool | None = None
    questions: list[QuestionFields] | None = None
    codes: list[str] | None = None
    retired: bool | None = None
    replaces: str | None = None


class FindingEdit(FindingFields):
    kind: _EditKind | None = None


class SignOff(Input):
    signed_off_by: str


class Publication(SignOff):
    note: str = ""
    kinds: dict[str, _EditKind] = Field({})
    digest: str | None = None


class FindingSplit(Input):
    names: list[str]


class ExampleLink(TypedDict):
    id: int
    url: str
    label: str


class ShownFinding(FindingRecord):
    examples: NotRequired[list[ExampleLink]]


class ShownTree(TypedDict):
    name: str
    description: str
    version: int
    findings: list[ShownFinding]


class VersionChanges(versions.VersionRecord):
    changes: list[ChangeRecord]


class KnownVersion(TypedDict):
    version: int


class DraftTree(TreeRecord, drafts.DraftChanges):
    pass


class ReplacedDraft(drafts.DraftChanges):
    notes: list[str]


class AddedEntry(TypedDict):
    id: str


def examples_of(project: Project) -> dict[str, list[ExampleLink]]:
    """Links to each finding's example cases. One that is held cannot be shown.

    A finding with a new meaning keeps its forerunners' examples, which say that they are that.
    """
    tree = versions.tree(project)
    successors = {each.replaces: each.id for each in tree.findings if each.replaces}
    cases = later_table("cases").c
    query = select(Example).filter_by(project_id=project.id, is_removed=False).order_by(Example.id)
    query = query.where(cases.id == Example.case_id, cases.status == "ready")
    found: dict[str, list[ExampleLink]] = {}
    examples = db.session().scalars(query).all()
    attached = {(example.case_id, example.finding) for example in examples}
    for example in examples:
        url, id_, remark = url_for("examples.show", example_id=example.id), example.finding, ""
        for _ in tree.findings:
            listed = found.setdefault(id_, [])
            label = f"Example {len(listed) + 1}{remark}"
            listed.append({"id": example.id, "url": url, "label": label})
            if id_ not in successors or (example.case_id, successors[id_]) in attached:
                break
            id_, remark = successors[id_], " (of its earlier meaning)"
    return found


def uploaded(project: Project, form: TreeFile, tell: Callable[[str], object]) -> Ontology:
    return sources.parse(form.file.read(), str(form.file.filename), versions.tree(project), tell)


def _download(tree: Ontology, stem: str, kind: str) -> Response:
    return send_file(
        BytesIO(sources.to_bytes(tree, kind)), _FILE_TYPES[kind], True, f"{stem}.{kind}"
    )


@api.get("/projects/<project>/ontology")
@allow(May.VIEW_PROJECT)
def ontology(project: Project, query: WhichVersion) -> ShownTree:
    """A version's findings."""
    number = versions.find(project, query.version).number
    tree, examples = versions.tree(project, number), examples_of(project)
    findings = [ShownFinding(**tree[id_].to_dict()) for id_ in tree.descendants(None)]
    for finding in findings:
        if finding["id"] in examples:
            finding["examples"] = examples[finding["id"]]
    return ShownTree(
        name=tree.name, description=tree.description, version=number, findings=findings
    )


@api.get("/projects/<project>/ontology/file", gives=[*_FILE_TYPES.values()])
@allow(May.VIEW_PROJECT)
def download(project: Project, query: VersionFile) -> Response:
    """A version, as a file."""
    number = versions.find(project, query.version).number
    tree = versions.tree(project, number)
    return _download(tree, f"{project.name}-findings-{number}", query.format)


@api.get("/projects/<project>/ontology/versions")
@allow(May.VIEW_PROJECT)
def history(project: Project) -> list[versions.VersionRecord]:
    """The published versions, newest first."""
    return [versions.as_record(version) for version in versions.history(project)]


@api.get("/projects/<project>/ontology/versions/<int:number>")
@allow(May.VIEW_PROJECT)
def version(project: Project, number: int, query: Since) -> VersionChanges:
    """A version, with what changed since an earlier one."""
    changes = [each.to_dict() for each in versions.difference(project, number, query.since)]
    return {**versions.as_record(versions.find(project, number)), "changes": changes}


@api.post("/projects/<project>/ontology/versions", status=201)
@allow(May.MANAGE)
def publish(project: Project, body: Publication) -> versions.VersionRecord:
    """Publish the draft. `kinds` says of each new definition whether its meaning is new too."""
    return versions.as_record(drafts.publish(project, **body.model_dump()))


@api.post("/projects/<project>/ontology/versions/<int:number>/sign-off")
@allow(May.MANAGE)
def sign_off(project: Project, number: int, body: SignOff) -> versions.VersionRecord:
    """Record who signed off a project's first version."""
    versions.sign_off(found := versions.find(project, number), body.signed_off_by)
    return versions.as_record(found)


@api.post("/projects/<project>/ontology/versions/<int:number>/acknowledgement")
@allow(May.LABEL)
def acknowledge(project: Project, number: int) -> KnownVersion:
    """Say that the caller has read what changed up to this version."""
    acknowledgements.acknowledge(g.member, number)
    return {"version": acknowledgements.known_version(g.member)}


@api.get("/projects/<project>/ontology/draft")
@allow(May.MANAGE)
def draft(project: Project) -> DraftTree:
    """The draft's findings, and the changes that publishing it would make."""
    review = drafts.review(project)
    return {**review.draft.tree.to_dict(), **review.to_dict()}


@api.get("/projects/<project>/ontology/draft/file", gives=[*_FILE_TYPES.values()])
@allow(May.MANAGE)
def download_draft(project: Project, query: TreeFormat) -> Response:
    """The draft, as a file."""
    return _download(drafts.of(project).tree, f"{project.name}-findings-draft", query.format)


@api.put("/projects/<project>/ontology/draft", takes=["application/yaml", "application/json"])
@allow(May.MANAGE, max_bytes=UPLOAD_BYTES)
def replace_draft(project: Project, form: TreeFile | None = None) -> ReplacedDraft:
    """Replace the draft with a YAML or JSON body, or with an uploaded `file`."""
    notes: list[str] = []
    tree = uploaded(project, form, notes.append) if form else sources.parse_yaml(request.get_data())
    drafts.replace(project, tree)
    return {**drafts.review(project).to_dict(), "notes": notes}


@api.delete("/projects/<project>/ontology/draft")
@allow(May.MANAGE)
def discard(project: Project) -> None:
    """Throw away the draft's edits."""
    drafts.discard(project)


@api.post("/projects/<project>/ontology/draft/findings", status=201)
@allow(May.MANAGE)
def add(project: Project, body: FindingFields) -> AddedEntry:
    """Add a finding to the draft. With no `id`, it takes one from its `name`."""
    return {"id": drafts.add(project, body.model_dump(exclude_unset=True))}


@api.patch("/projects/<project>/ontology/draft/findings/<finding>")
@allow(May.MANAGE)
def update(project: Project, finding: str, body: FindingEdit) -> drafts.DraftChanges:
    """Change some of a finding's fields. `kind` may say "wording" or "meaning"."""
    drafts.update(
        project, finding, body.model_dump(exclude_unset=True, exclude={"kind"}), body.kind
    )
    return drafts.review(project).to_dict()


@api.post("/projects/<project>/ontology/draft/findings/<finding>/split")
@allow(May.MANAGE)
def split(project: Project, finding: str, body: FindingSplit) -> drafts.DraftChanges:
    """Turn a leaf into a parent of the kinds that `names` gives."""
    drafts.split(project, finding, body.names)
    return drafts.review(project).to_dict()


@api.delete("/projects/<project>/ontology/draft/findings/<finding>")
@allow(May.MANAGE)
def retire(project: Project, finding: str) -> drafts.DraftChanges:
    """Retire a finding, and all below it."""
    drafts.retire(project, finding)
    return drafts.review(project).to_dict()


@api.post("/projects/<project>/ontology/draft/findings/<finding>/questions", status=201)
@allow(May.MANAGE)
def add_question(
    project: Project, finding: str, query: QuestionList, body: QuestionFields
) -> AddedEntry:
    """Add a question to a finding. With no `id`, it takes one from its `name`."""
    place = Place(project, finding, query.of)
    return {"id": question_drafts.add(place, body.model_dump(exclude_unset=True))}


@api.patch("/projects/<project>/ontology/draft/findings/<finding>/questions/<question>")
@allow(May.MANAGE)
def update_question(
    project: Project, finding: str, question: str, query: QuestionList, body: QuestionEdit
) -> drafts.DraftChanges:
    """Change some of a question's fields. `edit` may say "wording" or "meaning"."""
    values = body.model_dump(exclude_unset=True, exclude={"edit"})
    question_drafts.update(Place(project, finding, query.of), question, values, body.edit)
    return drafts.review(project).to_dict()


@api.delete("/projects/<project>/ontology/draft/findings/<finding>/questions/<question>")
@allow(May.MANAGE)
def remove_question(
    project: Project, finding: str, question: str, query: QuestionList
) -> drafts.DraftChanges:
    """Stop asking a question. Its answers are kept."""
    question_drafts.remove(Place(project, finding, query.of), question)
    return drafts.review(project).to_dict()
