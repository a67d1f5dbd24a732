"""How people spell headers, yes and no. Imports nothing slow."""

import re

TRUE = frozenset({"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "present", "positive", "pos"})
FALSE = frozenset({"0", "0.0", "0,0", "false", "f", "no", "n", "absent", "negative", "neg"})


def fold(header: str) -> str:
    """A header without its letter case, spacing or punctuation: `Case ID` is `caseid`."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "", header).casefold()
