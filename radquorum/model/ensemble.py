"""The mean of several networks' answers on one image, and on its mirror image."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from radquorum.errors import InputError
from radquorum.model import folder
from radquorum.model.folder import MIRRORED, Description
from radquorum.model.machine import Machine, this_machine
from radquorum.model.network import Network
from radquorum.model.pretrained import load_weights


@dataclass(frozen=True)
class _Look:
    network: Network
    decoded: Tensor
    box: tuple[slice, ...]
    flipped: list[int]


@dataclass(frozen=True)
class Prediction:
    scores: Tensor
    """(findings)"""
    sides: Tensor
    """Probabilities (findings, sides)."""
    features: Tensor
    looks: list[_Look]

    @torch.inference_mode()
    def mask(self, drawn: int) -> Tensor:
        """Probabilities on the image's grid, for this one of the findings that have masks."""
        chosen = torch.tensor([[drawn]], device=self.looks[0].decoded.device)
        total = sum(
            look.network.draw(look.decoded, chosen)[0, 0][look.box].sigmoid().flip(look.flipped)
            for look in self.looks
        )
        return torch.as_tensor(total / len(self.looks)).cpu()


class Ensemble:
    def __init__(self, networks: Sequence[Network], mirror: bool, machine: Machine) -> None:
        self.networks = [network.to(machine.device).eval() for network in networks]
        self.mirror, self.machine, self.plan = mirror, machine, networks[0].plan

    @torch.inference_mode()
    def __call__(self, image: Tensor, *, masks: bool = True) -> Prediction:
        """`image` is (slices, rows, columns), on the plan's grid."""
        size, device = self.plan.padded(image.shape), self.machine.device
        starts = [(whole - own) // 2 for whole, own in zip(size, image.shape, strict=True)]
        box = tuple(slice(at, at + own) for at, own in zip(starts, image.shape, strict=True))
        real = torch.zeros(1, size[0], dtype=torch.bool, device=device)
        real[0, box[0]] = True
        scores, sides, features, looks = [], [], [], []
        for flipped in [[], [self.plan.across]][: 1 + self.mirror]:
            padded = torch.full(size, self.plan.floor, device=device)
            padded[box] = image.flip(flipped)
            for network in self.networks:
                with self.machine.autocast():
                    encoded = network.encode(padded[None])
                    reading = network.read(encoded, real)
                    if masks and len(network.drawn):
                        looks.append(_Look(network, network.decode(encoded, 1), box, flipped))
                scores.append(reading.findings[0].sigmoid())
                sides.append(reading.sides[0].softmax(1)[:, MIRRORED if flipped else slice(None)])
                features.append(functional.normalize(reading.features[0], dim=0))
        # Each network has features of its own, so these are joined, not averaged.
        joined = torch.stack(features).view(1 + self.mirror, -1).mean(0)
        return Prediction(
            torch.stack(scores).mean(0).cpu(),
            torch.stack(sides).mean(0).cpu(),
            functional.normalize(joined, dim=0).cpu(),
            looks,
        )


def load_network(model: Description, path: Path) -> Network:
    network = Network(model.plan, model.findings)
    try:
        network.load_state_dict(load_weights(path))
    except RuntimeError as error:
        raise InputError(f"{path} belongs to another model. Copy the folder again.") from error
    return network


def load(path: Path) -> tuple[Description, Ensemble]:
    model = folder.describe(path)
    networks = [load_network(model, path / folder.weights_name(each.fold)) for each in model.folds]
    return model, Ensemble(networks, model.options.mirror, this_machine())
