from pydantic import Field

from app.projects.settings import Section


class PanelSettings(Section):
    slug = "panel"
    heading = "Panel"

    reads: int = Field(
        3,
        ge=1,
        le=8,
        title="Reads for each case",
        description="The least number of different readers. A case with fewer is never released.",
    )
