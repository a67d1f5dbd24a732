"""Muon for new convolutions, which it trains in far fewer steps, and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from radquorum.model.network import Network

_CONVOLUTIONS, _HEADS, _TRANSFORMER, _PRETRAINED = 0.02, 0.01, 2e-3, 1e-3
#: About how far one step can move a logit, which adds up the changes of all its weights.
_EVIDENCE = 1.5
_WARMING = 0.05


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are all brought near 1 (Jordan and others, 2024).

    PyTorch's own takes no convolution, and computes in bfloat16 even where that is emulated.
    """

    def __init__(self, weights: list[nn.Parameter], rate: float, dtype: torch.dtype) -> None:
        super().__init__([{"params": weights}], {"lr": rate})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for weight in (each for each in group["params"] if each.grad is not None):
            if "momentum" not in (state := self.state[weight]):
                state["momentum"] = torch.zeros_like(weight)
            ahead = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 0.1), 0.9).movedim(1, -1)
            update = _orthogonal(ahead.flatten(1).to(self.dtype)).reshape(ahead.shape)
            weight.mul_(1 - 0.05 * group["lr"]).sub_(update.movedim(-1, 1), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """By Newton and Schulz's iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = matrix.addmm(
            square.addmm(square, square, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


class Optimiser:
    def __init__(self, network: Network, dtype: torch.dtype) -> None:
        self.weights = list(network.parameters())
        convolutions, rates = [], dict[float, list[nn.Parameter]]()
        for name, weight in network.named_parameters():
            part = name.partition(".")[0]
            if part == "encoder" and network.plan.stem == "resnet":
                rates.setdefault(_PRETRAINED, []).append(weight)
            elif weight.ndim > 2:
                convolutions.append(weight)
            elif name == "evidence.weight":
                rates.setdefault(_EVIDENCE / weight.shape[1], []).append(weight)
            elif part in ("tokens", "heights", "transformer", "findings", "sides"):
                rates.setdefault(_TRANSFORMER, []).append(weight)
            else:
                rates.setdefault(_HEADS, []).append(weight)
        groups = [{"params": weights, "lr": rate} for rate, weights in rates.items()]
        adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.parts = [adam, Muon(convolutions, _CONVOLUTIONS, dtype)]
        self.rates = [[group["lr"] for group in part.param_groups] for part in self.parts]

    def step(self, share: float) -> None:
        """The rates rise quickly, and fall to nothing as `share` of the fold's time reaches 1."""
        nn.utils.clip_grad_norm_(self.weights, 5.0)
        level = min(0.1 + share / _WARMING, 1, 1.5 * (1 - share))
        for part, rates in zip(self.parts, self.rates, strict=True):
            for group, rate in zip(part.param_groups, rates, strict=True):
                group["lr"] = level * rate
            part.step()
            part.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
