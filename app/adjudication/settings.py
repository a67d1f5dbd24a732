from pydantic import Field

from app.projects.settings import Section


class AdjudicationSettings(Section):
    slug = "adjudication"
    heading = "Adjudication"

    double_share: float = Field(
        0,
        ge=0,
        le=1,
        title="Share of cases that go blind to two adjudicators",
        description="From 0 to 1. It needs two adjudicators, and a third to settle conflicts.",
    )
    audit_share: float = Field(
        0.01,
        ge=0,
        le=1,
        title="Share of read cases in the random audit",
        description="From 0 to 1.",
    )
    audit_least: int = Field(
        20,
        ge=0,
        le=100_000,
        title="Least number of cases in the random audit",
        description="For a project so small that the share would give fewer.",
    )
    defer_hours: float = Field(
        24,
        gt=0,
        le=8760,
        title="Hours before a deferred case returns",
        description="Another adjudicator may take it meanwhile.",
    )
