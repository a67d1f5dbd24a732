"""Taking an adjudicator's answer, and revising it."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from app.adjudication import answering, auditing, concluding, disputes, reviews
from app.adjudication.models import Opinion, Reason, Review
from app.cases.identity import scrub
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Basis, Verdict
from app.projects.ontologies import versions
from app.questions import drafts
from app.questions.showing import Answers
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
    answers: Answers | None = Field(
        default=None, description="For a dispute. One that is not disputed may be left out."
    )
    confirmed: bool = Field(default=False, description="Keep a side that contradicts the mask.")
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
    prepared = answering.Prepared(reviews.of(assignment), answer.answers)
    answer = answer.model_copy(update={"note": scrub(assignment.case, answer.note)})
    seen = current(assignment) if assignment.state == State.SUBMITTED else None
    is_repeat = seen is not None and prepared.repeats(seen)
    if not (answer.confirmed or is_repeat):
        prepared.query_side()
    agrees_with = prepared.agreeing(assignment)
    with prepared.context.storing(), db.writing() as session:
        review, case = reviews.of(assignment), assignment.case
        earlier = current(assignment) if assignment.state == State.SUBMITTED else None
        if earlier is not seen:  # Another window got in first.
            is_repeat = earlier is not None and prepared.values in (None, earlier.answers)
        if (
            earlier
            and answer.replaces != earlier.revision
            and is_repeat
            and _repeats(earlier, answer)
        ):
            db.after_commit(prepared.context.unstore)
            return earlier
        offers.require_fit(assignment)
        if auditing.is_blind(assignment):
            raise ConflictError("An audit begins with your blind answer. Send that first.")
        version = answer.ontology_version or assignment.ontology_version
        tree = versions.tree(case.project, version)
        answer = _with_presence(answer, review, earlier)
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
        values = prepared.values
        if _spares_answers(review, tree, named, referred):
            if values is not None:
                raise InputError("A finding that is ruled out or passed on takes no answers.")
        elif earlier and values is None:
            values, agrees_with = earlier.answers, earlier.agrees_with
        elif values is None and review.is_pending and reviews.needs_answers(review):
            raise InputError("Give the answers that are in dispute, or rule the finding out.")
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
            answers=values,
            agrees_with=agrees_with,
            basis=answer.basis,
            note=answer.note,
            active_seconds=None if earlier else answer.active_seconds,
            counted=earlier.counted if earlier else leases.complete(assignment),
        )
        session.add(opinion)
        if review.outcome_id:
            prepared.context.register()
            drafts.discard(assignment)
        audit.record("case.revised" if earlier else "case.adjudicated", case.name, case.project_id)
        session.flush()
        if earlier and not review.is_pending:
            concluding.revise(review, touched)
    return opinion


def _with_presence(answer: Verdicts, review: Review, earlier: Opinion | None) -> Verdicts:
    """To answer a finding's questions is to say that it is there, if that is in question."""
    if answer.answers is None or review.target is None:
        return answer
    finding = review.target.finding
    doubted = (
        *(review.findings or ()),
        *((*earlier.verdicts, *earlier.referred) if earlier else ()),
    )
    if finding not in doubted or finding in answer.second_opinion:
        return answer
    return answer.model_copy(update={"verdicts": {finding: Verdict.PRESENT} | answer.verdicts})


def _spares_answers(
    review: Review, tree: Ontology, named: Mapping[str, Verdict], referred: set[str]
) -> bool:
    """The finding whose answers are in dispute is ruled out, or left to a colleague."""
    if review.target is None:
        return False
    verdict = decisions.implied(tree, named).get(review.target.finding, Verdict.PRESENT)
    return verdict != Verdict.PRESENT or review.target.finding in referred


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
        hint = "To call them all absent, send `rest_absent`." if review.is_in_full else ""
        raise InputError(f"This case still needs an answer on {listed}{more}.", hint=hint)


def _require_revisable(
    earlier: Opinion, review: Review, answer: Verdicts, tree: Ontology, touched: set[str]
) -> None:
    if answer.replaces != earlier.revision:
        raise ConflictError(
            "You have decided this case already. Open it from Your decisions to revise it.",
            hint=f"Or send `replaces`: {earlier.revision}.",
        )
    if not earlier.counted:
        raise ConflictError("Another adjudicator took this case over, and only they can revise it.")
    if not (
        answer.verdicts or answer.second_opinion or answer.rest_absent or answer.answers is not None
    ):
        raise InputError("A revision names at least one finding.")
    if answer.answers is not None and not disputes.has_say(review):
        raise ConflictError(
            "These answers have changed or been decided again since. A manager can send them back."
        )
    said, ruling = decisions.implied(tree, answer.verdicts), decisions.of_case(review.case)
    closed = touched & concluding.decided_since(review)
    if against := [id_ for id_ in closed if said.get(id_) != ruling.get(id_)]:
        raise ConflictError(
            f"{tree[min(against)].name} has been decided again since. Whoever did that can revise "
            "it, or a manager can send it back."
        )
