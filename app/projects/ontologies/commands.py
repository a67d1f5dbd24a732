"""`radquorum ontology …`"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from pathlib import Path

import click

from app.core.terminal import json_option, on_platform, print_json, print_records
from app.projects import projects
from app.projects.models import Project
from app.projects.ontologies import drafts, question_drafts, versions
from app.projects.ontologies.question_drafts import Place
from ontology import Mark, QuestionKind, When, load, question_words, sources
from ontology.changes import Change
from ontology.succession import MEANING, WORDING
from radquorum.tables.atomic import replacing

_project = click.argument("name", metavar="PROJECT")
_file = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
_version = click.option("--version", type=int, help="The tree's version. Default: the current one.")
_signer = click.option("--signed-off-by", required=True, metavar="NAME", help="Who reviewed it.")


@click.group()
def ontology() -> None:
    """Export, import and publish a project's tree of findings."""


def _print_changes(changes: Sequence[Change], undecided: Sequence[str] = ()) -> None:
    marks = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    for change in changes:
        own = [name for name in undecided if name.partition("/")[0] == change.id]
        kind = "wording or meaning?" if own else change.kind
        ids = " -> ".join(dict.fromkeys(filter(None, (change.was, change.id))))
        click.echo(f"{kind}: {change.name}" + (f" ({ids})" if ids else ""))
        for edit in change.edits:
            words = (marks[mark].format(text.strip()) for mark, text in edit.pieces())
            click.echo(f"    {edit.field}: {' '.join(words)}")
        for name in (each for each in own if "/" in each):
            click.echo(f"    {name} has a new definition")
    if not changes:
        click.echo("No changes.")


def _print_review(review: drafts.Review, as_json: bool) -> None:
    if as_json:
        print_json(review.to_dict())
    else:
        _print_changes(review.changes, review.succession.undecided)


def _show_draft(project: Project, as_json: bool = False) -> None:
    _print_review(drafts.review(project), as_json)
    click.echo("This is a draft until you run `radquorum ontology publish`.", err=True)


@ontology.command()
@_project
@_version
@json_option
@on_platform
def show(name: str, version: int | None, as_json: bool) -> None:
    """Print the tree."""
    found = versions.find(project := projects.find(name), version)
    tree = versions.tree(project, found.number)
    if as_json:
        print_json({"version": found.number} | tree.to_dict())
        return
    click.echo(f"{tree.name}, version {found.number}. {tree.description}")
    for id_ in tree.descendants(None):
        indent = "  " * len(tree.ancestors(id_))
        click.echo(f"{indent}{tree[id_].name} ({id_})")
        for line in question_words.lines(tree[id_].questions):
            click.echo(f"{indent}  ? {line}")


@ontology.command()
@_project
@_file
@_version
@on_platform
def export(name: str, file: Path, version: int | None) -> None:
    """Write the tree to a .yaml, .csv or .xlsx file."""
    content = sources.to_bytes(versions.tree(projects.find(name), version), file.suffix.lower()[1:])
    with replacing(file) as temporary:
        temporary.write_bytes(content)
    click.echo(f"Wrote {file}.")


@ontology.command("import")
@_project
@_file
@click.option("--replace-draft", is_flag=True, help="Overwrite edits that are not yet published.")
@json_option
@on_platform
def import_(name: str, file: Path, replace_draft: bool, as_json: bool) -> None:
    """Make a file the draft, and show what publishing it would change."""
    project = projects.find(name)
    tree, draft = load(file, versions.tree(project)), drafts.pending(project)
    if draft and not replace_draft:
        raise click.ClickException(
            f"The draft has unpublished edits by {draft.edited_by}. --replace-draft loses them."
        )
    drafts.replace(project, tree)
    _show_draft(project, as_json)


@ontology.command()
@_project
@click.argument("since", type=int, required=False)
@click.argument("version", type=int, required=False)
@json_option
@on_platform
def diff(name: str, since: int | None, version: int | None, as_json: bool) -> None:
    """Show what the draft would change, or what changed between two versions."""
    project = projects.find(name)
    if since is None:
        _print_review(drafts.review(project), as_json)
        return
    changes = versions.difference(project, versions.find(project, version).number, since)
    if as_json:
        print_json({"changes": [change.to_dict() for change in changes]})
    else:
        _print_changes(changes)


