from tests.app.cases.conftest import desk
from tests.app.releases.conftest import team

__all__ = ["desk", "team"]
