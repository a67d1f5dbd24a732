"""Which studies are cases, and which are shown beside them."""

from typing import Literal

from pydantic import Field, field_validator

from app.cases.scrubbing import MAX_AGE
from app.projects.settings import Section


class InclusionSettings(Section):
    slug = "inclusion"
    heading = "Inclusion rules"

    min_age: int | None = Field(
        None,
        ge=0,
        le=MAX_AGE,
        title="Minimum age",
        description="In years. A case whose age is not known is excluded too.",
    )
    max_thickness: float | None = Field(
        None,
        gt=0,
        le=100,
        title="Maximum slice thickness",
        description="In mm, of the primary series.",
    )
    modality: Literal["CT", "MR"] | None = Field(
        None,
        title="Modality",
        description="Other studies are only shown beside their patient's cases.",
    )
    no_contrast: bool = Field(
        False,
        title="No contrast",
        description="Exclude a case whose primary series was scanned with contrast.",
    )

    @field_validator("modality", mode="before")
    @classmethod
    def _as_in_dicom(cls, value: object) -> object:
        return value.upper().replace("MRI", "MR") if isinstance(value, str) else value

    @property
    def preferred_modality(self) -> str:
        return self.modality or "CT"


class PrimarySettings(Section):
    slug = "primary"
    heading = "Choosing the primary series"

    preferred_words: str | None = Field(
        "brain, head, cran, cerebr, skull, schädel, schaedel, schadel, kopf, hirn, tête, tete",
        max_length=1000,
        title="Words for the region that is read",
        description="Between commas; part of a word will do. A series that names only another "
        "region comes last. It applies to later imports.",
    )
    avoided_words: str | None = Field(
        "bone, sharp, edge, lung, knochen, os, temporal, sinus, orbit",
        max_length=1000,
        title="Words for reconstructions that come second",
        description="They rank with those of a sharp kernel. It applies to later imports.",
    )
    contrast: Literal["without", "with", "either"] = Field(
        "without",
        title="Contrast",
        description="Which comes first, where a study has both. It applies to later imports.",
    )
    kernel: Literal["soft", "sharp"] = Field(
        "soft",
        title="Kernel",
        description="A soft kernel comes first whatever its thickness, and a sharp one among "
        "equally thin series. It applies to later imports.",
    )
    length_mm: float = Field(
        140,
        gt=0,
        le=3000,
        title="Length of the region",
        description="In mm. A longer scan than this covers no more of it.",
    )


class RelatedSettings(Section):
    slug = "related"
    heading = "Related studies"

    days_before: int | None = Field(
        None,
        ge=0,
        le=50_000,
        title="Days before the case",
        description="A patient's earlier studies are shown this far back. Empty means all.",
    )
    days_after: int | None = Field(
        None,
        ge=0,
        le=50_000,
        title="Days after the case",
        description="Their later studies are shown this far on. Empty means all.",
    )

    def covers(self, offset_days: int | None) -> bool:
        """A study with no date is covered only while the window is open at both ends."""
        if offset_days is None:
            return self.days_before is None and self.days_after is None
        limit = self.days_before if offset_days < 0 else self.days_after
        return limit is None or abs(offset_days) <= limit
