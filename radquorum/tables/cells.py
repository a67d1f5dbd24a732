"""How a cell's text is tidied when it is read, and guarded when it is written."""

import polars as pl

# Apostrophes are part of the pattern so that text which starts with one is still read back whole.
_FORMULA = r"[\s']*[=+\-@]"
_NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


def guarded(text: pl.Expr) -> pl.Expr:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NEGATIVE_NUMBER)
    return pl.when(risky).then("'" + text).otherwise(text)


def unguarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "${1}")


def tidied(text: pl.Expr) -> pl.Expr:
    """Trimmed, with each accented letter in one piece however it was typed."""
    return text.str.strip_chars().str.strip_chars_end("\0").str.normalize("NFC")


def null_if_empty(text: pl.Expr) -> pl.Expr:
    return pl.when(text != "").then(text)