@ontology.command()
@_project
@_signer
@click.option("--note", default="", help="Why the tree changes.")
@click.option(
    "--meaning", multiple=True, metavar="ID", help="A FINDING or FINDING/QUESTION with a new one."
)
@click.option("--wording", multiple=True, metavar="ID", help="One that means the same; or `all`.")
@on_platform
def publish(
    name: str, signed_off_by: str, note: str, meaning: Sequence[str], wording: Sequence[str]
) -> None:
    """Publish the draft as the next version."""
    project = projects.find(name)
    if "all" in wording:
        wording = drafts.review(project).succession.undecided
    kinds = dict.fromkeys(wording, WORDING) | dict.fromkeys(meaning, MEANING)
    version = drafts.publish(project, signed_off_by, note, kinds=kinds)
    _print_changes(versions.difference(project, version.number))
    click.echo(f"Published version {version.number}.")


@ontology.command()
@_project
@on_platform
def discard(name: str) -> None:
    """Throw away the draft."""
    drafts.discard(projects.find(name))
    click.echo("The draft is discarded.")


@ontology.command("sign-off")
@_project
@_signer
@on_platform
def sign_off(name: str, signed_off_by: str) -> None:
    """Record who signed off a project's first version."""
    versions.sign_off(version := versions.find(projects.find(name), 1), signed_off_by)
    click.echo(f"Version 1 is signed off by {version.signed_off_by}.")


@ontology.command("versions")
@_project
@json_option
@on_platform
def history(name: str, as_json: bool) -> None:
    """List the published versions."""
    records = [versions.as_record(each) for each in versions.history(projects.find(name))]
    print_records(records, as_json, "No versions.")


@ontology.group()
def question() -> None:
    """Add, change and remove a finding's questions in the draft."""


_finding = click.argument("finding")
_of = click.option("--of", metavar="ID", help="It is asked about each lesion of this question.")
_QUESTION_FIELDS = (
    click.option(
        "--kind",
        type=click.Choice([kind.value for kind in QuestionKind]),
        help="The kind of answer.",
    ),
    click.option("--definition", help="How to answer it."),
    click.option(
        "--when",
        type=click.Choice([when.value for when in When]),
        help="Asked with the read, or once the finding is positive.",
    ),
    click.option("--option", "options", multiple=True, help="Give each, a grade's lowest first."),
    click.option("--unit", help="A number's unit, such as mm."),
    click.option("--min", help="The least that a number can be."),
    click.option("--max", help="The most that it can be."),
    click.option("--tolerance", help="Answers that are no further apart agree."),
    click.option(
        "--mark",
        type=click.Choice([mark.value for mark in Mark]),
        help="How each lesion is marked.",
    ),
    click.option("--series", metavar="WORDS", help="The series that it is answered on."),
    click.option("--depends-on", metavar="ID", help="An earlier question."),
    click.option("--if-answer", multiple=True, help="An answer to that one which leads to this."),
)


def _question_fields(command: Callable[..., None]) -> Callable[..., None]:
    return reduce(lambda wrapped, option: option(wrapped), reversed(_QUESTION_FIELDS), command)


def _place(name: str, finding: str, of: str | None) -> Place:
    project = projects.find(name)
    return Place(project, drafts.of(project).tree.resolve(finding), of)


def _given(fields: Mapping[str, object]) -> dict[str, object]:
    given = {field: value for field, value in fields.items() if value not in (None, ())}
    return given | {"if_answer": ()} if given.get("depends_on") == "" else given


@question.command("add")
@_project
@_finding
@click.argument("wording", metavar="NAME")
@click.option("--id", help="What exports call it. Default: made from the name.")
@_of
@_question_fields
@on_platform
def add_question(name: str, finding: str, wording: str, of: str | None, **fields: object) -> None:
    """Ask a new question about a finding."""
    question_drafts.add(place := _place(name, finding, of), _given(fields | {"name": wording}))
    _show_draft(place.project)


@question.command("edit")
@_project
@_finding
@click.argument("id_", metavar="ID")
@click.option("--name", "wording", help="What readers see it called.")
@_of
@_question_fields
@on_platform
def edit_question(
    name: str, finding: str, id_: str, wording: str | None, of: str | None, **fields: object
) -> None:
    """Change the fields that are given. An empty text clears one."""
    place = _place(name, finding, of)
    question_drafts.update(place, id_, _given(fields | {"name": wording}))
    _show_draft(place.project)


@question.command("remove")
@_project
@_finding
@click.argument("id_", metavar="ID")
@_of
@on_platform
def remove_question(name: str, finding: str, id_: str, of: str | None) -> None:
    """Stop asking a question. Its answers are kept."""
    question_drafts.remove(place := _place(name, finding, of), id_)
    _show_draft(place.project)
