from typing import Self

from pydantic import Field, model_validator

from app.projects.settings import Section


class GateSettings(Section):
    slug = "gate"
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
    answers_threshold: float = Field(
        0.6,
        gt=0,
        le=0.99,
        title="Share of answers to beat",
        description="Of sides, grades, numbers, masks and lesions, where the keys have them. Lower "
        "it if your questions are matters of opinion.",
    )
    test_findings: int = Field(
        10,
        ge=5,
        le=100,
        title="Findings in the test on questions",
        description="Labellers sit it before they answer the questions that are asked afterwards.",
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
                f"give a pass, {self.least_cases}. Raise the first or lower the second"
            )
        return self
