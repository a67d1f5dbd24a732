from radquorum.errors import InputError


class TableError(InputError):
    """A table cannot be read or written, or holds a value that makes no sense."""
