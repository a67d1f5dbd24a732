"""What a reader study's analysis answers."""

from dataclasses import asdict, dataclass, field

from radquorum.evaluation.intervals import Bounds, Estimate, Inference, verdicts
from radquorum.evaluation.options import Comparison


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

    @classmethod
    def of(
        cls, result: Inference, margin: float, fallback: Inference | None = None
    ) -> "Difference":
        conclusions = verdicts((fallback or result).ci, margin)
        return cls(**asdict(result), verdicts=conclusions, fallback=fallback)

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
    name: str
    criticality: int | None
    is_parent: bool
    readers: int
    positives: int
    negatives: int
    arms: list[Arm]
    difference: Difference = field(default_factory=Difference)
    mcc_difference: Difference | None = None
    model: ModelComparison | None = None
    reason: str | None = None


@dataclass
class Mean:
    """`figure` (`auc` or `mcc`) averaged `over` the `parents` or the `leaves` that have one.

    The model may cover fewer findings. Its difference is from the last arm's readers on those.
    """

    over: str
    figure: str
    findings: int
    arms: dict[str, Estimate]
    difference: Difference | None = None
    model: Estimate | None = None
    model_findings: int = 0
    model_difference: Difference | None = None


@dataclass(frozen=True)
class Calls:
    """By arm: a reader's calls on all the leaves of one criticality, averaged over readers."""

    criticality: int
    findings: int
    positives: int
    recall: dict[str, Estimate]
    precision: dict[str, Estimate]


@dataclass(frozen=True)
class ReadingTime:
    """Seconds for a case: the mean of the readers' means, and the median of all reads."""

    means: dict[str, Estimate]
    medians: dict[str, float]
    difference: Inference | None


@dataclass(frozen=True)
class ReaderAnalysis:
    """`findings` are those that were rated, and `parents` those that follow from them."""

    settings: Comparison
    arms: list[str]
    readers: int
    cases: int
    patients: int
    means: list[Mean]
    by_criticality: list[Calls]
    parents: list[Finding]
    findings: list[Finding]
    reading_time: ReadingTime | None
    notes: list[str]
