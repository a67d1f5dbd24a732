"""The rules of the gate, of gold cases and of extra reads."""

from typing import Self

from pydantic import Field, model_validator

from app.projects.settings import Section


class GateSettings(Section):
    key = "gate"
    heading = "Gate"

    threshold: float = Field(
        0.5,
        gt=0,
        le=0.99,
        title="F1 to beat",
        description="A pass needs an F1 strictly above this, micro-averaged over leaves.",
    )
    critical_sensitivity: float | None = Field(
        None,
        gt=0,
        le=1,
        title="Least sensitivity on critical findings",
        description="Empty for no floor.",
    )
    critical_from: int = Field(
        4,
        ge=1,
        le=5,
        title="Criticality from which a finding is critical",
        description="From 1 (incidental) to 5.",
    )
    practice_cases: int | None = Field(
        None,
        ge=0,
        le=100_000,
        title="Practice cases before the assessment",
        description="Empty for all of them.",
    )
    assessment_cases: int = Field(
        30,
        ge=5,
        le=500,
        title="Cases in an attempt",
        description="Drawn at random, with those that the labeller has not met first.",
    )
    least_cases: int = Field(
        10,
        ge=5,
        le=500,
        title="Fewest cases that can give a pass",
        description="A smaller assessment passes nobody.",
    )
    attempts: int = Field(
        3,
        ge=1,
        le=20,
        title="Attempts",
        description="A paused labeller gets this many again.",
    )

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.assessment_cases < self.least_cases:
            raise ValueError(
                f"an attempt of {self.assessment_cases} cases is smaller than the fewest that can "
                f"give a pass, {self.least_cases}. Raise assessment_cases or lower least_cases"
            )
        return self


class GoldSettings(Section):
    key = "gold"
    heading = "Gold cases"

    rate: float = Field(
        0.05,
        ge=0,
        le=1,
        title="Share of a labeller's cases that are gold",
        description="0.05 is one in twenty, at random. They are served only while live work lasts.",
    )
    replenish: bool = Field(
        True,
        title="Make gold cases of fully adjudicated cases",
        description="Never those of a test patient.",
    )
    pause: bool = Field(
        True,
        title="Pause a labeller whose recent F1 is credibly below the gate",
        description="They go on once they have passed the assessment again.",
    )


class ExtraReadSettings(Section):
    key = "extra_reads"
    heading = "Extra reads"

    budget: float = Field(
        0,
        ge=0,
        le=7,
        title="Budget, in extra reads for each case",
        description="An average: 0.5 allows 500 extra reads among 1,000 cases.",
    )
    most: int = Field(
        8, ge=2, le=8, title="Most reads of one case", description="Extra reads stop here."
    )
    least_error: float = Field(
        0.5,
        ge=0,
        title="Expected error below which a case gets none",
        description="Each finding's chance of a wrong label, times 1, 2, 4, 8 or 16 by its "
        "criticality, summed. The budget goes to the highest cases above this.",
    )
