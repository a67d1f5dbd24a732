"""Whether labellers see a case's reports and its patient's other studies."""

from pydantic import Field

from app.cases.material import Part
from app.projects.models import Project
from app.projects.settings import Section
from app.work.models import Purpose


class MaterialSettings(Section):
    slug = "material"
    heading = "What labellers see"

    reports: bool = Field(
        True,
        title="Reports, in live cases",
        description="With them, the labels are not independent of the reports, and gold cannot "
        "catch someone who copies them. Gold cases follow the same choice.",
    )
    priors: bool = Field(
        True,
        title="Related studies, in live cases",
        description="The patient's earlier and later imaging. Gold cases follow the same choice.",
    )
    assessment_reports: bool = Field(
        False,
        title="Reports, in practice and the assessment",
        description="With them, someone can pass by copying, without looking at an image.",
    )
    assessment_priors: bool = Field(
        True,
        title="Related studies, in practice and the assessment",
        description="Their reports show only if reports do.",
    )


def withheld(project: Project, purpose: Purpose) -> tuple[Part, ...]:
    """What the manager's choice keeps from work of this purpose today.

    It goes by the moment and never by the case: a gold case that kept the material of its first
    readers would stand out among the live ones.
    """
    if purpose in (Purpose.ADJUDICATION, Purpose.STUDY):
        return ()
    choice = MaterialSettings.of(project)
    if purpose in (Purpose.PRACTICE, Purpose.ASSESSMENT):
        shown = {Part.REPORTS: choice.assessment_reports, Part.PRIORS: choice.assessment_priors}
    else:
        shown = {Part.REPORTS: choice.reports, Part.PRIORS: choice.priors}
    return tuple(part for part in Part if not shown[part])
