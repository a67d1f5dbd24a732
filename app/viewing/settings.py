"""The windows that a project's readers are offered."""

import re

from pydantic import Field, field_validator
from typing_extensions import TypedDict

from app.projects.settings import Section

MOST_WINDOWS, LONGEST_NAME, LIMIT_HU = 9, 30, 100_000
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_WINDOW = re.compile(rf"(.*\S)\s+({_NUMBER}) ?/ ?({_NUMBER})")


class NamedWindow(TypedDict):
    """In HU."""

    name: str
    width: float
    centre: float


def _window(text: str) -> NamedWindow:
    found = _WINDOW.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not found:
        raise ValueError(f"{text!r} is not a name, a width and a level, such as Lung 1500/-600")
    name, width, centre = found[1], float(found[2]), float(found[3])
    if len(name) > LONGEST_NAME:
        raise ValueError(f"{name!r} is longer than {LONGEST_NAME} characters")
    if not 1 <= width <= LIMIT_HU or abs(centre) > LIMIT_HU:
        raise ValueError(
            f"{name} needs a width of at least 1 and then a level, both within {LIMIT_HU:,} HU"
        )
    return {"name": name, "width": width, "centre": centre}


def _windows(text: str) -> list[NamedWindow]:
    windows = [_window(part) for part in map(str.strip, re.split(r"[,;\n]", text)) if part]
    if not 1 <= len(windows) <= MOST_WINDOWS:
        raise ValueError(f"give 1 to {MOST_WINDOWS} of them, one for each digit key")
    if len({each["name"].casefold() for each in windows}) < len(windows):
        raise ValueError("two of them have the same name")
    return windows


class ViewingSettings(Section):
    slug = "viewing"
    heading = "Viewing"

    windows: str = Field(
        "Brain 80/40, Stroke 40/35, Subdural 200/75, Bone 2800/600, Soft tissue 400/50",
        max_length=500,
        title="Windows",
        description="Each as a name and width/level in HU, between commas. A case opens in the "
        "first, and the digit keys choose among them.",
    )

    @field_validator("windows")
    @classmethod
    def _readable(cls, text: str) -> str:
        _windows(text)
        return text

    @property
    def listed(self) -> list[NamedWindow]:
        return _windows(self.windows)
