from pydantic import Field

from app.projects.settings import Section


class SplitSettings(Section):
    key = "splits"
    heading = "Splits"

    reserved_share: float = Field(
        0,
        ge=0,
        le=1,
        title="Share of patients reserved for testing",
        description="From 0 to 1. Training releases leave them out, so that they can be tested on.",
    )
    seed: int = Field(
        1,
        ge=0,
        le=999_999_999,
        title="Seed",
        description="For the reserve, the test set's random cases and the folds.",
    )
    external_sites: str | None = Field(
        None,
        max_length=2000,
        title="Sites held out as the external set",
        description="Their names, joined by semicolons.",
    )

    @property
    def held_out(self) -> list[str]:
        names = (name.strip().lower() for name in (self.external_sites or "").split(";"))
        return [name for name in names if name]
