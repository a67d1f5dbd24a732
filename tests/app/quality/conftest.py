from tests.app.gate.conftest import school, world

__all__ = ["school", "world"]
