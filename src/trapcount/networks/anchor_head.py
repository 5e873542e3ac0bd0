"""The YOLO head: three anchors a cell at strides 8, 16 and 32."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from trapcount.networks.blocks import cell_positions, corners
from trapcount.networks.specs import Anchors

STRIDES = (8, 16, 32)


def boxes_from(raw: Tensor, cells: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """Corner boxes in pixels from four raw outputs, their cell's position and their anchor."""
    shares = raw.sigmoid()
    return corners(
        (2 * shares[..., :2] - 0.5 + cells) * stride, (2 * shares[..., 2:]) ** 2 * anchors
    )


def by_anchor(raw_map: Tensor) -> Tensor:
    """(batch, 3 x outputs, rows, columns) to (batch, cells, 3, outputs)."""
    return raw_map.float().flatten(2).transpose(1, 2).unflatten(2, (3, -1))


class AnchorHead(nn.Module):
    anchors: Tensor

    def __init__(self, widths: Sequence[int], classes: int, anchors: Anchors) -> None:
        super().__init__()
        self.register_buffer(
            "anchors", torch.tensor(anchors).float().view(3, 3, 2), persistent=False
        )
        self.outputs = nn.ModuleList()
        for width, stride in zip(widths, STRIDES, strict=True):
            layer = nn.Conv2d(width, 3 * (5 + classes), 1)
            assert layer.bias is not None
            # Start from a few objects in a picture, of any class alike.
            bias = layer.bias.detach().view(3, -1)
            bias[:, 4] = math.log(8 * (stride / 640) ** 2)
            bias[:, 5:] = -math.log(classes)
            self.outputs.append(layer)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return [layer(features) for layer, features in zip(self.outputs, maps, strict=True)]

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        boxes, scores = [], []
        for level, raw_map in enumerate(maps):
            raw, cells = by_anchor(raw_map), cell_positions(raw_map)[:, None]
            boxes.append(boxes_from(raw[..., :4], cells, self.anchors[level], STRIDES[level]))
            present = raw[..., 4:5].sigmoid()
            scores.append(present if raw.shape[-1] == 6 else present * raw[..., 5:].sigmoid())
        return torch.cat(boxes, 1).flatten(1, 2), torch.cat(scores, 1).flatten(1, 2)


class AnchoredNetwork(nn.Module):
    """Backbone, neck and head, as all the published networks are built."""

    def __init__(self, backbone: nn.Module, neck: nn.Module, head: AnchorHead) -> None:
        super().__init__()
        self.backbone, self.neck, self.head = backbone, neck, head

    def forward(self, images: Tensor) -> list[Tensor]:
        """(batch, 3, height, width) RGB in 0-255 to a raw map for each stride."""
        return self.head(self.neck(*self.backbone(images)))

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (batch, candidates, 4) in input pixels, and scores (batch, candidates, classes)."""
        return self.head.decode(maps)
