"""What an import has to say about a file, a series or a row."""

from typing import Literal, NamedTuple

Kind = Literal["failed", "unmatched", "held", "left_out", "note"]


class Notice(NamedTuple):
    kind: Kind
    """`failed` and `unmatched` need mending; `held` waits for a manager; `left_out` is by design;
    `note` is on what came in."""
    name: str
    """The file's name, which may identify a patient."""
    message: str
    """The cause and the remedy, with no identity in it."""
