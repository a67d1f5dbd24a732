"""What can be wrong with images."""

from radquorum.errors import InputError


class ImageError(InputError):
    """A file or a series cannot be used. The message never quotes a header's identity fields."""


class NotAnImageError(ImageError):
    """A file is sound, but is not a CT or MR slice that may be shown."""
