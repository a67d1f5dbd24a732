"""Taking an adjudicator's answer, and revising it."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from app.adjudication import auditing, reviews, settling
from app.adjudication.models import Opinion, Reason, Review
from app.cases.identity import scrub
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Basis, Verdict
from app.projects.ontologies import versions
from app.work import leases
from app.work.models import Assignment, State
from ontology import Ontology
from radquorum.errors import InputError

#: PostgreSQL stores no NUL.
Note = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    verdicts: dict[str, Verdict] = Field(default={}, max_length=5000, description="By finding id.")
    rest_absent: bool = Field(default=False, description="Every other undecided leaf is absent.")
    second_opinion: list[str] = Field(
        default=[], max_length=5000, description="Findings for another adjudicator to decide."
    )
    basis: Basis = Basis.STUDY
    note: Note = ""
    replaces: int | None = Field(default=None, description="The revision that this one revises.")
    ontology_version: int | None = Field(
        default=None, ge=1, le=10**9, description="The one on screen."
    )
    active_seconds: float | None = Field(default=None, ge=0, le=1e6)


def current(assignment: Assignment) -> Opinion | None:
    query = select(Opinion).filter_by(assignment_id=assignment.id)
    return db.session().scalar(query.order_by(Opinion.revision.desc()).limit(1))


def submit(assignment: Assignment, answer: Answer) -> Opinion:
    """Store an opinion and act on it. A repeat changes nothing; a revision names the last one."""
    with db.writing() as session:
        review, case = reviews.of(assignment), assignment.case
        answer = answer.model_copy(update={"note": scrub(case, answer.note)})
        earlier = current(assignment) if assignment.state == State.SUBMITTED else None
        if earlier and answer.replaces != earlier.revision and _repeats(earlier, answer):
            return earlier
        reviews.require_unmet(assignment)
        if auditing.is_blind(assignment):
            raise ConflictError("An audit begins with your blind answer. Send that first.")
        version = answer.ontology_version or assignment.ontology_version
        tree = versions.tree(case.project, version)
        named, referred = _spell_out(answer, review, tree, assignment)
        changed, passed_on = dict(named), set(referred)
        if earlier:
            _require_revisable(earlier, review, answer)
            kept = {id_: each for id_, each in earlier.verdicts.items() if id_ not in referred}
            named, referred = kept | named, referred | (set(earlier.referred) - set(named))
        after = decisions.preview(case, tree, named if review.is_pending else changed)
        if earlier is None:
            _require_enough(review, tree, named, referred, after)
        opinion = Opinion(
            project_id=case.project_id,
            assignment=assignment,
            member_id=assignment.member_id,
            queue=review.queue,
            thread=review.thread,
            revision=earlier.revision + 1 if earlier else 1,
            ontology_version=version,
            verdicts=named,
            referred=tuple(sorted(referred)),
            basis=answer.basis,
            note=answer.note,
            active_seconds=None if earlier else answer.active_seconds,
            counted=earlier.counted if earlier else leases.complete(assignment),
        )
        session.add(opinion)
        audit.record("case.revised" if earlier else "case.adjudicated", case.name, case.project_id)
        session.flush()
        if review.is_pending:
            settling.settle_if_answered(review)
        elif earlier:
            settling.act(review, [opinion], changed, passed_on)
    return opinion


def _repeats(earlier: Opinion, answer: Answer) -> bool:
    return (
        answer.verdicts.items() <= earlier.verdicts.items()
        and set(answer.second_opinion) <= set(earlier.referred)
        and (answer.basis, answer.note) == (earlier.basis, earlier.note)
    )


def _spell_out(
    answer: Answer, review: Review, tree: Ontology, assignment: Assignment
) -> tuple[dict[str, Verdict], set[str]]:
    """The verdicts, with `rest_absent` spelt out, and the findings that are passed on."""
    named, referred = dict(answer.verdicts), set(answer.second_opinion)
    for finding in referred:
        if finding not in tree or tree[finding].retired:
            raise InputError(f"{finding[:100]!r} is not a finding of {tree.name}. Use an id.")
    if both := referred.intersection(decisions.implied(tree, named)):
        raise InputError(
            f"{tree[min(both)].name} is both decided and sent for a second opinion. Choose one."
        )
    if referred and not settling.has_fresh_adjudicator(review, assignment.member):
        raise ConflictError(
            "No other adjudicator is left to ask. Decide it, answer indeterminate, or defer the "
            "case until a manager has added one."
        )
    if answer.rest_absent:
        decided = decisions.preview(review.case, tree, named)
        for leaf in tree.leaves:
            above = tree.ancestors(leaf)
            if leaf not in decided and referred.isdisjoint((leaf, *above)):
                unsure = any(decided.get(each) == Verdict.INDETERMINATE for each in above)
                named[leaf] = Verdict.INDETERMINATE if unsure else Verdict.ABSENT
    if review.is_in_full:
        decided = decisions.preview(review.case, tree, named)
        below = {leaf for each in referred for leaf in tree.leaves_under(each)}
        referred |= below.difference(decided)
    return named, referred


def _require_enough(
    review: Review,
    tree: Ontology,
    named: Mapping[str, Verdict],
    referred: set[str],
    after: Mapping[str, Verdict],
) -> None:
    asked = reviews.asked(review, tree, decisions.of_case(review.case))
    if asked and not (named or referred):
        raise InputError("A decision names at least one finding.")
    if review.reason == Reason.ROUTINE and not review.is_in_full:
        return  # What is left out stays contested.
    answered = after if review.is_in_full else decisions.implied(tree, named)
    if left := [each for each in asked if each not in answered and each not in referred]:
        listed = ", ".join(tree[each].name for each in left[:3])
        more = f" and {len(left) - 3} more" if left[3:] else ""
        remedy = " To call them all absent, send `rest_absent`." if review.is_in_full else ""
        raise InputError(f"This case still needs an answer on {listed}{more}.{remedy}")


def _require_revisable(earlier: Opinion, review: Review, answer: Answer) -> None:
    if answer.replaces != earlier.revision:
        raise ConflictError(
            f"You have decided this case. To revise that, send `replaces`: {earlier.revision}."
        )
    if not earlier.counted:
        raise ConflictError("Another adjudicator took this case over, and only they can revise it.")
    if not (answer.verdicts or answer.second_opinion or answer.rest_absent):
        raise InputError("A revision names at least one finding.")
    named = {*answer.verdicts, *answer.second_opinion}
    later = select(Review).filter_by(case_id=review.case_id).where(Review.task_id > review.task_id)
    for other in db.session().scalars(later.where(Review.origin.is_not(None))):
        if not (taken := named.intersection(other.task.findings or ())):
            continue
        if other.is_pending:
            raise ConflictError(f"{min(taken)} is with another adjudicator. Wait for their answer.")
        if other.reason == Reason.CONFLICT and other.origin == review.thread:
            raise ConflictError(
                f"A third adjudicator has settled {min(taken)}. They can revise it, or a manager "
                "can send it back."
            )
