"""Numbers as people read them, for pages, messages and reports."""

import math

#: Stands for a figure that cannot be given.
BLANK = "–"


def plural(number: float, one: str, many: str = "") -> str:
    return one if number == 1 else many or one + "s"


def counted(number: float, one: str, many: str = "") -> str:
    """Such as "1 case" and "2,000 cases", or with `many`, "3 studies"."""
    return f"{number:,} {plural(number, one, many)}"


def decimal(value: float | None, places: int = 2) -> str:
    return BLANK if value is None or math.isnan(value) else f"{value:z,.{places}f}"


def signed(value: float | None, places: int = 2) -> str:
    """A change. One that rounds to nothing has no sign."""
    is_rise = value is not None and round(value, places) > 0
    return "+" * is_rise + decimal(value, places)


def percent(share: float | None, places: int = 0) -> str:
    return BLANK if share is None or math.isnan(share) else f"{share:z,.{places}%}"


def duration(seconds: float | None) -> str:
    """Working time, so hours never become days."""
    if seconds is None or math.isnan(seconds):
        return BLANK
    if round(seconds) < 60:
        return counted(round(seconds), "second")
    if round(seconds / 60) < 60:
        return counted(round(seconds / 60), "minute")
    hours = round(seconds / 3600, 1)
    return counted(hours if hours < 10 and hours % 1 else round(hours), "hour")
