"""One fold's network: an encoder, a transformer across slices, and three heads.

Each cell of the encoder's last stage gives *evidence* for each finding, as a logit. Masks teach it
directly, so a finding with masks is learnt from small patches, long before whole cases could teach
it. A slice's logit pools its cells' evidence and adds what the transformer makes of all the slices.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from radquorum.model.folder import SIDES, Finding, Plan
from radquorum.model.layers import Decoder, Encoder
from radquorum.model.release import descents

#: The logit at which a cell or voxel starts, since most show nothing.
_UNLIKELY = -4.0
_TOKEN = 64
#: A pretrained encoder expects values of this mean and spread.
_MEAN, _SPREAD = 0.45, 0.225


class Reading(NamedTuple):
    findings: Tensor
    """Logits (cases, findings). A parent's is never below its child's."""
    sides: Tensor
    """Logits (cases, findings, sides)."""
    features: Tensor
    """(cases, channels)"""


def _zeroed(inputs: int, outputs: int, bias: float = 0.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.constant_(layer.bias, bias)
    return layer


class Network(nn.Module):
    """Images are (cases, slices, rows, columns), in the plan's units and in whole cells."""

    drawn: Tensor
    descents: Tensor
    shift: Tensor
    """What takes the logits of class-balanced training back to the release's own odds."""

    def __init__(self, plan: Plan, findings: list[Finding]) -> None:
        super().__init__()
        # A pretrained encoder is read at its last stage alone, as it was trained to be.
        self.stages_read = 1 if plan.stem == "resnet" else min(len(plan.blocks), 3)
        self.plan, count, channels = plan, len(findings), sum(plan.widths[-self.stages_read :])
        drawn = [at for at, each in enumerate(findings) if each.mask]
        self.encoder = Encoder(plan)
        self.evidence = _zeroed(channels, count, _UNLIKELY)
        self.tokens = nn.Sequential(nn.LayerNorm(3 * channels), nn.Linear(3 * channels, _TOKEN))
        self.heights = nn.Linear(4, _TOKEN)
        layer = nn.TransformerEncoderLayer(
            _TOKEN, 4, 2 * _TOKEN, dropout=0.0, batch_first=True, norm_first=True
        )
        self.transformer = nn.TransformerEncoder(
            layer, 2, nn.LayerNorm(_TOKEN), enable_nested_tensor=False
        )
        self.findings = _zeroed(_TOKEN, count)
        self.sides = _zeroed(_TOKEN, count * len(SIDES))
        # From the log of the evidence's share on the left, on the right and in the middle.
        self.halves = _zeroed(3, len(SIDES))
        self.halves.weight.data = torch.tensor([[1.0, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]])
        self.halves.bias.data = torch.tensor([0.0, 0, 0, -2])
        if drawn:
            self.decoder = Decoder(plan)
            self.masks = nn.Linear(self.decoder.width, len(drawn) * math.prod(plan.stem_stride))
            nn.init.constant_(self.masks.bias, _UNLIKELY)
        pairs = torch.tensor(descents(findings), dtype=torch.long).view(-1, 2)
        self.register_buffer("descents", pairs, persistent=False)
        self.register_buffer("drawn", torch.tensor(drawn, dtype=torch.long), persistent=False)
        self.register_buffer("shift", torch.zeros(count))
        layout = torch.channels_last if plan.dimensions == 2 else torch.channels_last_3d
        self.to(memory_format=layout)  # type: ignore[call-overload]

    def encode(self, images: Tensor) -> list[Tensor]:
        device = images.device.type
        dtype = torch.bfloat16 if torch.is_autocast_enabled(device) else torch.float32
        images = images.float() if self.plan.dimensions == 3 else images.float().flatten(0, 1)
        windowed = [
            (images.clamp(low, high).sub_(low + _MEAN * (high - low)))
            .div_(_SPREAD * (high - low))
            .to(dtype)
            for low, high in self.plan.windows
        ]
        return self.encoder(torch.stack(windowed, -1).movedim(-1, 1))

    def _cells(self, features: Tensor, cases: int) -> Tensor:
        """As (cases, slices, rows, columns, channels)."""
        cells = features.movedim(1, -1)
        return cells if self.plan.dimensions == 3 else cells.unflatten(0, (cases, -1))

    def _summary(self, encoded: list[Tensor], cases: int) -> Tensor:
        """The last stage's cells, with the peaks of earlier ones, where a fine line still shows."""
        *finer, last = encoded[-self.stages_read :]
        pool = functional.max_pool2d if self.plan.dimensions == 2 else functional.max_pool3d
        peaks = [pool(each, each.shape[-1] // last.shape[-1]) for each in finer]
        joined = torch.cat([self._cells(each, cases) for each in (*peaks, last)], -1)
        return functional.layer_norm(joined.float(), joined.shape[-1:])

    def drawn_evidence(self, encoded: list[Tensor], cases: int) -> Tensor:
        """Logits (cases, findings that have masks, slices, rows, columns), in cells."""
        weight, bias = self.evidence.weight[self.drawn], self.evidence.bias[self.drawn]
        found = functional.linear(self._summary(encoded, cases), weight, bias)
        return found.float().movedim(-1, 1)

    def decode(self, encoded: list[Tensor], cases: int) -> Tensor:
        return self._cells(self.decoder(encoded), cases)

    def draw(self, decoded: Tensor, chosen: Tensor) -> Tensor:
        """Logits (cases, chosen, slices, rows, columns). `chosen` (cases, n) counts in `drawn`.

        Only these are computed, so a step costs the same however many findings have masks.
        """
        cases, *cells, channels = decoded.shape
        weight = self.masks.weight.view(len(self.drawn), -1, channels)[chosen].flatten(1, 2)
        bias = self.masks.bias.view(len(self.drawn), -1)[chosen].view(cases, -1, 1)
        logits = torch.bmm(weight.to(decoded.dtype), decoded.flatten(1, 3).mT).float() + bias
        # Each cell gives the voxels that the stem took together.
        logits = logits.view(cases, -1, *self.plan.stem_stride, *cells)
        return logits.permute(0, 1, 5, 2, 6, 3, 7, 4).flatten(6, 7).flatten(4, 5).flatten(2, 3)

    def read(self, encoded: list[Tensor], real: Tensor) -> Reading:
        """`real` is (cases, slices of the image), and False for those that only pad a case."""
        cells = self._summary(encoded, len(real))
        real = real.unflatten(1, (cells.shape[1], -1)).any(2)
        share = (real / real.sum(1, keepdim=True))[..., None]
        with torch.autocast(cells.device.type, enabled=False):
            leftward = self._leftward(cells)
            pooled = [cells.mean((2, 3)), cells.amax((2, 3)), (cells * leftward).mean((2, 3))]
            heights = (share.cumsum(1) - share / 2) * torch.arange(1, 5, device=share.device)
            tokens = self.tokens(torch.cat(pooled, -1)) + self.heights(torch.cos(math.pi * heights))
            tokens = self.transformer(tokens, src_key_padding_mask=~real)
            evidence = self.evidence(cells) + self.findings(tokens)[:, :, None, None]
            evidence = evidence + share.clamp(min=1e-30).log()[:, :, None, None]
            area = math.prod(cells.shape[2:4])
            own = evidence.logsumexp((1, 2, 3)) - math.log(area) - _UNLIKELY + self.shift
            above, below = self.descents.T
            findings = own.scatter_reduce(1, above.expand(len(own), -1), own[:, below], "amax")
            sides = self.sides((tokens * share).sum(1)).unflatten(1, (-1, len(SIDES)))
            sides = sides + self.halves(self._shares(evidence, leftward))
        return Reading(findings, sides, (torch.cat(pooled[:2], -1) * share).sum(1))

    def _leftward(self, cells: Tensor) -> Tensor:
        """Each cell's place, from -1 on the patient's right to 1 on their left."""
        count = cells.shape[1 + self.plan.across]
        places = (2 * torch.arange(count, device=cells.device) + 1) / count - 1
        return places.view(-1, *[1] * (3 - self.plan.across))

    def _shares(self, evidence: Tensor, leftward: Tensor) -> Tensor:
        others = [axis for axis in (1, 2, 3) if axis != 1 + self.plan.across]
        profile, places = evidence.logsumexp(others).softmax(1), leftward.flatten()
        parts = [(40 * places).sigmoid(), (-40 * places).sigmoid(), (-50 * places**2).exp()]
        return (profile.mT @ torch.stack(parts, 1) + 0.01).log()
