"""Answers that come with a read, and are stored in the read's own transaction."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import select

from app.core import db
from app.projects.ontologies import versions
from app.questions import asking, drafts
from app.questions.answers import are_same
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.models import Answer
from app.reading import reads
from app.reading.models import Read
from app.work.models import Assignment, State
from radquorum.errors import InputError

ByFinding = Mapping[str, Mapping[str, Any]]


def _rows(read: Read) -> list[Answer]:
    query = select(Answer).filter_by(assignment_id=read.assignment_id, revision=read.revision)
    return list(db.session().scalars(query.order_by(Answer.id)))


def of(read: Read) -> dict[str, dict[str, Any]]:
    """Its values, by finding and then by question."""
    return {each.finding: each.contents for each in _rows(read)}


def submit(
    assignment: Assignment,
    findings: Collection[str],
    *,
    answers: ByFinding | None = None,
    **details: Any,
) -> Read:
    """`reads.submit`, with answers for any of the findings that are ticked, or above one that is.

    An amendment with no `answers` at all keeps the earlier ones.
    """
    tree = versions.tree(assignment.member.project, assignment.ontology_version)
    if not answers and not any(each.questions for each in tree.findings):
        return reads.submit(assignment, findings, **details)
    context = Context(assignment.case)
    asked = asking.with_read(assignment, context)
    present = tree.present(id_ for id_ in findings if id_ in tree)
    earlier = reads.current(assignment) if assignment.state == State.SUBMITTED else None
    before = of(earlier) if earlier and answers is None else {}
    contents = {id_: each for id_, each in before.items() if id_ in present}
    for finding, given in (answers or {}).items():
        if finding not in asked or finding not in present:
            raise InputError(
                f"{finding[:100]!r} is not ticked, or has no question in this read. Leave out its "
                "answers."
            )
        try:
            contents[finding] = together.check(asked[finding], given, context)
        except InputError as error:
            raise InputError(f"{tree[finding].name}. {error}") from error
    stored: list[Read] = []

    def store(read: Read, replaced: Read | None) -> None:
        for answer in _rows(replaced) if replaced else ():
            answer.counted = False
        for finding, values in contents.items():
            answer = Answer(project_id=read.project_id, case_id=read.case_id, finding=finding)
            answer.member_id, answer.assignment_id = read.member_id, read.assignment_id
            answer.revision, answer.counted, answer.contents = read.revision, read.counted, values
            answer.questions = tuple(each.id for each in asked[finding])
            db.session().add(answer)
        context.register()
        drafts.discard(assignment)
        stored.append(read)

    with context.storing():
        read = reads.submit(assignment, findings, beside=store, **details)
    # Unless this call made it, it was taken for a repeat by its ticks. An attempt may be undone.
    if read not in stored:
        known = of(read)
        is_same = known.keys() == contents.keys() and all(
            are_same(asked[id_], contents[id_], known[id_], context) for id_ in contents
        )
        context.unstore()
        if not is_same:
            raise reads.refusal_of_another(read)
    return read
