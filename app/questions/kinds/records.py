"""What kinds give to pages, releases and the dashboard."""

from typing import Literal, NamedTuple, NotRequired

from pydantic import JsonValue
from typing_extensions import TypedDict

from ontology import Mark, QuestionKind
from ontology.question import OptionRecord

Editor = Literal["one", "several", "number", "slice", "mask", "lesions"]

#: Why something is in dispute.
REASONS = {
    "not-seen": "A reader did not see it, so the others' answers need a check even if it is there",
    "unanswered": "No reader answered a question",
    "unsure": "Most readers could not tell",
    "choice": "Readers chose differently",
    "grade": "The grade is disputed",
    "number": "The measurements are far apart",
    "slice": "The key slices are far apart",
    "side": "The side is disputed",
    "overlap": "The masks overlap poorly",
    "lone-lesion": "A lesion that only one reader drew",
    "missed-lesion": "A lesion that some readers did not mark",
    "manager": "A manager asked for a second look",
    "test": "A test case's answers are always adjudicated",
}


class AskedOfLesion(TypedDict):
    id: str
    kind: QuestionKind
    name: str
    definition: str
    editor: Editor
    options: list[OptionRecord]
    unit: str
    min: float | None
    max: float | None
    #: A saved length may fill it in.
    from_length: bool
    mark: Mark | None
    depends_on: str | None
    if_answer: list[str]
    series: int


class AskedQuestion(AskedOfLesion):
    """A question, with all that its editor needs."""

    questions: list[AskedOfLesion]


class MaskPair(TypedDict):
    readers: list[str]
    dice: float
    #: Its `mean`, `percentile_95` and `greatest`.
    surface_distance_mm: dict[str, float] | None


class LoneLesion(TypedDict):
    reader: str
    volume_ml: float
    #: Slice, row and column.
    voxel: list[int]


class PlainFigures(TypedDict):
    #: It is in dispute if there are any.
    reasons: list[str]
    votes: int
    score: NotRequired[float]
    #: A number's 95% interval.
    low: NotRequired[float]
    high: NotRequired[float]
    pairs: NotRequired[list[MaskPair]]
    lone_lesions: NotRequired[list[LoneLesion]]


class Candidate(TypedDict):
    """Marks by different readers that are of one lesion, real or not."""

    lesion: dict[str, JsonValue]
    centre: list[float]
    score: float
    is_real: bool
    #: For each reader who marked it, its place in their list.
    marks: dict[str, int]
    reasons: list[str]
    figures: dict[str, PlainFigures]


class Figures(PlainFigures):
    """How readers' answers to one question were combined."""

    candidates: NotRequired[list[Candidate]]


class Overlap(NamedTuple):
    """One reader's mask: the means against the other readers', and STAPLE's sensitivity."""

    reader: str
    dice: float
    surface_mm: float
    sensitivity: float | None


class Comparison(NamedTuple):
    """An answer against a key: how many things it has right and wrong, and how near it came."""

    right: int
    wrong: int
    #: From 0 to 1.
    credit: float

    @property
    def agrees(self) -> bool:
        return not self.wrong

    @classmethod
    def of(cls, agrees: bool, credit: float | None = None) -> "Comparison":
        return cls(int(agrees), int(not agrees), float(agrees if credit is None else credit))


class AnswerRow(NamedTuple):
    """One answer in a table. Places are in LPS mm."""

    #: For a lesion's question, `QUESTION/ITS_QUESTION`.
    question: str
    lesion: int | None = None
    #: None for "cannot tell".
    value: str | None = None
    number: float | None = None
    unit: str | None = None
    score: float | None = None
    low: float | None = None
    high: float | None = None
    votes: int | None = None
    slice: int | None = None
    x: float | None = None
    y: float | None = None
    z: float | None = None
    volume_ml: float | None = None
    series_id: int | None = None
    mask_key: str | None = None
    probability_key: str | None = None


class LesionRow(NamedTuple):
    """One lesion in a table: its centre, and a diameter's ends or a box's corners, in LPS mm."""

    question: str
    #: From 1.
    lesion: int
    mark: str
    series_id: int
    x: float
    y: float
    z: float
    diameter_mm: float | None
    x1: float | None = None
    y1: float | None = None
    z1: float | None = None
    x2: float | None = None
    y2: float | None = None
    z2: float | None = None
    score: float | None = None
    readers: int | None = None
    marked_by: tuple[str, ...] = ()
    volume_ml: float | None = None
    mask_key: str | None = None
    probability_key: str | None = None


class Measure(NamedTuple):
    """A figure of agreement between readers, with its 95% interval or limits if it has any."""

    question: str
    name: str
    value: float
    low: float | None
    high: float | None
    cases: int
    finding: str = ""
