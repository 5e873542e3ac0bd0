"""What network to build. Every ablation switch of the papers is a field here."""

from typing import Annotated, Literal

from pydantic import Field

from trapcount.core.settings import Settings

TrapNetSize = Literal["slim", "small", "large"]
Anchors = tuple[tuple[float, float], ...]
"""Nine widths and heights in pixels, from small to large: three for each stride."""
COCO_ANCHORS: Anchors = (
    (10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326),
)  # fmt: skip


class TrapNetSpec(Settings):
    family: Literal["trapnet"] = "trapnet"
    size: TrapNetSize = "slim"


class AnchoredSpec(Settings):
    anchors: Anchors = Field(default=COCO_ANCHORS, min_length=9, max_length=9)
    refit_anchors: bool = True
    box_loss: Literal["giou", "ciou"] = "ciou"
    class_gain: float = Field(default=0.5, gt=0)
    """The weight of the class loss at 80 classes. It shrinks with their number."""


class Yolov5Spec(AnchoredSpec):
    family: Literal["yolov5"] = "yolov5"
    size: Literal["n", "s", "m", "l", "x"] = "s"
    attention: Literal["none", "ca", "cla"] = "none"
    attention_activation: Literal["leaky-relu", "relu6", "mish", "silu"] = "leaky-relu"
    pyramid: Literal["sppf", "gsppf"] = "sppf"


class YoloPestSpec(AnchoredSpec):
    family: Literal["yolo-pest"] = "yolo-pest"
    backbone: Literal["mobilenetv3", "cspdarknet"] = "mobilenetv3"
    neck: Literal["lite-fusion", "pan"] = "lite-fusion"


NetworkSpec = Annotated[TrapNetSpec | Yolov5Spec | YoloPestSpec, Field(discriminator="family")]
