"""The other names that a column goes by, in every table that is read. The preferred come first."""

from collections.abc import Sequence

from radquorum.tables.spelling import fold

_STUDY_UID = ("study instance uid", "uid")
_ACCESSION = ("accession number", "accession no", "acc no", "acc")
_PATHS = ("file path", "path", "folder", "nifti")

OTHER_NAMES: dict[str, tuple[str, ...]] = {
    "case": (
        *("case id", "case name", "case number", "case no", "task", "task id", "item", "item id"),
        *("study", "study id", "study uid", *_STUDY_UID, "accession", *_ACCESSION[:-1]),
        *("exam id", "scan id", "image", "image id", "file", "file name", "name", "id", *_PATHS),
    ),
    "study_uid": (*_STUDY_UID, "study"),
    "accession": _ACCESSION,
    "file": ("file name", *_PATHS, "image"),
    "reader": (
        *("reader id", "reader name", "rater", "rater id", "annotator", "annotator id"),
        *("labeller", "labeller id", "labeler", "labeler id", "worker", "worker id", "performer"),
        *("radiologist", "radiologist id", "rad id", "observer", "observer id", "grader", "coder"),
        *("completed by", "reviewer", "judge", "user", "user id", "user name"),
    ),
    "finding": ("finding id", "finding name"),
    "findings": ("positives", "labels", "answers", "answer"),
    "label": ("vote", "answer", "rating", "response", "choice"),
    "truth": (
        *("ground truth", "true label", "gold", "gold label", "gold standard"),
        *("reference standard", "y true", "label"),
    ),
    "score": ("probability", "prediction", "y score", "y pred", "rating", "confidence"),
    "side": ("laterality",),
    "arm": ("modality", "modality id", "treatment"),
    "seconds": ("reading time", "reading seconds"),
    "patient": ("patient id", "mrn", "subject", "subject id", "participant id"),
    "age": ("patient age", "age years"),
    "sex": ("patient sex", "gender"),
    "site": ("centre", "center"),
    "date": ("study date", "exam date"),
    "report": ("report text", "radiology report"),
    "question": ("clinical question", "indication", "clinical history", "reason for study"),
    "use": ("purpose", "set", "kind", "stage"),
    "note": ("notes", "teaching note", "teaching notes"),
}


def spellings_of(column: str) -> list[str]:
    """The column's own name and then its others, each folded."""
    return [fold(name) for name in (column, *OTHER_NAMES.get(column, ()))]


def called(column: str, headers: Sequence[str]) -> list[str]:
    """The headers that can mean the column, the preferred one first."""
    return [each for name in spellings_of(column) for each in headers if fold(each) == name]


_KNOWN = frozenset(name for column in OTHER_NAMES for name in spellings_of(column))


def is_known(header: str) -> bool:
    """Whether a header is one of these, and so is not a reader's or a finding's name."""
    return fold(header) in _KNOWN
