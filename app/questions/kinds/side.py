"""The patient's left or right, both, or the midline: a choice whose options are fixed."""

from collections.abc import Mapping

from app.questions.context import Context
from app.questions.kinds.choice import Choice
from app.questions.kinds.records import AskedQuestion
from ontology import QuestionKind


class Side(Choice, kind=QuestionKind.SIDE):
    def described(self, series: int) -> AskedQuestion:
        found = super().described(series)
        found["options"] = [{"value": v, "name": v.capitalize()} for v in self.question.values]
        return found

    def is_doubtful(
        self, best: str, score: float, votes: Mapping[str, str], context: Context
    ) -> bool:
        return score < context.settings.least_side_score
