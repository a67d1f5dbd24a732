"""A first consensus run over what the crowd has read."""

from app.demo.sample import Demo
from app.scoring import runs


def populate(demo: Demo) -> None:
    runs.refit(demo.project)
