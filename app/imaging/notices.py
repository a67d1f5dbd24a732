"""What an import has to say about a file, a series or a row."""

from typing import Literal, NamedTuple

Kind = Literal["failed", "left_out", "note"]


class Notice(NamedTuple):
    kind: Kind
    """`failed` needs mending; `left_out` is by design; `note` is about something that came in."""
    name: str
    """The file's name, which may identify a patient."""
    message: str
    """The cause and the remedy, with no identity in it."""
