"""An operation's options: one model, for its page, its route and its command."""

from collections.abc import Callable, Collection, Iterator, Mapping
from enum import Enum
from functools import wraps
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

_Command = Callable[..., None]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


def alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def faults(model: type[BaseModel], error: ValidationError) -> Iterator[tuple[str, str]]:
    """Each parameter's name, or none for the whole, and what is wrong with it."""
    known = ", ".join(field.alias or name for name, field in model.model_fields.items())
    for fault in error.errors()[:20]:
        name, why = ".".join(map(str, fault["loc"]))[:100], fault["msg"]
        if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
            why = f"There is no such parameter. This takes {known or 'none'}"
        yield name, why.removeprefix("Value error, ")


def options_of(
    model: type[BaseModel],
    to: str = "options",
    *,
    without: Collection[str] = (),
    flags: Mapping[str, str] = {},
) -> Callable[[_Command], _Command]:
    """Give a command an option for each of the model's fields, and the checked model as `to`.

    `min_age` becomes `--min-age`, unless `flags` has another. A list may be repeated, and a field's
    title and description are its help. The fields in `without` get no option. The command may
    declare one of those names itself, such as an argument, and its value goes into the model too.
    """
    names = {name: field.alias or name for name, field in model.model_fields.items()}

    def flag(name: str) -> str:
        return flags.get(name, "--" + name.replace("_", "-"))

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
            command(**others, **{to: _checked(model, given, flag)})

        for name, field in reversed(model.model_fields.items()):
            if name not in without:
                _option(name, flag(names[name]), field)(run)
        return run

    return declare


def _checked(model: type[BaseModel], given: dict[str, Any], flag: Callable[[str], str]) -> Any:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        said = (
            f"{flag(name.split('.')[0])}: {why}" if name else why
            for name, why in faults(model, error)
        )
        raise click.UsageError("; ".join(said)) from None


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


def _option(name: str, flag: str, field: FieldInfo) -> Callable[[_Command], _Command]:
    kind = _bare(field.annotation)
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    described = " ".join(filter(None, (field.title and f"{field.title}.", field.description)))
    described += f"  [default: {default}]" if default else ""
    settings: dict[str, Any] = {"help": described.strip(), "required": field.is_required()}
    if kind is bool:
        flags = flag if default is False else f"{flag}/--no-{flag[2:]}"
        return click.option(flags, name, is_flag=True, **settings)
    if get_origin(kind) in (list, tuple):
        kind, settings["multiple"] = _bare(get_args(kind)[0]), True
    return click.option(flag, name, type=_click_type(kind), **settings)
