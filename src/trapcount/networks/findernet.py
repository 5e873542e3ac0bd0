"""FinderNet: maps the cards in a thumbnail, and says if it shows an open trap instead."""

import torch
from torch import Tensor, nn

from trapcount.networks.blocks import ConvBlock, doubled
from trapcount.networks.mobilenet_v4 import MobileNetV4

STRIDE = 4


class FinderNet(nn.Module):
    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.backbone = MobileNetV4(deep_blocks=2)
        self.sideways = nn.ModuleList(ConvBlock(inputs, width) for inputs in (64, 96, 128))
        self.mix = nn.ModuleList(ConvBlock(width, width, 3) for _ in range(3))
        self.cards = nn.Sequential(nn.Conv2d(width, 4, 1), nn.PixelShuffle(2))
        self.scene = ConvBlock(128, 128)
        self.summary = nn.Sequential(nn.Linear(256, width), nn.ReLU())
        self.open_trap = nn.Linear(width, 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 3, size, size) RGB in 0-255 to logits: (batch, size / 4, size / 4), (batch,)."""
        maps = self.backbone(images)
        scene = self.scene(maps[-1])
        summary = self.summary(torch.cat([scene.mean((2, 3)), scene.amax((2, 3))], 1))
        fine, middle, coarse = (
            layer(map_) for layer, map_ in zip(self.sideways, maps, strict=True)
        )
        features = self.mix[0](coarse + summary[..., None, None])
        features = self.mix[1](middle + doubled(features))
        features = self.mix[2](fine + doubled(features))
        return self.cards(features)[:, 0], self.open_trap(summary)[:, 0]

    def decode(self, logits: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        return logits[0].sigmoid(), logits[1].sigmoid()
