"""Taking an adjudicator's answer, and revising it."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from app.adjudication import auditing, concluding, reviews
from app.adjudication.models import Opinion, Reason, Review
from app.cases.identity import scrub
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Basis, Verdict
from app.projects.ontologies import versions
from app.work import leases, offers
from app.work.models import Assignment, State
from app.work.routes import Submission
from ontology import Ontology
from radquorum.errors import InputError

#: PostgreSQL stores no NUL.
Note = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]


class Verdicts(Submission):
    """What an adjudicator sends."""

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


def submit(assignment: Assignment, answer: Verdicts) -> Opinion:
    """Store an opinion and act on it. A repeat changes nothing; a revision names the last one."""
    with db.writing() as session:
        review, case = reviews.of(assignment), assignment.case
        answer = answer.model_copy(update={"note": scrub(case, answer.note)})
        earlier = current(assignment) if assignment.state == State.SUBMITTED else None
        if earlier and answer.replaces != earlier.revision and _repeats(earlier, answer):
            return earlier
        offers.require_fit(assignment)
        if auditing.is_blind(assignment):
            raise ConflictError("An audit begins with your blind answer. Send that first.")
        version = answer.ontology_version or assignment.ontology_version
        tree = versions.tree(case.project, version)
        named, referred = _spell_out(answer, review, tree, assignment)
        changed, touched = named, {*decisions.implied(tree, named), *named, *referred}
        if earlier:
            _require_revisable(earlier, review, answer, tree, touched)
            kept = {id_: Verdict(v) for id_, v in earlier.verdicts.items() if id_ not in referred}
            named, referred = _over(tree, kept, named), referred | (set(earlier.referred) - touched)
            decisions.implied(tree, named)  # Refuses one that contradicts itself.
        after = decisions.preview(case, tree, named if review.is_pending else changed)
        if earlier is None:
            _require_enough(review, tree, named, referred, after)
        opinion = Opinion(
            project_id=case.project_id,
            assignment=assignment,
            member_id=assignment.member_id,
            queue=review.queue,
            review=review,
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
        if earlier and not review.is_pending:
            concluding.revise(review, touched)
    return opinion


def _repeats(earlier: Opinion, answer: Verdicts) -> bool:
    return (
        answer.verdicts.items() <= earlier.verdicts.items()
        and set(answer.second_opinion) <= set(earlier.referred)
        and (answer.basis, answer.note) == (earlier.basis, earlier.note)
    )


def _spell_out(
    answer: Verdicts, review: Review, tree: Ontology, assignment: Assignment
) -> tuple[dict[str, Verdict], set[str]]:
    """The verdicts with all that they stand for spelt out, and the findings passed on."""
    named, referred = dict(answer.verdicts), set(answer.second_opinion)
    # As on the screen, an absent parent makes absent whatever was decided below it before.
    ruled_out = [id_ for id_, each in named.items() if each == Verdict.ABSENT and id_ in tree]
    below = {id_ for parent in ruled_out for id_ in tree.descendants(parent, retired=True)}
    for finding, verdict in decisions.of_case(review.case).items():
        if finding in below and verdict != Verdict.ABSENT:
            named.setdefault(finding, Verdict.ABSENT)
    for finding in referred:
        if finding not in tree or tree[finding].retired:
            raise InputError(f"{finding[:100]!r} is not a finding of {tree.name}. Use an id.")
    if both := referred.intersection(decisions.implied(tree, named)):
        raise InputError(
            f"{tree[min(both)].name} is both decided and sent for a second opinion. Choose one."
        )
    if referred and not concluding.has_fresh_adjudicator(review, assignment.member):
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


def _over(
    tree: Ontology, earlier: Mapping[str, Verdict], named: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """A revision's verdicts, with the earlier ones that they do not contradict."""
    kept = dict(earlier)
    for finding, verdict in named.items():
        for above in tree.ancestors(finding):
            if (
                kept.get(above) in decisions.OVERTAKEN[verdict]
                and kept.pop(above) == Verdict.ABSENT
            ):
                kept = dict.fromkeys(tree.leaves_under(above), Verdict.ABSENT) | kept
        if verdict == Verdict.ABSENT:
            below = kept.keys() & set(tree.descendants(finding, retired=True))
            kept |= dict.fromkeys(below, Verdict.ABSENT)
    return kept | dict(named)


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
    answered = after if review.reason == Reason.ROUTINE else decisions.implied(tree, named)
    passed_on = tree.present(referred)
    if left := [each for each in asked if each not in answered and each not in passed_on]:
        listed = ", ".join(tree[each].name for each in left[:3])
        more = f" and {len(left) - 3} more" if left[3:] else ""
        remedy = " To call them all absent, send `rest_absent`." if review.is_in_full else ""
        raise InputError(f"This case still needs an answer on {listed}{more}.{remedy}")


def _require_revisable(
    earlier: Opinion, review: Review, answer: Verdicts, tree: Ontology, touched: set[str]
) -> None:
    if answer.replaces != earlier.revision:
        raise ConflictError(
            f"You have decided this case already. A revision replaces revision {earlier.revision}."
        )
    if not earlier.counted:
        raise ConflictError("Another adjudicator took this case over, and only they can revise it.")
    if not (answer.verdicts or answer.second_opinion or answer.rest_absent):
        raise InputError("A revision names at least one finding.")
    said, ruling = decisions.implied(tree, answer.verdicts), decisions.of_case(review.case)
    closed = touched & concluding.decided_since(review)
    if against := [id_ for id_ in closed if said.get(id_) != ruling.get(id_)]:
        raise ConflictError(
            f"{tree[min(against)].name} has been decided again since. Whoever did that can revise "
            "it, or a manager can send it back."
        )
