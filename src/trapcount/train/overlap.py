"""Differentiable box overlap."""

import math
from typing import Literal

import torch
from torch import Tensor

BoxLoss = Literal["giou", "ciou"]
TINY = 1e-7


def overlap_losses(found: Tensor, wanted: Tensor, kind: BoxLoss) -> tuple[Tensor, Tensor]:
    """IoU, and the GIoU or CIoU loss, of paired (n, 4) corner boxes."""
    found_sides, wanted_sides = found[:, 2:] - found[:, :2], wanted[:, 2:] - wanted[:, :2]
    low, high = torch.minimum(found, wanted), torch.maximum(found, wanted)
    shared = (low[:, 2:] - high[:, :2]).clamp(min=0).prod(1)
    union = found_sides.prod(1) + wanted_sides.prod(1) - shared + TINY
    iou = shared / union
    hull = high[:, 2:] - low[:, :2]
    if kind == "giou":
        return iou, 2 - iou - union / (hull.prod(1) + TINY)
    offset = (found[:, :2] + found[:, 2:] - wanted[:, :2] - wanted[:, 2:]) / 2
    apart = offset.square().sum(1) / (hull.square().sum(1) + TINY)
    angles = [torch.atan2(side[:, 0], side[:, 1] + TINY) for side in (found_sides, wanted_sides)]
    shape = (2 / math.pi * (angles[0] - angles[1])).square()
    return iou, 1 - iou + apart + shape * (shape / (1 - iou + shape + TINY)).detach()
