"""Whether a person's name is in use as the name of a disease, a part of the body or a device."""

import re

from app.cases.scrubbing import cues
from app.cases.scrubbing.lexicon import Kind
from app.cases.scrubbing.passage import Passage

_WITHIN_TERM = re.compile(r"['’]? ?|[-–/]| [-–&] ")


def _stands_alone(passage: Passage, index: int) -> bool:
    """Nobody we know of is called Chiari, and nobody at all Arnold-Chiari."""
    before, word, after = passage.at(index - 1), passage.at(index), passage.at(index + 1)
    if not word.entry.is_name and before.folded not in cues.BEFORE_PLACES:
        return True
    return any(
        gap in ("-", "–") and other.entry.kind is Kind.EPONYM and not other.entry.is_name
        for other, gap in ((after, after.gap), (before, word.gap))
    )


def is_eponym(passage: Passage, index: int) -> bool:
    """Whether it names a thing of medicine here, as in "Le Fort II" or "foramen of Monro"."""
    word, is_listed = passage.words[index], passage.words[index].entry.kind is Kind.EPONYM
    if passage.at(index - 1).folded == "of" and passage.at(index - 2).folded in cues.NAMED_AFTER:
        return is_listed or not word.entry.is_name
    if is_listed and (word.is_possessive or _stands_alone(passage, index)):
        return True
    for ahead in range(index + 1, index + 6):
        last, following = passage.at(ahead - 1), passage.at(ahead)
        if not _WITHIN_TERM.fullmatch(following.gap) or following.label:
            return False
        if following.folded in cues.SURE_HEADS:
            return is_listed or not (word.entry.is_name and last.is_possessive)
        if following.folded in cues.HEADS:
            is_grade = cues.GRADE.fullmatch(passage.at(ahead + 1).written)
            is_graded = is_grade and following.folded in ("type", "stage", "class")
            return bool(is_listed or is_graded or not (word.entry.is_name or last.is_possessive))
        if following.written.isdigit() and passage.at(ahead + 1).folded in cues.DOSES:
            return ahead == index + 1
        if cues.GRADE.fullmatch(following.written):
            return is_listed
        is_partner = following.gap in "-–" or following.entry.kind is Kind.EPONYM
        is_between = not following.is_grammar and (
            following.is_clinical
            or (following.written.islower() and not following.folded.endswith(("ed", "s")))
        )
        if not (is_partner or (is_listed and (is_between or following.folded in cues.JOINS))):
            return False
    return False
