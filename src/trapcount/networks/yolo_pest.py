"""YOLO-pest and its baseline YOLOv4: either backbone with either neck."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from trapcount.networks.anchor_head import AnchoredNetwork, AnchorHead
from trapcount.networks.blocks import ConvBlock, doubled, leaky_relu
from trapcount.networks.darknet import CspDarknet
from trapcount.networks.mobilenet_v3 import MobileNetV3
from trapcount.networks.pooling import pooled_pyramid
from trapcount.networks.specs import YoloPestSpec

FINE, MIDDLE, COARSE = 128, 256, 512
Spatial = Callable[..., nn.Module]
"""Builds a 3x3 layer from inputs, outputs and an optional stride."""
pointwise = partial(ConvBlock, activation=leaky_relu)


def dense(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return ConvBlock(inputs, outputs, 3, stride, activation=leaky_relu)


def separable(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    depthwise = ConvBlock(inputs, inputs, 3, stride, depthwise=True, activation=leaky_relu)
    return nn.Sequential(depthwise, pointwise(inputs, outputs))


def alternating(inputs: int, width: int, layers: int, spatial: Spatial) -> nn.Sequential:
    """YOLOv4's three- and five-convolution blocks: 1x1, then 3x3 and 1x1 in turn."""
    block = nn.Sequential(pointwise(inputs, width))
    for _ in range(layers // 2):
        block.extend([spatial(width, 2 * width), pointwise(2 * width, width)])
    return block


class Pan(nn.Module):
    def __init__(self, spatial: Spatial) -> None:
        super().__init__()
        self.narrow_coarse, self.narrow_middle = pointwise(COARSE, MIDDLE), pointwise(MIDDLE, FINE)
        self.shrink_fine, self.shrink_middle = spatial(FINE, MIDDLE, 2), spatial(MIDDLE, COARSE, 2)
        self.down_middle, self.down_fine, self.up_middle, self.up_coarse = (
            alternating(2 * width, width, 5, spatial) for width in (MIDDLE, FINE, MIDDLE, COARSE)
        )

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        middle = self.down_middle(torch.cat([middle, doubled(self.narrow_coarse(coarse))], 1))
        fine = self.down_fine(torch.cat([fine, doubled(self.narrow_middle(middle))], 1))
        middle = self.up_middle(torch.cat([self.shrink_fine(fine), middle], 1))
        return [fine, middle, self.up_coarse(torch.cat([self.shrink_middle(middle), coarse], 1))]


class LiteFusion(nn.Module):
    """All three maps meet once at stride 16; the result rejoins each of them."""

    def __init__(self, spatial: Spatial) -> None:
        super().__init__()
        self.fuse = alternating(FINE + MIDDLE + COARSE, MIDDLE, 5, spatial)
        self.narrow, self.shrink = pointwise(MIDDLE, FINE), spatial(MIDDLE, COARSE, 2)
        self.fine, self.middle, self.coarse = (
            alternating(2 * width, width, 5, spatial) for width in (FINE, MIDDLE, COARSE)
        )

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        fused = self.fuse(torch.cat([functional.avg_pool2d(fine, 2), middle, doubled(coarse)], 1))
        fine = self.fine(torch.cat([fine, doubled(self.narrow(fused))], 1))
        middle = self.middle(torch.cat([middle, fused], 1))
        return [fine, middle, self.coarse(torch.cat([coarse, self.shrink(fused)], 1))]


class Neck(nn.Module):
    """Pyramid pooling on the coarse map, fusion across strides, and the 3x3 of each head."""

    def __init__(self, widths: Sequence[int], fusion: nn.Module, spatial: Spatial) -> None:
        super().__init__()
        self.fine, self.middle = pointwise(widths[0], FINE), pointwise(widths[1], MIDDLE)
        self.before_pools = alternating(widths[2], COARSE, 3, spatial)
        self.after_pools = alternating(4 * COARSE, COARSE, 3, spatial)
        self.fusion = fusion
        self.widen = nn.ModuleList(spatial(width, 2 * width) for width in (FINE, MIDDLE, COARSE))

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.after_pools(pooled_pyramid(self.before_pools(coarse)))
        fused = self.fusion(self.fine(fine), self.middle(middle), coarse)
        return [layer(features) for layer, features in zip(self.widen, fused, strict=True)]


def yolo_pest(spec: YoloPestSpec, classes: int) -> AnchoredNetwork:
    mobile = spec.backbone == "mobilenetv3"
    backbone, spatial = (MobileNetV3(), separable) if mobile else (CspDarknet(), dense)
    fusion = (Pan if spec.neck == "pan" else LiteFusion)(spatial)
    head = AnchorHead([2 * FINE, 2 * MIDDLE, 2 * COARSE], classes, spec.anchors)
    return AnchoredNetwork(backbone, Neck(backbone.widths, fusion, spatial), head)
