from tests.studying import lab

__all__ = ["lab"]
