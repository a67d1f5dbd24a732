"""The error that every library raises for input that its user can mend."""


class InputError(ValueError):
    """Input is wrong. The message names the cause and the remedy, and is shown as it is."""
