"""What a search can ask. The Cases page, the API and `radquorum cases` all take this."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from app.cases.models import Status, Use
from app.core.api import Input

_lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_upper = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)
_Text = Annotated[str, Field(max_length=1000)]
_Several = Annotated[tuple[_Text, ...], Field(max_length=100)]
_Findings = Annotated[tuple[_Text, ...], Field(max_length=10)]
_Score = Annotated[float, Field(ge=0, le=1)]
_Age = Annotated[int, Field(ge=0, le=200)]
_Thickness = Annotated[float, Field(ge=0)]
_Stage = Literal[
    "unread", "reading", "localising", "disputed", "finished", "released", "teaching", "aside"
]

#: The options that ask about labels.
ON_LABELS = ("finding", "without", "label", "min_score", "max_score", "source", "contested")
#: These tell of answers too: test cases are chosen for their findings, and keys set the use.
ON_ANSWERS = (*ON_LABELS, "order", "mask", "reader", "split", "reserved", "use", "stage")


class Search(Input):
    """A case must meet every option that is given."""

    finding: _Findings = ()
    """A finding's id, name or synonym. With several, each must meet the options on labels."""
    label: Literal["positive", "negative", "none", "any"] | None = None
    """The finding's label. Positive, unless you ask by score or by disagreement."""
    min_score: _Score | None = None
    """The finding's lowest score, from 0 to 1."""
    max_score: _Score | None = None
    """The finding's highest score."""
    source: Literal["consensus", "decision"] | None = None
    """Whether the label comes from the readers or from an adjudicator."""
    contested: bool | None = None
    """Whether the readers disagree, with no decision yet."""
    without: _Findings = ()
    """A finding that must be labelled negative."""
    mask: Literal["waiting", "open", "disputed", "finished", "none"] | None = None
    """The stage of a mask of the finding, or of any. `none` has no finished mask."""
    reader: _Text | None = None
    """Someone who has read the case: a pseudonym or, for a manager, a name."""
    split: Literal["train", "test", "external"] | None = None
    """The split that the case is in, or is due to be released in."""
    reserved: bool | None = None
    """Whether the patient is kept back for testing, with no test case yet."""
    use: Use | None = None
    """Live work, or `training` for a case that teaches labellers."""
    stage: _Stage | None = None
    """How far the case has come, as the project's home counts it."""
    site: _Several = ()
    """Any of these sites."""
    scanner: _Several = ()
    """Any of these scanners."""
    sex: Annotated[Literal["F", "M", "O"], _upper] | None = None
    """The patient's sex."""
    min_age: _Age | None = None
    """In years. Anyone older than 90 counts as 90."""
    max_age: _Age | None = None
    """In years."""
    min_thickness: _Thickness | None = None
    """Of the primary series' slices, in mm."""
    max_thickness: _Thickness | None = None
    """In mm."""
    field: _Several = ()
    """One of the team's own fields, as `setting=emergency`, `gcs<=8` or `gcs>=3`."""
    status: Annotated[Status, _lower] | None = None
    """By default, all but related and erased."""
    held_series: bool = False
    """Only cases with a series that is held."""
    find: _Text = ""
    """A case, patient, study UID, accession number or file."""
    order: Literal["score", "doubt"] | None = None
    """The highest score first, or the nearest to 0.5. By default, the order of import."""
    limit: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    """Only the first so many."""

    @model_validator(mode="after")
    def _require_ranges_in_order(self) -> Self:
        for name in ("score", "age", "thickness"):
            low, high = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if None not in (low, high) and low > high:
                raise ValueError(f"The lowest {name} is above the highest. Swap them.")
        return self

    def given(self, names: tuple[str, ...]) -> list[str]:
        """Those of these options that are given."""
        return [name for name in names if getattr(self, name) not in (None, ())]

    @property
    def wanted_label(self) -> str:
        by_other_means = self.given(("min_score", "max_score", "contested"))
        return self.label or ("positive" if self.finding and not by_other_means else "any")
