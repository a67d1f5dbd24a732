"""Options that are declared once, for a page's form and the API."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from app.core.errors import about
from radquorum.errors import InputError


class Form(BaseModel):
    """Fields are bool, int, float, str or a Literal, each perhaps None, and have a default, a title
    and a description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    #: Its name in addresses, commands and stored settings.
    slug: ClassVar[str]
    heading: ClassVar[str]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            with about(str(next(iter(error.errors()[0]["loc"]), ""))):
                raise InputError(cls._explain(error)) from error

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        if fault["type"] == "extra_forbidden":
            return f"{cls.slug} has no setting {name!r}. It has {', '.join(cls.model_fields)}."
        subject = cls.model_fields[name].title if name else cls.heading
        return f"{subject}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."

    def controls(self) -> list[dict[str, Any]]:
        """Each field's JSON schema, flattened for a form, with its name and value."""
        controls = []
        for name, schema in self.model_json_schema()["properties"].items():
            kinds = schema.get("anyOf", [schema])
            optional = {"type": "null"} in kinds
            value = self.model_dump(mode="json").get(name)
            controls.append(
                kinds[0] | schema | {"name": name, "value": value, "optional": optional}
            )
        return controls
