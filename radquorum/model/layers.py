"""The convolutional encoder and decoder. Their tensors are (batch, channels, *space)."""

from itertools import pairwise

from monai.networks.blocks import Convolution
from monai.networks.layers import Conv, Norm
from monai.networks.nets import ResNetBlock, ResNetBottleneck
from torch import Tensor, nn
from torch.nn import functional

from radquorum.model.folder import Plan


class Encoder(nn.Module):
    """A ResNet. Its parts have torchvision's names, so that pretrained weights load as they are."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        conv, norm = Conv[Conv.CONV, plan.dimensions], Norm[Norm.BATCH, plan.dimensions]
        kernel, stride, padding = {"fine": (3, 1, 1), "coarse": (4, 2, 1), "resnet": (7, 2, 3)}[
            plan.stem
        ]
        self.conv1 = conv(len(plan.windows), plan.widths[0], kernel, stride, padding, bias=False)
        self.bn1 = norm(plan.widths[0])
        self.pools, self.stages = plan.stem == "resnet", []
        block = ResNetBottleneck if plan.bottleneck else ResNetBlock
        for at, (before, width) in enumerate(pairwise(plan.widths)):
            stride, inner = 1 if self.pools and at == 0 else 2, width // block.expansion
            shortcut = None
            if stride > 1 or before != width:
                shortcut = nn.Sequential(conv(before, width, 1, stride, bias=False), norm(width))
            stage = nn.Sequential(
                block(before, inner, plan.dimensions, stride, shortcut),
                *(block(width, inner, plan.dimensions) for _ in range(plan.blocks[at] - 1)),
            )
            self.add_module(f"layer{at + 1}", stage)
            self.stages.append(stage)

    def forward(self, images: Tensor) -> list[Tensor]:
        """The stem's features and each stage's. Each is half the size of the one before."""
        found = [features := functional.relu(self.bn1(self.conv1(images)), inplace=True)]
        if self.pools:
            features = functional.max_pool2d(features, 3, 2, 1)
        for stage in self.stages:
            found.append(features := stage(features))
        return found


class Decoder(nn.Module):
    """From the last stage back to the stem's size, adding the encoder's features on the way."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        conv = Conv[Conv.CONV, plan.dimensions]
        widths = [min(width, 32 << at) for at, width in enumerate(plan.widths[:-1])]
        self.width = widths[0]
        self.narrow = nn.ModuleList(
            conv(below, width, 1, bias=False)
            for width, below in pairwise([*widths, plan.widths[-1]])
        )
        self.skip = nn.ModuleList(
            nn.Identity() if given == width else conv(given, width, 1, bias=False)
            for width, given in zip(widths, plan.widths, strict=False)
        )
        relu = ("relu", {"inplace": True})
        self.blend = nn.ModuleList(
            Convolution(plan.dimensions, width, width, act=relu, norm="batch", bias=False)
            for width in widths
        )

    def forward(self, encoded: list[Tensor]) -> Tensor:
        features = encoded[-1]
        for at in reversed(range(len(self.blend))):
            larger = functional.interpolate(self.narrow[at](features), scale_factor=2)
            features = self.blend[at](larger + self.skip[at](encoded[at]))
        return features
