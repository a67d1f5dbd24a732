"""Refusals. Each message names the cause and the remedy, and reaches the user as it is."""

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


HTTP_STATUS = {
    NotSignedInError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    ThrottledError: 429,
    InputError: 422,
}
