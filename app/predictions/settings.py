"""Which model's masks labellers start from."""

from pydantic import Field

from app.core.errors import ConflictError
from app.predictions import outputs
from app.predictions.models import Model
from app.projects.models import Project
from app.projects.settings import Section


class ProposalSettings(Section):
    slug = outputs.PROPOSALS
    heading = "Pre-filled masks"

    model: str | None = Field(
        None,
        max_length=64,
        title="Model whose masks labellers start from",
        description="One reader of each panel still draws unaided, and no test case is pre-filled.",
    )

    def verify(self, project: Project) -> None:
        if self.model and not outputs.can_draw(model := outputs.find(project, self.model)):
            raise ConflictError(
                f"{model.name} has no masks to propose. Import some, or train on a release that "
                "has masks."
            )


def picked_model(project: Project) -> Model | None:
    name = ProposalSettings.of(project).model
    return outputs.named(project, name) if name else None
