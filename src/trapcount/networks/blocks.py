"""Layers that several networks share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

Activation = Callable[[], nn.Module]


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


def leaky_relu() -> nn.Module:
    return nn.LeakyReLU(0.1, inplace=True)


class ConvBlock(nn.Module):
    """A bias-free convolution that keeps the size at stride 1, batch norm, and an activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        depthwise: bool = False,
        activation: Activation = relu,
    ) -> None:
        super().__init__()
        padding = (kernel - 1) // 2
        groups = inputs if depthwise else 1
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs)
        self.activation = activation()

    def forward(self, features: Tensor) -> Tensor:
        if self.conv.groups > 1 and features.dtype == torch.bfloat16 and features.is_cpu:
            # On a CPU, depthwise gradients are far slower in bfloat16 than in float32.
            with torch.autocast("cpu", enabled=False):
                features = self.conv(features.float()).bfloat16()
        else:
            features = self.conv(features)
        return self.activation(self.bn(features))


class Bottleneck(nn.Module):
    """A 1x1 and a 3x3 convolution, added to their input if ``residual``."""

    def __init__(
        self, width: int, hidden: int, activation: Activation, residual: bool = True
    ) -> None:
        super().__init__()
        self.first = ConvBlock(width, hidden, activation=activation)
        self.second = ConvBlock(hidden, width, 3, activation=activation)
        self.residual = residual

    def forward(self, features: Tensor) -> Tensor:
        change = self.second(self.first(features))
        return features + change if self.residual else change


class ImageNetScale(nn.Module):
    """From RGB in 0-255 to the range that ImageNet weights expect."""

    gain: Tensor
    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        mean = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
        deviation = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)
        self.register_buffer("gain", 1 / (255 * deviation), persistent=False)
        self.register_buffer("offset", -mean / deviation, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return images * self.gain + self.offset


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


def cell_positions(features: Tensor) -> Tensor:
    """Column and row of each cell of a map, row by row: shape (cells, 2)."""
    height, width = features.shape[-2:]
    rows = torch.arange(height, device=features.device)[:, None].expand(height, width)
    columns = torch.arange(width, device=features.device)[None].expand(height, width)
    return torch.stack([columns, rows], -1).reshape(-1, 2).float()


def corners(centres: Tensor, sides: Tensor) -> Tensor:
    return torch.cat([centres - sides / 2, centres + sides / 2], -1)
