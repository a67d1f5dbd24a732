from enum import StrEnum
from typing import Literal

import click
import pytest
from click.testing import CliRunner
from pydantic import Field, model_validator

from radquorum.options import Input, options_of


class Colour(StrEnum):
    RED = "red"
    BLUE = "blue"


class Paint(Input):
    wall: str
    coats: int = Field(2, ge=1)
    """How many times to paint."""
    colours: tuple[Colour, ...] = ()
    finish: Literal["matt", "gloss"] | None = None
    prime: bool = False
    dry: bool | None = None
    min_litres: float | None = None

    @model_validator(mode="after")
    def _primed(self):
        if self.prime and self.coats == 1:
            raise ValueError("Priming takes a coat.")
        return self


def run(*arguments):
    got = []

    @click.command()
    @click.argument("wall")
    @options_of(Paint, "job", without=["wall"])
    @click.option("--loud", is_flag=True)
    def paint(job, loud):
        got.append((job, loud))

    return CliRunner().invoke(paint, arguments), got


def test_defaults_are_the_models():
    [(job, loud)] = run("north")[1]
    assert (job, job.model_fields_set, loud) == (Paint(wall="north"), {"wall"}, False)


def test_each_kind_of_field_has_its_option():
    arguments = "--coats 3 --colours RED --colours blue --finish matt --prime --no-dry --loud"
    [(job, loud)] = run("north", *arguments.split(), "--min-litres", "0")[1]
    wanted = {"colours": ["red", "blue"], "finish": "matt", "prime": True, "dry": False}
    assert (job, loud) == (Paint(wall="north", coats=3, min_litres=0, **wanted), True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--coats 0", "--coats: Input should be greater than or equal to 1"),
        ("--min-litres nan", "--min-litres: Input should be a finite number"),
        ("--coats 1 --prime", "Error: Priming takes a coat."),
    ],
)
def test_a_refusal_names_the_option(arguments, message):
    result, got = run("north", *arguments.split())
    assert (result.exit_code, got) == (2, [])
    assert message in result.output


def test_help_gives_descriptions_and_defaults():
    assert "How many times to paint.  [default: 2]" in run("--help")[0].output
