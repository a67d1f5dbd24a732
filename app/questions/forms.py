"""What the pages and the API both take."""

from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

from app.core.api import Input, Upload
from app.projects.models import Project
from app.questions import importing
from app.questions.models import Laterality
from consensus.masks.segments import as_label

_Name = Annotated[str, StringConstraints(strip_whitespace=True)]


class MaskPlan(Input):
    cap: int | None = None
    """The most cases to localise; null for all."""
    priority: int = 0
    """From -100 to 100. Higher goes first."""


class MaskFile(Input):
    file: Upload
    label: str | None = None
    """The number or name of the segment to take, from a file that has several."""


class MaskImport(MaskFile):
    case: _Name
    finding: _Name
    reader: _Name
    side: Annotated[Laterality, BeforeValidator(lambda x: str(x).strip().lower())] | None = None


def import_mask(project: Project, form: MaskImport) -> importing.ImportedMask:
    return importing.import_mask(
        importing.find_case(project, form.case),
        form.finding,
        form.reader,
        form.file.read(),
        side=form.side,
        label=as_label(form.label),
    )
