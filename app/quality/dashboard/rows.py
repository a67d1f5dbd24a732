"""The rows of the dashboard's tables, as the API gives them."""

from datetime import date
from typing import NotRequired

from typing_extensions import TypedDict

from app.projects.models import Gate
from app.quality.statements import Statement


class SummaryRow(TypedDict):
    cases: int
    cases_finished: int
    reads: int
    reads_to_go: int
    reads_a_day: float
    projected_end: date | None
    extra_reads: int
    extra_reads_allowed: int


class DayRow(TypedDict):
    day: date
    reads: int
    cases_finished: int
    total_finished: int


class ReaderRow(TypedDict):
    reader: str
    pseudonym: str
    gate: Gate | None
    gate_findings: int | None
    excluded_because: str | None
    reads: int
    reads_last_7_days: int
    reads_a_working_day: float | None
    median_seconds: float | None
    share_viewed: float | None
    #: With under half of the slices viewed, and with none. Assessment reads count too.
    reads_mostly_unseen: NotRequired[int]
    reads_with_no_image: NotRequired[int]
    gold_cases: int
    skips: int
    gold_f1: float | None
    gold_drift: float | None
    gold_sensitivity: float | None
    gold_specificity: float | None
    f1: float | None
    drift: float | None
    sensitivity: float | None
    specificity: float | None
    gold_answers: int
    gold_answers_agreeing: float | None
    masks_drawn: NotRequired[float | None]
    mask_dice: NotRequired[float | None]
    mask_surface_mm: NotRequired[float | None]
    side_agreement: NotRequired[float | None]


class WeekRow(TypedDict):
    reader: str
    week: date
    reads: int
    median_seconds: float | None
    f1: float | None
    gold_f1: float | None


class FindingRow(TypedDict):
    finding: str
    name: str
    is_leaf: bool
    cases: int
    positives: int
    prevalence: float | None
    fleiss_kappa: float | None
    krippendorff_alpha: float | None
    gwet_ac1: float | None
    confused_with: list[str]
    confusions: list[int]


class QuestionRow(TypedDict):
    finding: str
    question: str
    name: str
    positives: int
    agreed: int
    adjudicated: int
    no_answer_possible: int
    unfinished: int


class MeasureRow(TypedDict):
    """Of agreement between readers, or of one reader's habits."""

    reader: NotRequired[str]
    finding: str
    question: str
    name: str
    measure: str
    value: float
    low: float | None
    high: float | None
    cases: int


class StatementRow(Statement):
    reader: str


Row = (
    SummaryRow | DayRow | ReaderRow | WeekRow | FindingRow | QuestionRow | MeasureRow | StatementRow
)
