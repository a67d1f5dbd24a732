"""The error that every library raises for input that its user can mend."""

from collections.abc import Iterator


class InputError(ValueError):
    """Input is wrong. The message names the cause and the remedy, and is shown as it is."""

    def __init__(self, *said: object, hint: str = "", field: str = "") -> None:
        super().__init__(*said)
        #: The remedy as a flag, a command or a parameter, which a page leaves out.
        self.hint = hint
        #: The part of the input that is wrong, beside which a form shows the message.
        self.field = field

    def _causes(self) -> Iterator["InputError"]:
        """An error that only adds a place to another has that one's hint and field."""
        yield self
        if isinstance(self.__cause__, InputError):
            yield from self.__cause__._causes()

    def with_hint(self) -> str:
        return next((f"{self} {each.hint}" for each in self._causes() if each.hint), str(self))

    def at_fault(self) -> str:
        return next((each.field for each in self._causes() if each.field), "")
