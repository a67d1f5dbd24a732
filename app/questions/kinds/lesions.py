"""A list of lesions, each with a mark and `answers` of its own.

Readers' marks are first matched, one from each at most. Each group is then scored for being real,
with everyone who did not mark it as a vote against, and its marks and answers are combined.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from app.imaging.masks.mask import MAX_MARKED_VOXELS
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.kinds.base import Combined, Kind, Panel, Stored, Value, of
from app.questions.kinds.choices import NO, WHETHER, YES
from app.questions.kinds.marks import DIAMETER, MARKS, Point
from app.questions.kinds.records import AnswerRow, AskedQuestion, Comparison, LesionRow, Measure
from ontology import Mark, QuestionKind
from radquorum.errors import InputError

MOST_LESIONS = 100
#: Stands for an adjudicator, or a key, among readers' pseudonyms.
_DECIDED = ""

#: One lesion's marks: by reader, its place in their list.
Group = dict[str, int]


class _Habits(NamedTuple):
    whether: Any
    diameter: Any
    answers: dict[str, Any]


def _match(panels: Sequence[Mapping[str, Sequence[Value]]]) -> list[list[Group]]:
    """For each panel's lists of lesions, the groups. All are matched in one go."""
    from consensus.marks.matching import match_marks  # SciPy is slow to load.

    marks = [
        (number, by, at, lesion["centre"], lesion["span"])
        for number, lists in enumerate(panels)
        for by, lesions in lists.items()
        for at, lesion in enumerate(lesions)
    ]
    groups = [defaultdict[int, Group](dict) for _ in panels]
    if marks:
        numbers, readers, places, centres, spans = zip(*marks, strict=True)
        found = match_marks(numbers, readers, centres, spans).tolist()
        for number, by, at, lesion in zip(numbers, readers, places, found, strict=True):
            groups[number][lesion][by] = at
    return [list(each.values()) for each in groups]


def _by_lesion(panels: Sequence[Panel]) -> tuple[list[Panel], list[Panel]]:
    """A panel for each matched lesion: of whether it is there, and of its readers' lesions."""
    lists = [{**panel.votes, _DECIDED: panel.decided or []} for panel in panels]
    whether, marked = [], []
    for panel, own, groups in zip(panels, lists, _match(lists), strict=True):
        for group in groups:
            truth = None if panel.decided is None else YES if _DECIDED in group else NO
            whether.append(Panel({by: YES if by in group else NO for by in panel.votes}, truth))
            lesions = {by: own[by][at] for by, at in group.items()}
            decided = lesions.pop(_DECIDED, None)
            marked.append(Panel(lesions, decided))
    return whether, marked


def _answers(marked: Sequence[Panel]) -> list[Panel]:
    return together.narrowed(marked, "answers")


