"""How people spell headers, yes and no. Imports nothing slow."""

import re

TRUE = frozenset({"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "present", "positive", "pos"})
FALSE = frozenset({"0", "0.0", "0,0", "false", "f", "no", "n", "absent", "negative", "neg"})


def plain_number(text: str) -> str:
    """A whole number without the zeros that programs add: `1.00` and `1.0E+00` are `1`."""
    return re.sub(r"^(-?\d+)(?:[.,]0+)?(?:[eE][+-]?0+)?$", r"\1", text)


def fold(header: str) -> str:
    """A header without its letter case, spacing or punctuation: `Case ID` is `caseid`."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "", header).casefold()
