"""A training run under way: its clock, its place, and the checkpoint from which it resumes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
import torch
from pydantic import BaseModel

from radquorum.model import card, folder
from radquorum.model.cache import Cache
from radquorum.model.folder import Description, Fold
from radquorum.model.machine import Machine
from radquorum.model.progress import Watch
from radquorum.tables.atomic import replacing
from radquorum.tables.writer import write_table

THOUSANDTHS = 1000
_CHECKPOINT = "checkpoint.pt"


class Place(BaseModel):
    """How far the present fold has come. Times are on the run's clock."""

    began: float
    stops_learning: float = math.inf
    ends: float = math.inf
    steps: int = 0
    wholes: int = 0
    wholes_due: float = 1
    share: float = 0


class State(BaseModel):
    seconds: float = 0
    folds: list[Fold] = []
    place: Place | None = None
    curves: list[dict[str, float | None]] = []


class Occasionally:
    """Lets a chore take about a hundredth of the time, and be done at least every ten minutes."""

    def __init__(self, first_after: float) -> None:
        self.due = time.monotonic() + first_after

    def do(self, chore: Callable[[], object]) -> None:
        if (began := time.monotonic()) >= self.due:
            chore()
            self.due = time.monotonic() + min(100 * (time.monotonic() - began), 600)


@dataclass
class Run:
    model: Description
    out: Path
    cache: Cache
    machine: Machine
    watch: Watch
    began: float
    """When the run would have begun, on the monotonic clock, had it never been stopped."""
    state: State = field(default_factory=State)
    learnt: dict[str, Any] | None = None
    """The network and optimiser of a fold that is to be resumed."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    @property
    def allowed(self) -> float:
        return 60 * (self.model.options.minutes or math.inf)

    @property
    def scores(self) -> Path:
        return self.out / folder.UNFINISHED / "scores"

    def resume(self) -> None:
        if (path := self.out / folder.UNFINISHED / _CHECKPOINT).exists():
            saved = torch.load(path, "cpu", weights_only=True)
            self.state, self.learnt = State.model_validate(saved["state"]), saved["learnt"]
            self.began -= self.state.seconds

    def save(self, learnt: dict[str, Any] | None = None) -> None:
        if self.machine.leads:
            self.state.seconds = self.seconds
            with replacing(self.out / folder.UNFINISHED / _CHECKPOINT) as temporary:
                torch.save({"state": self.state.model_dump(), "learnt": learnt}, temporary)

    def show(self, stage: str, share_of_fold: float = 0) -> None:
        share = (len(self.state.folds) + min(share_of_fold, 1)) / self.model.options.folds
        self.watch(min(int(THOUSANDTHS * share), THOUSANDTHS - 1), THOUSANDTHS, stage)

    def write_curves(self) -> None:
        schema = dict.fromkeys(card.CURVE_COLUMNS, pl.Float64)
        table = pl.DataFrame(self.state.curves, schema).select(pl.all().round(4))
        write_table(table.cast({"fold": pl.Int64, "step": pl.Int64}), self.out / folder.CURVES)
        with replacing(self.out / folder.CURVES_PLOT) as temporary:
            temporary.write_text(card.curves_plot(self.state.curves).svg, encoding="utf-8")
