"""YOLOv5 v6, written from its description, with AgriPest-YOLO's changes as switches."""

import re
from functools import partial

import torch
from torch import Tensor, nn

from trapcount.networks.anchor_head import AnchoredNetwork, AnchorHead
from trapcount.networks.attention import ACTIVATIONS, CoordinateAttention
from trapcount.networks.blocks import Bottleneck, ConvBlock, doubled
from trapcount.networks.pooling import GroupedSppf, Sppf
from trapcount.networks.specs import Yolov5Spec

DEPTH_AND_WIDTH = {
    "n": (0.33, 0.25), "s": (0.33, 0.5), "m": (0.67, 0.75), "l": (1.0, 1.0), "x": (1.33, 1.25),
}  # fmt: skip
conv = partial(ConvBlock, activation=nn.SiLU)


class CspBlock(nn.Module):
    """Two half-width branches, one through bottlenecks and any attention, merged."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        depth: int,
        residual: bool,
        attention: nn.Module | None = None,
    ) -> None:
        super().__init__()
        half = outputs // 2
        self.main, self.bypass = conv(inputs, half), conv(inputs, half)
        self.bottlenecks = nn.Sequential(
            *(Bottleneck(half, half, nn.SiLU, residual) for _ in range(depth))
        )
        self.merge = conv(2 * half, outputs)
        self.attention = attention or nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        branches = [self.attention(self.bottlenecks(self.main(features))), self.bypass(features)]
        return self.merge(torch.cat(branches, 1))


class Backbone(nn.Module):
    def __init__(self, spec: Yolov5Spec, widths: list[int], depths: list[int]) -> None:
        super().__init__()
        self.stem = conv(3, widths[0], 6, 2)
        self.stages = nn.ModuleList()
        for inputs, width, depth in zip(widths[:-1], widths[1:], depths, strict=True):
            attention = None
            if spec.attention != "none":
                activation = ACTIVATIONS[spec.attention_activation]
                attention = CoordinateAttention(
                    width // 2, activation, local=spec.attention == "cla"
                )
            block = CspBlock(width, width, depth, True, attention)
            self.stages.append(nn.Sequential(conv(inputs, width, 3, 2), block))
        self.pyramid = (GroupedSppf if spec.pyramid == "gsppf" else Sppf)(widths[-1])

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(images / 255)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return [maps[2], maps[3], self.pyramid(maps[4])]


class Neck(nn.Module):
    """A feature pyramid from coarse to fine, then a path back from fine to coarse."""

    def __init__(self, fine: int, middle: int, coarse: int, depth: int) -> None:
        super().__init__()
        self.narrow_coarse = conv(coarse, middle)
        self.down_middle = CspBlock(2 * middle, middle, depth, False)
        self.narrow_middle = conv(middle, fine)
        self.down_fine = CspBlock(2 * fine, fine, depth, False)
        self.shrink_fine = conv(fine, fine, 3, 2)
        self.up_middle = CspBlock(2 * fine, middle, depth, False)
        self.shrink_middle = conv(middle, middle, 3, 2)
        self.up_coarse = CspBlock(2 * middle, coarse, depth, False)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.narrow_coarse(coarse)
        middle = self.narrow_middle(self.down_middle(torch.cat([doubled(coarse), middle], 1)))
        fine = self.down_fine(torch.cat([doubled(middle), fine], 1))
        middle = self.up_middle(torch.cat([self.shrink_fine(fine), middle], 1))
        return [fine, middle, self.up_coarse(torch.cat([self.shrink_middle(middle), coarse], 1))]


def yolov5(spec: Yolov5Spec, classes: int) -> AnchoredNetwork:
    deepen, widen = DEPTH_AND_WIDTH[spec.size]
    widths = [round(width * widen) for width in (64, 128, 256, 512, 1024)]
    depths = [round(depth * deepen) for depth in (3, 6, 9, 3)]
    neck = Neck(widths[2], widths[3], widths[4], depths[0])
    head = AnchorHead(widths[2:], classes, spec.anchors)
    network = AnchoredNetwork(Backbone(spec, widths, depths), neck, head)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.eps = 1e-3  # what published weights were trained with
    return network


_NUMBERED_LAYERS = {
    0: "backbone.stem",
    **{1 + index: f"backbone.stages.{index // 2}.{index % 2}" for index in range(8)},
    9: "backbone.pyramid",
    10: "neck.narrow_coarse", 13: "neck.down_middle", 14: "neck.narrow_middle",
    17: "neck.down_fine", 18: "neck.shrink_fine", 20: "neck.up_middle",
    21: "neck.shrink_middle", 23: "neck.up_coarse", 24: "head",
}  # fmt: skip


def own_name(name: str) -> str:
    """Our name for a tensor of a published YOLOv5 file, such as ``model.2.m.0.cv1.conv.weight``."""
    found = re.fullmatch(r"(?:model\.)+(\d+)\.(.+)", name)
    if not found or int(found[1]) not in _NUMBERED_LAYERS:
        return name
    layer, parts = int(found[1]), found[2].split(".")
    if layer == 24:
        words = {"m": "outputs"}
    elif layer == 9:
        words = {"cv1": "narrow", "cv2": "merge"}
    elif parts[0] == "m":
        words = {"m": "bottlenecks", "cv1": "first", "cv2": "second"}
    else:
        words = {"cv1": "main", "cv2": "bypass", "cv3": "merge"}
    return ".".join([_NUMBERED_LAYERS[layer], *(words.get(part, part) for part in parts)])
