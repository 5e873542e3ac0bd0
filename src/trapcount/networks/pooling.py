"""Spatial pyramid pooling: YOLOv5's SPPF and AgriPest-YOLO's grouped form (eq. 9-10)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from trapcount.networks.blocks import ConvBlock


def pooled_pyramid(features: Tensor) -> Tensor:
    """The map beside its max pools of 5, 9 and 13, which three chained pools of 5 give."""
    maps = [features]
    for _ in range(3):
        maps.append(functional.max_pool2d(maps[-1], 5, 1, 2))
    return torch.cat(maps, 1)


class Sppf(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = ConvBlock(width, width // 2, activation=nn.SiLU)
        self.merge = ConvBlock(2 * width, width, activation=nn.SiLU)

    def forward(self, features: Tensor) -> Tensor:
        return self.merge(pooled_pyramid(self.narrow(features)))


class GroupedSppf(nn.Module):
    """Four channel groups: the first passes; each later one pools itself plus the last result."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread = ConvBlock(width, width, activation=nn.SiLU)
        self.pools = nn.ModuleList(Sppf(width // 4) for _ in range(3))
        self.merge = ConvBlock(width, width, activation=nn.SiLU)

    def forward(self, features: Tensor) -> Tensor:
        first, second, third, fourth = self.spread(features).chunk(4, 1)
        second = self.pools[0](second)
        third = self.pools[1](third + second)
        fourth = self.pools[2](fourth + third)
        return self.merge(torch.cat([first, second, third, fourth], 1))
