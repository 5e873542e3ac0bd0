"""TrapNet, the bundled detectors: a cut MobileNetV4 with one anchor-free head at stride 8.

One head covers insects of about 6 to 140 px. Larger ones are found by running the same network on
a smaller copy of the photo, so no training effort goes into heads that few boxes would reach.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from trapcount.networks.blocks import ConvBlock, cell_positions, corners, doubled
from trapcount.networks.mobilenet_v4 import MobileNetV4
from trapcount.networks.specs import TrapNetSize

STRIDE = 8
WIDTHS: dict[TrapNetSize, tuple[int, int, int]] = {
    "slim": (64, 48, 32),
    "small": (64, 64, 64),
    "large": (128, 128, 128),
}
SPECIES_GAIN = 4
"""Lets the new species branch learn faster than the layers that are only fine-tuned."""
TYPICAL_SIDE = 24.0
RARE_LOGIT = -4.6
"""The score that an untrained head starts from: one in a hundred."""


def size_of(tensors: Mapping[str, Tensor]) -> TrapNetSize | None:
    """Which TrapNet these weights are of, if any."""
    last = tensors.get("head.1.conv.weight")
    sizes = {widths[-1]: size for size, widths in WIDTHS.items()}
    return None if last is None else sizes.get(len(last))


class TrapNet(nn.Module):
    def __init__(self, classes: int, size: TrapNetSize = "small") -> None:
        """``slim`` is ``small`` pruned for speed; ``large`` has the whole backbone."""
        super().__init__()
        large, (width, inner, last) = size == "large", WIDTHS[size]
        self.backbone = MobileNetV4(deep_blocks=6 if large else 0, slim=size == "slim")
        self.deep = ConvBlock(128, 96, 3, activation=nn.Identity) if large else None
        self.fine = ConvBlock(64, width, activation=nn.Identity)
        self.coarse = nn.Sequential(
            ConvBlock(96, inner, 3), ConvBlock(inner, width, activation=nn.Identity)
        )
        self.head = nn.Sequential(ConvBlock(width, inner, 3), ConvBlock(inner, last, 3))
        self.output = nn.Conv2d(last, 4 + classes, 1)
        nn.init.normal_(self.output.weight, std=0.01)
        assert self.output.bias is not None
        nn.init.zeros_(self.output.bias)
        nn.init.constant_(self.output.bias[4:], RARE_LOGIT)
        # A head that finds insects of any colour is blind to what tells species apart.
        self.species = ConvBlock(64 + width, 2 * width, 3) if classes > 1 else None
        self.species_output = nn.Conv2d(2 * width, classes, 1, bias=False) if classes > 1 else None
        if self.species_output is not None:
            nn.init.normal_(self.species_output.weight, std=0.01)

    def forward(self, images: Tensor) -> list[Tensor]:
        """(batch, 3, height, width) RGB in 0-255 to one raw map with 4 + classes channels."""
        fine, coarse, *deep = self.backbone(images)
        if self.deep is not None:
            coarse = coarse + doubled(self.deep(*deep))
        context = doubled(self.coarse(coarse))
        raw = self.output(self.head(self.fine(fine) + context))
        if self.species is not None and self.species_output is not None:
            votes = self.species_output(self.species(torch.cat([fine, context], 1)))
            raw = torch.cat([raw[:, :4], raw[:, 4:] + (SPECIES_GAIN * votes).log_softmax(1)], 1)
        return [raw]

    @staticmethod
    def boxes_and_logits(maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        cells = maps[0].float().flatten(2).transpose(1, 2)
        centres = (cell_positions(maps[0]) + 0.5 + cells[..., :2]) * STRIDE
        return corners(centres, cells[..., 2:4].clamp(max=4).exp() * TYPICAL_SIDE), cells[..., 4:]

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (batch, cells, 4) in input pixels, and scores (batch, cells, classes)."""
        boxes, logits = self.boxes_and_logits(maps)
        return boxes, logits.sigmoid()
