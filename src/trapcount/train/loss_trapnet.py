"""TrapNet's loss: quality focal loss on the score, GIoU on the box."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trapcount.core.boxes import Floats, Ints, centres, sides, sizes
from trapcount.networks.trapnet import STRIDE, TrapNet
from trapcount.train.batch import Batch
from trapcount.train.overlap import overlap_losses
from trapcount.train.patch import Patch

LARGEST = 150
"""Insects with a longer side are left to the smaller copy of the photo."""
BACKGROUND_FROM = 200
"""From this side on, an insect is taught as background, so that its parts are not counted."""
CROWD = 20
"""A patch with more insects than this is weighted down, so that heaps do not rule a batch."""
CENTRE_SHARE = 0.2
BOX_GAIN = 2.0


def assign(patch: Patch, grid: tuple[int, int]) -> tuple[Ints, Floats]:
    """For each cell: the index of the insect that it must find (or -1), and its score's weight.

    Cells near a box's centre find it. Where two boxes claim a cell, the relatively nearer wins.
    """
    rows, columns = grid
    x, y = (np.arange(columns) + 0.5) * STRIDE, (np.arange(rows) + 0.5) * STRIDE
    boxes = patch.labels.boxes
    longest = sides(boxes).max(1, initial=0)
    unsure = boxes[(longest > LARGEST) & (longest < BACKGROUND_FROM)]
    weights = replace(patch, ignored=np.concatenate([patch.ignored, unsure])).loss_mask(STRIDE)
    if not len(boxes):
        return np.full(rows * columns, -1), weights.ravel()
    middle, reach = centres(boxes), np.maximum(CENTRE_SHARE * sides(boxes), 0.85 * STRIDE)
    across = ((x - middle[:, :1]) / reach[:, :1]) ** 2
    down = ((y - middle[:, 1:]) / reach[:, 1:]) ** 2
    distance = (down[:, :, None] + across[:, None, :]).reshape(len(boxes), -1)
    distance[(distance > 1) | (longest > LARGEST)[:, None]] = np.inf
    nearest = ((distance + 0.1) * sizes(boxes)[:, None]).argmin(0)
    owners = np.where(np.isfinite(distance.min(0)), nearest, -1)
    # A large insect owns many cells; it should weigh only a little more than a small one.
    owned = owners >= 0
    flat = weights.ravel()
    flat[owned] = np.minimum(1, np.sqrt(4 / np.bincount(owners[owned])[owners[owned]]))
    return owners, flat * np.float32(min(1, (CROWD / len(boxes)) ** 0.7))


def trapnet_batch(patches: Sequence[Patch]) -> Batch:
    height, width = patches[0].pixels.shape[:2]
    cells, boxes, classes, weights = [], [], [], []
    for index, patch in enumerate(patches):
        owners, weight = assign(patch, (height // STRIDE, width // STRIDE))
        owned = np.flatnonzero(owners >= 0)
        cells.append(owned + index * len(owners))
        boxes.append(patch.labels.boxes[owners[owned]])
        classes.append(patch.labels.classes[owners[owned]])
        weights.append(weight)
    parts: dict[str, Sequence[Floats | Ints]] = {
        "cells": cells,
        "boxes": boxes,
        "classes": classes,
        "weights": weights,
    }
    targets = {name: np.concatenate(part) for name, part in parts.items()}
    return Batch.of([patch.pixels for patch in patches], targets)


def trapnet_loss(maps: list[Tensor], targets: dict[str, Tensor]) -> dict[str, Tensor]:
    boxes, logits = (part.flatten(0, 1) for part in TrapNet.boxes_and_logits(maps))
    cells, weights = targets["cells"], targets["weights"]
    iou, box_losses = overlap_losses(boxes[cells], targets["boxes"], "giou")
    wanted = torch.zeros_like(logits)
    # The floor keeps tiny insects, whose boxes are never exact, above the least score.
    wanted[cells, targets["classes"]] = 0.3 + 0.7 * iou.detach()
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    focused = errors * (logits.sigmoid() - wanted).square() * weights[:, None]
    total = weights[cells].sum().clamp(min=8)
    losses = {
        "score": 3 * focused.sum() / total,
        "box": BOX_GAIN * (box_losses * weights[cells]).sum() / total,
    }
    if logits.shape[1] > 1:
        # Scores alone are slow to learn which class an insect is; this asks it directly.
        mix_ups = functional.cross_entropy(logits[cells], targets["classes"], reduction="none")
        losses["class"] = (mix_ups * weights[cells]).sum() / total
    return losses
