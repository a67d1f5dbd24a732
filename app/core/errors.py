"""Refusals. Each message names the cause and the remedy, and reaches the user as it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from radquorum.errors import InputError


class NotSignedInError(InputError):
    pass


class ForbiddenError(InputError):
    pass


class NotFoundError(InputError):
    pass


class ConflictError(InputError):
    """The request is well formed, but the present state does not allow it."""


class ThrottledError(InputError):
    pass


class UnfitError(InputError):
    """Input that does not fit its schema."""

    def __init__(self, place: str, faults: dict[str, str]) -> None:
        named = (f"{name}: {why}" if name else why for name, why in faults.items())
        super().__init__("; ".join(named))
        self.detail = {place: {name: [why] for name, why in faults.items()}}
        self.faults, self.field = faults, next(iter(faults), "").split(".")[0]

    def in_words(self) -> str:
        """For a page, where nobody knows a parameter's name."""
        said = []
        for name, why in self.faults.items():
            subject = name.split(".")[0].replace("_", " ").capitalize()
            why = why.replace("Field required", "This is needed").rstrip(".")
            why = re.sub("^(Input|String|List) should", "This should", why)
            said.append(f"{subject}: {why}." if subject else f"{why}.")
        return " ".join(said)


@contextmanager
def about(field: str) -> Iterator[None]:
    """A refusal from inside is shown beside the form's field of this name."""
    try:
        yield
    except InputError as error:
        error.field = error.at_fault() or field
        raise


HTTP_STATUS = {
    NotSignedInError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    ThrottledError: 429,
    InputError: 422,
}