class Lesions(Kind, kind=QuestionKind.LESIONS):
    editor = "lesions"
    is_drawn = True

    @property
    def _mark(self) -> Point:
        return MARKS[self.question.mark or Mark.POINT](self.question)

    def described(self, series: int) -> AskedQuestion:
        found = super().described(series)
        found["questions"] = [of(each).described(series) for each in self.question.questions]
        for each in found["questions"]:
            del each["questions"]  # type: ignore[typeddict-item]
        return found

    def check(self, given: object, context: Context) -> list[Value]:
        if not isinstance(given, list) or len(given) > MOST_LESIONS:
            raise self.refusal(f"give a list of up to {MOST_LESIONS} lesions.")
        lesions, voxels = [], 0
        for number, each in enumerate(given, 1):
            try:
                lesions.append(lesion := self._check_one(each, context))
            except InputError as error:
                raise InputError(f"{self.question.name}, lesion {number}: {error}") from error
            voxels += context.mask(lesion["mask"]["key"]).count if "mask" in lesion else 0
            if voxels > MAX_MARKED_VOXELS:
                raise self.refusal(f"the masks may have {MAX_MARKED_VOXELS:,} voxels in all.")
        return lesions

    def _check_one(self, given: object, context: Context) -> Value:
        field = self._mark.field
        if not isinstance(given, dict) or given.keys() - {"answers"} != {field}:
            raise InputError(f"give its `{field}` and its `answers`, and nothing else.")
        if not isinstance(answers := given.get("answers", {}), dict):
            raise InputError("give its `answers` by the ids of its questions.")
        mark = self._mark.check(given[field], context)
        return mark | {"answers": together.check(self.question.questions, answers, context)}

    def shown(self, value: list[Value], context: Context) -> list[Any]:
        return [
            {
                self._mark.field: self._mark.shown(lesion, context),
                "answers": together.shown(self.question.questions, lesion["answers"], context),
            }
            for lesion in value
        ]

    def shown_figures(self, figures: Stored, context: Context) -> Any:
        candidates = [
            {name: each[name] for name in ("score", "is_real", "marks", "reasons", "figures")}
            | {"lesion": self.shown([each["lesion"]], context)[0]}
            | {"centre": each["lesion"]["centre"]}
            for each in figures.get("candidates", ())
        ]
        return {**figures, "candidates": candidates}

    def text(self, value: list[Value]) -> str:
        def one(lesion: Value) -> str:
            size = [f"{lesion['diameter']:.1f} mm"] if lesion["diameter"] else []
            texts = together.texts(self.question.questions, lesion["answers"])
            return ", ".join([*size, *(text for _, text in texts)])

        counted = f"{len(value)} lesion{'s' * (len(value) != 1)}"
        details = "; ".join(filter(None, map(one, value[:5]))) + "; …" * (len(value) > 5)
        return f"{counted} ({details})" if details else counted

    def takes_mask(self, *, of_lesion: bool) -> bool:
        return of_lesion and self.question.mark == Mark.MASK

    def masks(self, value: list[Value]) -> dict[str, str]:
        return {str(at): one["mask"]["key"] for at, one in enumerate(value) if "mask" in one}

    def learn(self, panels: Sequence[Panel]) -> _Habits:
        whether, marked = _by_lesion(panels)
        # Nobody marks what everybody passes over. Without one such place for each case, the model
        # would have no negatives, and would take every mark for real.
        whether += [Panel(dict.fromkeys(panel.votes, NO)) for panel in panels]
        answers = _answers(marked)
        return _Habits(
            WHETHER.learn(whether),
            together.learn(DIAMETER.question, marked) if self.question.mark == "diameter" else None,
            {each.id: together.learn(each, answers) for each in self.question.questions},
        )

    def combine(self, votes: Mapping[str, Value], habits: _Habits, context: Context) -> Combined:
        """The lesions come in the order of their scores."""
        if habits.diameter is None and self.question.mark == "diameter":
            habits = self.learn([Panel(votes)])
        found = [self._candidate(group, votes, habits, context) for group in _match([votes])[0]]
        found.sort(key=lambda each: (-round(each.figures["score"], 6), each.value["centre"]))
        candidates = [{"lesion": e.value, "reasons": e.reasons} | e.figures for e in found]
        return Combined(
            [each.value for each in found if each.figures["is_real"]],
            list(dict.fromkeys(why for each in found for why in each.reasons)),
            {"candidates": candidates},
            [overlap for each in found for overlap in each.overlaps],
        )

    def _candidate(
        self, group: Group, votes: Mapping[str, Value], habits: _Habits, context: Context
    ) -> Combined:
        lesions = {by: votes[by][at] for by, at in group.items()}
        whether = {by: YES if by in group else NO for by in votes}
        score, is_shared = WHETHER.scores(whether, habits.whether)[YES], len(group) == len(votes)
        mark = self._mark.combine(lesions, habits.diameter, context)
        answers = together.combine(
            self.question.questions,
            {by: lesion["answers"] for by, lesion in lesions.items()},
            lambda question: habits.answers[question.id],
            context,
        )
        # A lesion that someone marked is dropped only by an adjudicator, as a miss costs the most.
        is_sure = is_shared or (
            2 * len(group) > len(votes) and score >= context.settings.least_score
        )
        doubt = [] if is_sure else ["missed-lesion" if len(group) > 1 else "lone-lesion"]
        figures = {"score": score, "is_real": is_shared or score > 0.5, "marks": group}
        return Combined(
            mark.value | {"answers": answers.values},
            list(dict.fromkeys([*doubt, *mark.reasons, *answers.reasons])),
            figures | {"figures": answers.figures} | mark.figures,
            mark.overlaps,
        )

    def compare(self, value: list[Value], key: list[Value], context: Context) -> Comparison:
        """One for each lesion that is found, missed or false, and for all that is said of it."""
        found: list[Comparison] = []
        for group in _match([{"given": value, _DECIDED: key}])[0]:
            found.append(Comparison.of(len(group) == 2))
            if len(group) == 2:
                one, right = value[group["given"]], key[group[_DECIDED]]
                found += self._mark.compare(one, right, context)
                found += together.compare(
                    self.question.questions, one["answers"], right["answers"], context
                ).values()
        if not found:
            return Comparison.of(True)
        right, wrong, credit = map(sum, zip(*found, strict=True))
        return Comparison(right, wrong, credit / len(found))

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        _, marked = _by_lesion([Panel(panel.votes) for panel in panels])
        pairs = sum(len(each.votes) * (len(each.votes) - 1) for each in marked)
        chances = sum(len(own) * (len(p.votes) - 1) for p in panels for own in p.votes.values())
        if chances:
            yield from self.measure("Marks that a colleague shares", len(marked), pairs / chances)
        own = together.agreement(self.question.questions, _answers(marked))
        for each in (*together.agreement([DIAMETER.question], marked), *own):
            yield each._replace(question=f"{self.question.id}/{each.question}")

    def of_readers(self, panels: Sequence[Panel]) -> Iterator[tuple[str, Measure]]:
        """For each reader, a lesion is real if it was decided so, or if most others marked it."""
        found, false = [], []
        for panel in panels:
            places = _by_lesion([panel])[0]
            for by in panel.votes:
                real = [2 * p.others(by).count(YES) > len(p.others(by)) for p in places]
                marked = [p.votes[by] == YES for p in places]
                found += [
                    (by, float(m)) for m, is_real in zip(marked, real, strict=True) if is_real
                ]
                alone = (m and YES not in p.others(by) for m, p in zip(marked, places, strict=True))
                false.append((by, float(sum(alone))))
        yield from self.means("Lesion sensitivity", found)
        yield from self.means("Lone marks a case", false)
        lesions = _by_lesion(panels)[1]
        own = together.of_readers(self.question.questions, _answers(lesions))
        for by, each in (*together.of_readers([DIAMETER.question], lesions), *own):
            yield by, each._replace(question=f"{self.question.id}/{each.question}")

    def _with_candidates(self, value: list[Value], figures: Stored) -> list[tuple[Value, Stored]]:
        """An adjudicator's lesions are matched to the readers' again."""
        candidates = figures.get("candidates", [])
        real = [each for each in candidates if each["is_real"]]
        if [each["lesion"] for each in real] == value:
            return list(zip(value, real, strict=True))
        theirs = [each["lesion"] for each in candidates]
        groups = _match([{"readers": theirs, _DECIDED: value}])[0] if theirs else []
        known = {g[_DECIDED]: candidates[g["readers"]] for g in groups if len(g) == 2}
        return [(lesion, known.get(at, {})) for at, lesion in enumerate(value)]

    def rows(self, value: list[Value], figures: Stored) -> Iterator[AnswerRow]:
        """The count of lesions, and then each one's answers."""
        yield self.row(figures, value=str(len(value)), number=float(len(value)))
        for number, (lesion, own) in enumerate(self._with_candidates(value, figures), 1):
            asked = self.question.questions
            for row in together.rows(asked, lesion["answers"], own.get("figures", {})):
                yield row._replace(question=f"{self.question.id}/{row.question}", lesion=number)

    def lesions(self, value: list[Value], figures: Stored) -> Iterator[LesionRow]:
        for number, (lesion, own) in enumerate(self._with_candidates(value, figures), 1):
            points, mask = lesion.get("points", ()), lesion.get("mask", {})
            (x, y, z), ends = lesion["centre"], [*points[0], *points[1]] if points[1:] else []
            row = LesionRow(
                *(self.question.id, number, str(self.question.mark), lesion["series"]),
                *(x, y, z, lesion["diameter"], *ends),
            )
            yield row._replace(
                score=own.get("score"),
                readers=len(own.get("marks", ())) if figures else None,
                marked_by=tuple(sorted(own.get("marks", ()))),
                volume_ml=mask.get("volume_ml"),
                mask_key=mask.get("key"),
                probability_key=own.get("probability"),
            )
