"""Training one fold's network, and scoring the cases that it never saw."""

import math
import time
import timeit
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from radquorum.errors import InputError
from radquorum.model import card, folder, scores
from radquorum.model.batches import Batches, UnusableError, stream
from radquorum.model.ensemble import Ensemble, load_network
from radquorum.model.folder import Fold
from radquorum.model.losses import Objective
from radquorum.model.network import Network
from radquorum.model.optimiser import Optimiser
from radquorum.model.release import Known
from radquorum.model.run import Occasionally, Place, Run
from radquorum.tables.atomic import replacing

_PASSES, _LEAST_STEPS, _MOST_STEPS = 200, 1000, 250_000
_CURVE_POINTS = 20
#: How many masks of each finding are compared with the network's, in each fold.
_MEASURED_MASKS = 5
#: Seconds that are kept for writing the model, and by which a fold's scoring may run over.
_CLOSING, _GRACE = 6, 5


class FoldRun:
    def __init__(self, run: Run, encoder: dict[str, Tensor] | None) -> None:
        self.run, self.fold = run, len(run.state.folds)
        options, release, machine = run.model.options, run.cache.release, run.machine
        self.held_out = np.flatnonzero(release.folds == self.fold)
        rows, seed = np.flatnonzero(release.folds != self.fold), [options.seed, self.fold]
        self.batches = Batches(run.cache, rows, options.mirror, [*seed, machine.rank])
        torch.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))
        self.network = Network(run.model.plan, run.model.findings)
        if encoder:
            self.network.encoder.load_state_dict(encoder)
        self.objective = Objective(self.network, self.batches).to(machine.device)
        self.optimiser = Optimiser(self.network, machine.dtype)
        if run.learnt:
            self.network.load_state_dict(run.learnt["network"])
            self.optimiser.restore(run.learnt["optimiser"])
        self.place = run.state.place = run.state.place or self._schedule()

    def finish(self) -> None:
        run, place = self.run, self.place
        self._learn()
        path = run.out / folder.weights_name(self.fold)
        if run.machine.leads:
            weights = {name: each.contiguous() for name, each in self.network.state_dict().items()}
            with replacing(path) as temporary:
                save_file(weights, temporary)
            self._save()
            for stale in run.scores.glob(f"{self.fold}-*"):
                stale.unlink()
        run.machine.wait()
        scored = run.machine.total(self._score(load_network(run.model, path)))
        run.state.folds.append(
            Fold(
                fold=self.fold,
                steps=place.steps,
                seconds=round(run.seconds - place.began, 1),
                held_out=len(self.held_out),
                cases=scored,
            )
        )
        run.state.place = run.learnt = None
        run.save()

    def _schedule(self) -> Place:
        """An even share of the time that is left. Scoring is timed, and may have up to half."""
        run, began = self.run, self.run.seconds
        if math.isinf(run.allowed):
            return Place(began=began)
        left = max(run.allowed - _CLOSING - began, 0) / (run.model.options.folds - self.fold)
        cases = len(self.held_out) / run.machine.processes
        scoring = min(cases * self._seconds_to_score(), left / 2) if cases else 0
        return Place(began=began, stops_learning=began + left - scoring, ends=began + left)

    def _seconds_to_score(self) -> float:
        """One case. The quickest pass counts, since the first also chooses its kernels."""
        run, began = self.run, time.monotonic()
        case, loading = run.cache.get(self.held_out[-1]), time.monotonic() - began
        ensemble = Ensemble([self.network], run.model.options.mirror, run.machine)
        return loading + min(
            timeit.repeat(lambda: case and ensemble(case.image), number=1, repeat=3)
        )

    @property
    def _most_steps(self) -> int:
        plan, run = self.run.model.plan, self.run
        cases: float = plan.wholes
        if self.batches.masked:
            cases = plan.patches * min(math.prod(plan.patch) / math.prod(plan.size), 1)
        steps = _PASSES * len(self.batches.rows) / cases / run.machine.processes
        return run.model.options.steps or int(np.clip(steps, _LEAST_STEPS, _MOST_STEPS))

    @property
    def _wholes_a_step(self) -> float:
        """Whole cases get more of the time, the more positives there are that no mask shows."""
        plan, drawn, varied = (
            self.run.model.plan,
            self.run.cache.release.drawn,
            self.objective.varied,
        )
        masks = {drawn[at]: len(rows) for at, rows in self.batches.masked.items()}
        unshown = [max(1 - masks.get(id_, 0) / positives, 0) for id_, positives in varied.items()]
        share = 0.2 + 0.6 * np.mean(unshown) if varied else 0.03
        # A whole case skips the decoder, which about halves its cost.
        cost = plan.wholes * math.prod(plan.size) / 2 / (plan.patches * math.prod(plan.patch))
        return float(share / (1 - share) / cost)

    def _learn(self) -> None:
        run, place, machine = self.run, self.place, self.run.machine
        objective: nn.Module = self.objective.train()
        if machine.processes > 1:
            objective = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
        patches = stream(self.batches.patches, place.steps, machine.loaders)
        wholes = stream(self.batches.wholes, place.wholes, machine.loaders)
        saving, drawing = Occasionally(0), Occasionally(20)
        most_steps, rate, losses = self._most_steps, self._wholes_a_step, defaultdict(list)
        time_allowed = max(place.stops_learning - place.began, 1e-9)
        while place.share < 1:
            run.show(f"Training fold {self.fold}", place.share)
            some = next(patches) if self.batches.masked else None
            whole = next(wholes) if some is None or place.wholes_due >= 1 else None
            for head, loss in self._step(objective, some, whole).items():
                losses[head].append(loss)
            place.steps, place.wholes = place.steps + 1, place.wholes + (whole is not None)
            # They are put mostly late, when the evidence that they weigh has been learnt.
            place.wholes_due += min(2 * place.share * rate, 1) - (whole is not None)
            by_clock = (run.seconds - place.began) / time_allowed
            before, place.share = (
                place.share,
                machine.agreed(max(place.steps / most_steps, by_clock)),
            )
            if machine.leads:
                if int(_CURVE_POINTS * place.share) > int(_CURVE_POINTS * before):
                    self._add_to_curves(losses)
                    losses.clear()
                saving.do(self._save)
                drawing.do(run.write_curves)

    def _losses(self, objective: nn.Module, *batches: Any) -> dict[str, Tensor]:
        device = self.run.machine.device
        moved = [each and type(each)(*(part.to(device) for part in each)) for each in batches]
        with self.run.machine.autocast():
            return objective(*moved)

    def _step(self, objective: nn.Module, *batches: Any) -> dict[str, float]:
        losses = self._losses(objective, *batches)
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise InputError("The loss is no longer a number. Use another --seed and a new folder.")
        total.backward()
        self.optimiser.step(self.place.share)
        return {head: loss.item() for head, loss in losses.items()}

    def _add_to_curves(self, losses: dict[str, list[float]]) -> None:
        """With the losses of one held-out batch for every twenty that were learnt from."""
        batches = replace(self.batches, rows=self.held_out)
        steps, is_last = max(map(len, losses.values())), self.place.share >= 1
        count = min(max((steps + 15) // 20, is_last), 50) if len(self.held_out) else 0
        self.objective.eval()
        with torch.no_grad(), suppress(UnusableError):
            for number in range(count):
                some = batches.patches(number) if batches.masked else None
                is_due = 20 * number < len(losses.get("findings", ()))
                whole = batches.wholes(number) if is_due else None
                for head, loss in self._losses(self.objective, some, whole).items():
                    losses[card.HELD_OUT + head].append(loss.item())
        self.objective.train()
        row = {"fold": self.fold, "step": self.place.steps, "seconds": self.run.seconds}
        means = {name: float(np.mean(values)) for name, values in losses.items()}
        self.run.state.curves.append(dict.fromkeys(card.CURVE_COLUMNS) | row | means)

    def _save(self) -> None:
        self.run.save({"network": self.network.state_dict(), "optimiser": self.optimiser.state()})

    def _score(self, network: Network) -> int:
        """This process's share of the held-out cases, for as long as there is time."""
        run, release, machine = self.run, self.run.cache.release, self.run.machine
        ensemble = Ensemble([network], run.model.options.mirror, machine)
        parts = scores.Parts(run.scores / f"{self.fold}-{machine.rank}", run.model.findings)
        deadline = max(self.place.ends, run.seconds) + _GRACE
        measured, drawn = np.zeros(release.masks.shape[1]), release.drawn
        for row in self.held_out[machine.rank :: machine.processes]:
            run.show(f"Scoring fold {self.fold}", 1)
            if run.seconds > deadline:
                break
            if not (case := run.cache.get(row)):
                continue
            own = np.flatnonzero(release.masks[row] == Known.MASK)
            wanted = {
                at: column for at, column in enumerate(own) if measured[column] < _MEASURED_MASKS
            }
            measured[own] += 1
            given = ensemble(case.image, masks=bool(wanted))
            dice = {
                drawn[column]: _dice(given.mask(int(column)) > 0.5, case.masks[at] > 127)
                for at, column in wanted.items()
            }
            parts.add(release.cases[int(row)], given, dice=dice)
        parts.flush()
        return parts.cases


def _dice(one: Tensor, other: Tensor) -> float:
    return float(2 * (one & other).sum() / (one.sum() + other.sum()).clamp(min=1))
