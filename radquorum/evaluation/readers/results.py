"""What a reader study's analysis is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Literal

from radquorum.errors import InputError
from radquorum.evaluation.intervals import Bounds, Estimate, Inference
from radquorum.evaluation.readers.orh import Covariance

Method = Literal["ustat", "mle", "orh"]
MOST_SAMPLES = 10_000


@dataclass(frozen=True)
class Settings:
    """`positive_from` is the lowest score that counts as a call; see `analysis.usual_cut`."""

    method: Method = "ustat"
    covariance: Covariance = "jackknife"
    bootstrap: int = 0
    seed: int = 0
    positive_from: float | None = None
    auc_margin: float = 0.05
    mcc_margin: float = 0.1

    def __post_init__(self) -> None:
        if self.bootstrap and not 100 <= self.bootstrap <= MOST_SAMPLES:
            raise InputError(
                f"{self.bootstrap:,} bootstrap samples were asked for. "
                f"Ask for 100 to {MOST_SAMPLES:,}, or 0 for none."
            )


@dataclass
class Difference:
    """`q` is `p` after Benjamini–Hochberg across findings.

    Where the unbiased variance is negative there is no `ci` or `p`. `fallback` then holds the
    maximum-likelihood analysis, from which `q` and `verdicts` follow.
    """

    estimate: float | None = None
    variance: float | None = None
    df: float | None = None
    ci: Bounds | None = None
    p: float | None = None
    q: float | None = None
    verdicts: list[str] = field(default_factory=list)
    fallback: Inference | None = None
    bootstrap_ci: Bounds | None = None

    @property
    def tested(self) -> "Difference | Inference":
        return self.fallback or self

    def __str__(self) -> str:
        return str(Estimate(self.estimate, self.tested.ci))


@dataclass(frozen=True)
class ReaderAuc:
    reader: str
    auc: float
    variance: float


@dataclass
class Arm:
    """Means over readers. `roc` is the sensitivity at each of `analysis.ROC_GRID`."""

    arm: str
    auc: float | None = None
    variance: float | None = None
    df: float | None = None
    ci: Bounds | None = None
    mcc: Estimate | None = None
    precision: Estimate | None = None
    recall: Estimate | None = None
    specificity: Estimate | None = None
    readers: list[ReaderAuc] = field(default_factory=list)
    roc: list[float] = field(default_factory=list)


@dataclass
class ModelComparison:
    """The model minus the last arm's readers, each on the cases that both have scored."""

    auc: Estimate
    auc_difference: Difference
    unscored_cases: int
    roc: list[float]
    mcc: Estimate | None = None
    mcc_difference: Difference | None = None


@dataclass
class Finding:
    """Differences are the first arm minus the second. `reason` says why a figure is missing."""

    finding: str
    readers: int
    positives: int
    negatives: int
    arms: list[Arm]
    difference: Difference = field(default_factory=Difference)
    mcc_difference: Difference | None = None
    model: ModelComparison | None = None
    reason: str | None = None


@dataclass(frozen=True)
class ReadingTime:
    """Seconds for a case: the mean of the readers' means, and the median of all reads."""

    means: dict[str, Estimate]
    medians: dict[str, float]
    difference: Inference | None


@dataclass(frozen=True)
class ReaderAnalysis:
    settings: Settings
    arms: list[str]
    readers: int
    cases: int
    patients: int
    findings: list[Finding]
    reading_time: ReadingTime | None
    notes: list[str]
