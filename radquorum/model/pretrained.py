"""A pretrained ResNet's weights, with the names that torchvision and timm give them."""

from itertools import count, takewhile
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from radquorum.errors import InputError
from radquorum.model.folder import Plan
from radquorum.model.layers import Encoder

FILE = "model.safetensors"
_NOT_A_RESNET = (
    "The encoder is not a plain ResNet as torchvision or timm saves one. "
    "Try timm/resnet18.a1_in1k or timm/resnet50.a1_in1k."
)


def load_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"{path} is missing or damaged. Copy it again.") from error


def fetch(name: str) -> dict[str, Tensor]:
    """From a folder, or else from the hub. The classifier is left out."""
    path = Path(name) / FILE if Path(name).is_dir() else _download(name)
    weights = load_weights(path)
    if "conv1.weight" not in weights:
        raise InputError(_NOT_A_RESNET)
    return {name: each for name, each in weights.items() if not name.startswith("fc.")}


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, FILE))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name} is not a folder, and the Hugging Face hub gave no {FILE} for it: {cause}"
        ) from error


def shape_of(weights: dict[str, Tensor]) -> dict[str, Any]:
    """The fields of a plan that these weights fix."""
    last = "conv3" if "layer1.0.conv3.weight" in weights else "conv2"
    names = ["conv1.weight", *(f"layer{stage}.0.{last}.weight" for stage in range(1, 5))]
    if not all(name in weights for name in names):
        raise InputError(_NOT_A_RESNET)

    def blocks(stage: int) -> int:
        return len(list(takewhile(lambda n: f"layer{stage}.{n}.conv1.weight" in weights, count())))

    return {
        "stem": "resnet",
        "widths": [len(weights[name]) for name in names],
        "blocks": [blocks(stage) for stage in range(1, 5)],
        "bottleneck": last == "conv3",
    }


def require_fit(weights: dict[str, Tensor], plan: Plan) -> None:
    """A relative of ResNet, such as a ResNeXt, has the same names and other shapes."""
    try:
        Encoder(plan).load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(_NOT_A_RESNET) from error
