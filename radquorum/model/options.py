"""What a user may choose about a training run."""

from pydantic import Field

from radquorum.options import Input

FOLDS = 5


class Training(Input):
    folds: int = Field(
        FOLDS, ge=1, le=FOLDS, title="Folds", description="One network is trained for each."
    )
    minutes: float | None = Field(
        None, gt=0, title="Minutes", description="The most time that the whole run may take."
    )
    steps: int | None = Field(
        None,
        ge=1,
        title="Steps",
        description="The most steps for each fold. By default, about 200 passes over the cases.",
    )
    encoder: str | None = Field(
        None,
        min_length=1,
        title="Pretrained encoder",
        description="A ResNet on the Hugging Face hub, such as timm/resnet18.a1_in1k, or a folder.",
    )
    mirror: bool = Field(
        True,
        title="Mirror images",
        description="Turn it off if a finding's own name says left or right.",
    )
    seed: int = Field(0, ge=0, lt=2**31, title="Seed")
