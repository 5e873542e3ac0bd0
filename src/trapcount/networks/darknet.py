"""CSPDarknet53, YOLOv4's backbone."""

from functools import partial

import torch
from torch import Tensor, nn

from trapcount.networks.blocks import Bottleneck, ConvBlock

conv = partial(ConvBlock, activation=nn.Mish)


class Stage(nn.Module):
    """Halve the size, then two branches, one through residual blocks. The first is full width."""

    def __init__(self, width: int, depth: int, first: bool) -> None:
        super().__init__()
        branch = width if first else width // 2
        self.shrink = conv(width // 2, width, 3, 2)
        blocks = (Bottleneck(branch, width // 2, nn.Mish) for _ in range(depth))
        self.main = nn.Sequential(conv(width, branch), *blocks, conv(branch, branch))
        self.bypass = conv(width, branch)
        self.merge = conv(2 * branch, width)

    def forward(self, features: Tensor) -> Tensor:
        features = self.shrink(features)
        return self.merge(torch.cat([self.main(features), self.bypass(features)], 1))


class CspDarknet(nn.Module):
    """RGB in 0-255 to maps at strides 8, 16 and 32."""

    widths = (256, 512, 1024)

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(3, 32, 3)
        depths = enumerate((1, 2, 8, 8, 4))
        self.stages = nn.ModuleList(
            Stage(64 << index, depth, index == 0) for index, depth in depths
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(images / 255)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[3:]
