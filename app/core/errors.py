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


HTTP_STATUS = {
    NotSignedInError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    ThrottledError: 429,
    InputError: 422,
}
