"""A model's folder: the names of its files, and the description that makes it finished."""

import math
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from radquorum.errors import InputError
from radquorum.model.options import Training
from radquorum.tables.atomic import replacing

DESCRIPTION = "model.json"
OUT_OF_FOLD = "out_of_fold.csv"
THRESHOLDS = "thresholds.csv"
CARD = "card.html"
CURVES, CURVES_PLOT = "curves.csv", "curves.svg"
PROGRESS = "progress.json"
UNFINISHED = "unfinished"

SIDES = ("left", "right", "bilateral", "midline")
#: Where each of `SIDES` goes in a mirror.
MIRRORED = [1, 0, 2, 3]

Shape = tuple[int, int, int]
Record = TypeVar("Record", bound=BaseModel)


def weights_name(fold: int) -> str:
    return f"fold-{fold}.safetensors"


class Source(BaseModel):
    """The release that a model learnt from."""

    project: str
    name: str
    checksum: str
    synthetic: bool
    altered: dict[str, str]
    """The checksum of each table that was changed after the export."""


class Finding(BaseModel):
    id: str = Field(pattern=r"^[\w.-]+$")
    name: str
    parent: str | None
    criticality: int
    side: bool
    mask: bool


class Plan(BaseModel):
    """How images are prepared, and the network's shape. Triples are (slices, rows, columns)."""

    axes: Shape
    """The patient's axis along each: 0 runs to the left, 1 to the back and 2 to the head."""
    spacing: tuple[float, float, float]
    size: Shape
    """Of the median case, in voxels at that spacing."""
    most_voxels: int
    """A case that would have more is given a coarser spacing."""
    hounsfield: bool
    windows: list[tuple[float, float]]
    """In HU, or else in standard deviations from each image's own mean."""
    dimensions: Literal[2, 3]
    """With 2, only the transformer looks across slices."""
    stem: Literal["fine", "coarse", "resnet"]
    """The first layer keeps every voxel, or halves the image, or is a pretrained ResNet's."""
    widths: list[int]
    """The channels of the stem and of each stage. A stage halves the image."""
    blocks: list[int]
    bottleneck: bool = False
    patch: Shape
    patches: int
    wholes: int
    """How many patches, and how many whole cases, a process takes at a time."""

    @property
    def across(self) -> int:
        """The axis that runs from the patient's right to their left."""
        return self.axes.index(0)

    @property
    def floor(self) -> float:
        """The value of empty space."""
        return min(low for low, _ in self.windows)

    @property
    def stem_stride(self) -> Shape:
        return self._stride(1 if self.stem == "fine" else 2)

    @property
    def stride(self) -> Shape:
        """The voxels in one cell of the encoder's last stage."""
        return self._stride(self.stem_stride[2] * 2 ** len(self.blocks))

    def padded(self, shape: tuple[int, ...]) -> Shape:
        """The least shape of whole cells that holds `shape`."""
        a, b, c = (math.ceil(n / step) * step for n, step in zip(shape, self.stride, strict=True))
        return a, b, c

    def _stride(self, step: int) -> Shape:
        return step if self.dimensions == 3 else 1, step, step


class Fold(BaseModel):
    fold: int
    steps: int
    seconds: float
    held_out: int
    cases: int
    """How many of those held out were scored."""


class Figures(BaseModel):
    """How one finding did out of fold."""

    threshold: float | None
    beta: float
    positives: int
    negatives: int
    auc: float | None
    auc_interval: tuple[float, float] | None
    sides_right: float | None
    dice: float | None


class Description(BaseModel):
    format: Literal[1] = 1
    software: str
    release: Source
    options: Training
    plan: Plan
    machine: str
    findings: list[Finding]
    folds: list[Fold] = []
    figures: dict[str, Figures] = {}


def read(kind: type[Record], path: Path) -> Record:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(
            f"{path} is damaged, or is from a later radquorum. Copy it again, or upgrade."
        ) from error


def write(record: BaseModel, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(record.model_dump_json(indent=1) + "\n", encoding="utf-8")


def describe(folder: Path) -> Description:
    """A finished model's description."""
    if (folder / DESCRIPTION).is_file():
        return read(Description, folder / DESCRIPTION)
    if (folder / UNFINISHED).is_dir():
        raise InputError(f"{folder} is not finished. Run its `radquorum train` command again.")
    raise InputError(f"{folder} has no {DESCRIPTION}. Give a folder that `radquorum train` wrote.")
