from typing import Literal

from pydantic import Field

from app.projects.settings import Section


class LocalisationSettings(Section):
    slug = "localisation"
    heading = "Questions, sides and masks"

    readers: int = Field(
        3,
        ge=1,
        le=8,
        title="Readers for each finding",
        description="It applies to findings that nobody has started.",
    )
    method: Literal["staple", "majority"] = Field(
        "staple",
        title="Fusion",
        description="How readers' masks become one.",
        json_schema_extra={"x-titles": {"staple": "STAPLE"}},
    )
    least_dice: float = Field(
        0.5,
        ge=0,
        le=1,
        title="Least Dice",
        description="An adjudicator sees the masks if any two readers overlap less than this.",
    )
    least_side_score: float = Field(
        0.95,
        ge=0,
        le=1,
        title="Least score of a side",
        description="When readers name different sides, an adjudicator chooses below this score.",
    )
    least_score: float = Field(
        0.95,
        ge=0,
        le=1,
        title="Least score of a choice, grade or lesion",
        description="Likewise, when readers differ on one of those.",
    )
    minutes_for_a_mask: float = Field(
        6,
        gt=0,
        le=600,
        title="Minutes for a mask or for lesions",
        description="For projected hours, until five of a finding's answers have been timed.",
    )
    minutes_for_a_side: float = Field(
        0.5, gt=0, le=600, title="Minutes for any other answer", description="Likewise."
    )
