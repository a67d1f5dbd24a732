"""A project's settings. Each step declares a section; pages, API and command follow from it."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from blinker import Signal
from pydantic import BaseModel, ConfigDict, ValidationError

from app.core import audit, db
from app.core.errors import NotFoundError
from app.projects.models import Project
from tabular.errors import InputError

#: Sent with the project and `section` (the new values), inside the transaction that saves them.
changed = Signal()

SECTIONS: dict[str, type["Section"]] = {}


class Section(BaseModel):
    """Fields are bool, int, float, str or a Literal, each perhaps None, and have a default, a title
    and a description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    key: ClassVar[str]
    heading: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        SECTIONS[cls.key] = cls

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls.model_validate(project.settings.get(cls.key, {}))

    @classmethod
    def change(cls, project: Project, values: Mapping[str, Any]) -> Self:
        """Save some of the section's values. An empty text stands for None."""
        given = {name: None if value == "" else value for name, value in values.items()}
        with db.writing():
            before = cls.of(project).model_dump(mode="json")
            try:
                section = cls.model_validate(before | given)
            except ValidationError as error:
                raise InputError(cls._explain(error)) from error
            after = section.model_dump(mode="json")
            if news := {name: value for name, value in after.items() if value != before[name]}:
                project.settings = {**project.settings, cls.key: after}
                audit.record("settings.changed", cls.key, project.id, values=news)
                changed.send(project, section=section)
        return section

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        if fault["type"] == "extra_forbidden":
            return f"{cls.key} has no setting {name!r}. It has {', '.join(cls.model_fields)}."
        subject = cls.model_fields[name].title if name else cls.heading
        return f"{subject}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."

    def controls(self) -> list[dict[str, Any]]:
        """Each field's JSON schema, flattened for a form, with its name and value."""
        controls = []
        for name, schema in self.model_json_schema()["properties"].items():
            kinds = schema.get("anyOf", [schema])
            optional = {"type": "null"} in kinds
            value = self.model_dump(mode="json")[name]
            controls.append(
                kinds[0] | schema | {"name": name, "value": value, "optional": optional}
            )
        return controls


def section(key: str) -> type[Section]:
    if key not in SECTIONS:
        raise NotFoundError(f"There are no {key!r} settings. There are: {', '.join(SECTIONS)}.")
    return SECTIONS[key]


def everything(project: Project) -> dict[str, dict[str, Any]]:
    return {key: kind.of(project).model_dump(mode="json") for key, kind in SECTIONS.items()}
