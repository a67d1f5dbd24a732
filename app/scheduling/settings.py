from pydantic import Field

from app.projects.settings import Section


class ExtraReadSettings(Section):
    slug = "extra_reads"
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
