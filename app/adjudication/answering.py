"""The part of an adjudicator's opinion that answers a dispute's questions."""

from collections.abc import Mapping
from typing import Any

from app.adjudication import concluding
from app.adjudication.models import Opinion, Review
from app.questions import answers, asking, settling, sides
from app.questions.context import Context
from app.questions.kinds import together
from app.work.models import Assignment
from radquorum.errors import InputError


class Prepared:
    """All that needs the masks themselves, which is done before the writer's turn."""

    def __init__(self, review: Review, given: Mapping[str, object] | None) -> None:
        self.context = Context(review.case)
        self.values: dict[str, Any] | None = None
        self._review = review
        if given is None:
            return
        if not (review.target and review.outcome):
            raise InputError("No answers are in dispute in this review. Leave them out.")
        self._questions = asking.of_target(review.target)
        self.values = settling.check(review.target, review.outcome, given, self.context)

    def repeats(self, earlier: Opinion) -> bool:
        if self.values is None or earlier.answers is None:
            return self.values is None
        return answers.are_same(self._questions, self.values, earlier.answers, self.context)

    def query_side(self) -> None:
        sides.query(self.values or {}, self.context)

    def agreeing(self, assignment: Assignment) -> int | None:
        """The id of a colleague's opinion on the review that says the same, within tolerance."""
        for other in concluding.given_on(self._review) if self.values is not None else ():
            if (
                other.assignment_id != assignment.id
                and other.answers is not None
                and together.agree(self._questions, self.values or {}, other.answers, self.context)
            ):
                return other.id
        return None
