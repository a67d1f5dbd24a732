from pydantic import Field

from app.projects.settings import Section


class GoldSettings(Section):
    slug = "gold"
    heading = "Gold cases"

    rate: float = Field(
        0.05,
        ge=0,
        le=1,
        title="Share of a labeller's cases that are gold",
        description="0.05 is one in twenty, at random, while live work lasts. A labeller who may "
        "have to be paused gets up to one in two.",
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
