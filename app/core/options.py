"""A command's options, from the model that its page and its route take."""

from collections.abc import Callable, Collection
from enum import Enum
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from app.core.api import alternatives, checked
from app.core.errors import UnfitError

_Command = Callable[..., None]


def options_of(
    model: type[BaseModel], to: str = "options", *, without: Collection[str] = ()
) -> Callable[[_Command], _Command]:
    """Give a command an option for each of the model's fields, and the checked model as `to`.

    `min_age` becomes `--min-age`, a list may be repeated, and a field's description is its help.
    The fields in `without` get no option. The command may declare one of those names itself, as
    an argument or under another flag, and its value goes into the model too.
    """
    names = {name: field.alias or name for name, field in model.model_fields.items()}

    def declare(command: _Command) -> _Command:
        @wraps(command)
        def run(**values: Any) -> None:
            context = click.get_current_context()
            given = {
                names[name]: value
                for name, value in values.items()
                if name in names and context.get_parameter_source(name) != ParameterSource.DEFAULT
            }
            others = {name: value for name, value in values.items() if name not in names}
            command(**others, **{to: _checked(model, given)})

        for name, field in reversed(model.model_fields.items()):
            if name not in without:
                _option(name, field)(run)
        return run

    return declare


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _checked(model: type[BaseModel], given: dict[str, Any]) -> BaseModel:
    try:
        return checked(model, given, "options")
    except UnfitError as error:
        faults = (
            f"{_flag(name.split('.')[0])}: {why}" if name else why
            for name, (why,) in error.detail["options"].items()
        )
        raise click.UsageError("; ".join(faults)) from None


def _bare(annotation: Any) -> Any:
    """The type without its constraints, and without None."""
    kind = next(each for each in alternatives(annotation) if each is not type(None))
    return _bare(get_args(kind)[0]) if get_origin(kind) is Annotated else kind


def _click_type(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind), case_sensitive=False)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return click.Choice([member.value for member in kind], case_sensitive=False)
    return kind if kind in (int, float) else str


def _option(name: str, field: FieldInfo) -> Callable[[_Command], _Command]:
    flag, kind = _flag(field.alias or name), _bare(field.annotation)
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    described = (field.description or "") + (f"  [default: {default}]" if default else "")
    settings: dict[str, Any] = {"help": described.strip(), "required": field.is_required()}
    if kind is bool:
        flags = flag if default is False else f"{flag}/--no-{flag[2:]}"
        return click.option(flags, name, is_flag=True, **settings)
    if get_origin(kind) in (list, tuple):
        kind, settings["multiple"] = _bare(get_args(kind)[0]), True
    return click.option(flag, name, type=_click_type(kind), **settings)
