"""The error that every library raises for input that its user can mend."""


class InputError(ValueError):
    """Input is wrong. The message names the cause and the remedy, and is shown as it is."""

    def __init__(self, *said: object, hint: str = "") -> None:
        super().__init__(*said)
        #: The remedy as a flag, a command or a parameter, which a page leaves out.
        self.hint = hint

    def with_hint(self) -> str:
        """An error that only adds a place to another has that one's hint."""
        error: BaseException | None = self
        while isinstance(error, InputError) and not error.hint:
            error = error.__cause__
        return f"{self} {error.hint}" if isinstance(error, InputError) else str(self)
