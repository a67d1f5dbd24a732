from tests.app.search.conftest import team

__all__ = ["team"]
