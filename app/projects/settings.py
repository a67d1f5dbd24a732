"""A project's settings. Each step declares a section; pages, API and command follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from app.core import audit, db, events
from app.core.errors import NotFoundError
from app.core.forms import Form
from app.projects.models import Project


@dataclass(frozen=True)
class Changed:
    project: Project
    section: "Section"


SECTIONS: dict[str, type["Section"]] = {}


class Section(Form):
    """A form whose values are kept on the project, under `key`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        SECTIONS[cls.slug] = cls

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls.model_validate(project.settings.get(cls.slug, {}))

    def verify(self, project: Project) -> None:
        """Refuse new values that do not fit what the project holds."""

    @classmethod
    def change(cls, project: Project, values: Mapping[str, Any]) -> Self:
        """Save some of the section's values. An empty text stands for None."""
        given = {name: None if value == "" else value for name, value in values.items()}
        with db.writing():
            before = cls.of(project).model_dump(mode="json")
            section = cls.parse(before | given)
            after = section.model_dump(mode="json")
            if news := {name: value for name, value in after.items() if value != before[name]}:
                section.verify(project)
                project.settings = {**project.settings, cls.slug: after}
                audit.record("settings.changed", cls.slug, project.id, values=news)
                events.announce(Changed(project, section))
        return section


def section(key: str) -> type[Section]:
    if key not in SECTIONS:
        raise NotFoundError(f"There are no {key!r} settings. There are: {', '.join(SECTIONS)}.")
    return SECTIONS[key]


def everything(project: Project) -> dict[str, dict[str, Any]]:
    return {key: kind.of(project).model_dump(mode="json") for key, kind in SECTIONS.items()}
