"""Each analysis's options and files, for its command, its page and the API."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import ConfigDict, Field, field_validator

from radquorum.options import Input

Covariance = Literal["jackknife", "delong", "unbiased"]
MOST_SAMPLES = 10_000


class Slot(NamedTuple):
    """A file that an analysis takes."""

    label: str
    hint: str
    required: bool = False
    many: bool = False


class Options(Input):
    model_config = ConfigDict(frozen=True)

    slots: ClassVar[dict[str, Slot]] = {}


def _share(default: float, title: str) -> Any:
    return Field(default=default, gt=0, lt=1, title=title)


_RATINGS = "reader, case, arm, score, truth, and perhaps finding, patient and seconds; or .imrmc"
_ARMS = Field(
    default=None,
    title="Arms",
    description="A,B for A minus B. Default: alphabetical, so aided minus unaided.",
)


class Comparison(Options):
    """How the arms of a reader study are compared."""

    method: Literal["ustat", "orh", "mle"] = Field(
        default="ustat",
        title="Method",
        description="The FDA's U-statistic, Obuchowski–Rockette–Hillis, or maximum likelihood.",
        json_schema_extra={
            "x-titles": {
                "ustat": "U-statistic",
                "orh": "Obuchowski–Rockette–Hillis (orh)",
                "mle": "Maximum likelihood",
            }
        },
    )
    covariance: Covariance = Field(
        default="jackknife",
        title="Covariance",
        description="For orh.",
        json_schema_extra={"x-titles": {"delong": "DeLong"}},
    )
    bootstrap: int | None = Field(
        default=None,
        title="Bootstrap samples",
        description="Default: 1,000 with a model or several findings, otherwise none.",
    )
    seed: int = Field(default=0, ge=0, title="Seed")
    positive_from: float | None = Field(
        default=None,
        title="Lowest positive score",
        description="Default: 4, for ratings from 1 to 7.",
    )
    auc_margin: float = _share(0.05, "Margin for AUC")
    mcc_margin: float = _share(0.1, "Margin for MCC")

    @field_validator("bootstrap")
    @classmethod
    def _enough(cls, samples: int | None) -> int | None:
        if samples and not 100 <= samples <= MOST_SAMPLES:
            raise ValueError(f"Ask for 100 to {MOST_SAMPLES:,} samples, or 0 for none.")
        return samples


class Readers(Comparison):
    slots: ClassVar = {
        "ratings": Slot("Ratings", _RATINGS, True),
        "model": Slot("A model's scores", "To compare with the second arm"),
        "thresholds": Slot("The model's thresholds", "finding, threshold; for its MCC"),
        "ontology": Slot("A tree of findings", "For parents and criticality; by default head CT"),
    }

    arms: str | None = _ARMS


class Judging(Options):
    """How a model's scores are judged."""

    slots: ClassVar = {
        "findings": Slot(
            "Findings", "finding, with published_auc, criticality, training_cases or threshold"
        )
    }

    validation_fold: str | None = Field(
        default=None, title="Validation fold", description="The fold that the model held out."
    )


class Scores(Judging):
    slots: ClassVar = {
        "scores": Slot(
            "Scores", "case, finding, score; or case and a column for each finding", True
        ),
        "truth": Slot("Truth", "In the same shape, unless the scores have a truth column"),
        "cases": Slot("Cases", "case, with split, fold, patient, site, scanner, age or sex"),
        "validation": Slot("Validation scores", "Unless a split marks them"),
        **Judging.slots,
        "rival": Slot("Another model's scores", "For DeLong's paired test"),
    }

    by: str | None = Field(
        default=None,
        title="Columns of subgroups",
        description="Of the table of cases, joined by commas.",
    )


class Matching(Options):
    """When a predicted lesion is a true one."""

    match: Literal["overlap", "iou"] = Field(
        default="overlap",
        title="Matching",
        description="Any shared voxel, or one to one by IoU.",
        json_schema_extra={"x-titles": {"iou": "Intersection over union"}},
    )
    iou: float = Field(default=0.1, gt=0, le=1, title="Least intersection over union")
    within: float = Field(
        default=3,
        gt=0,
        le=100,
        title="Reach of a mark, in mm",
        description="A mark finds a lesion from this far, or from within its radius.",
    )
    least_score: float | None = Field(
        default=None, title="Least score of a mark", description="Default: every mark counts."
    )


_TESTED = Slot("Cases to judge", "case, and perhaps split, to keep only test and external cases")


class Lesions(Matching):
    slots: ClassVar = {
        "truth": Slot(
            "True lesions",
            "Mask files named for their cases, or a zip; or a table of case, x, y, z, diameter",
            True,
            True,
        ),
        "predicted": Slot(
            "Predictions",
            "Masks or probability maps, named alike; or marks with a score",
            True,
            True,
        ),
        "cases": _TESTED,
    }

    finding: str | None = Field(
        default=None, title="Finding", description="For a table with marks of several."
    )
    threshold: float = Field(
        default=0.5,
        ge=0,
        lt=1,
        title="Threshold for probability maps",
        description="A voxel is predicted above this.",
    )


class Answers(Options):
    slots: ClassVar = {
        "truth": Slot(
            "True answers", "case, finding, question, answer; or case, finding, side", True
        ),
        "predicted": Slot("The model's answers", "In the same shape", True),
        "ontology": Slot("The tree", "It gives each question's kind, and the order of grades"),
        "cases": _TESTED,
    }


class Pool(Options):
    slots: ClassVar = {"studies": Slot("2×2 tables", "study, tp, fp, fn, tn; at least four", True)}

    by: str | None = Field(
        default=None, title="Column of subgroups", description="Each is pooled too."
    )


class Size(Options):
    slots: ClassVar = {"pilot": Slot("A pilot's ratings", _RATINGS, True)}

    effect: float = _share(0.05, "Difference in AUC to find")
    power: float = _share(0.8, "Power")
    alpha: float = _share(0.05, "Significance level")
    readers: list[Annotated[int, Field(ge=2, le=1000)]] | None = Field(
        default=None, max_length=100, title="Readers", description="Default: several numbers."
    )
    cases: int | None = Field(
        default=None, ge=4, le=10**6, title="Cases", description="Gives their power."
    )
    arms: str | None = _ARMS


class Coverage(Options):
    readers: int = Field(default=10, ge=2, le=100, title="Readers")
    negatives: int = Field(default=50, ge=2, le=5000, title="Negative cases")
    positives: int = Field(default=50, ge=2, le=5000, title="Positive cases")
    trials: int = Field(default=500, ge=10, le=10_000, title="Simulated studies")
    seed: int = Field(default=0, ge=0, title="Seed")
