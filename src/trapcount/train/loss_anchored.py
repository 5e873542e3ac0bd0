"""YOLOv5's targets and loss, which all the published networks share here."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trapcount.core.boxes import Detections, Floats, Ints, centres, sides
from trapcount.networks.anchor_head import STRIDES, boxes_from, by_anchor
from trapcount.networks.specs import AnchoredSpec
from trapcount.train.batch import Batch
from trapcount.train.overlap import overlap_losses
from trapcount.train.patch import Patch

MOST_RATIO = 4
LEVEL_WEIGHTS = (4.0, 1.0, 0.4)
BOX_GAIN = 0.05


def anchored_batch(patches: Sequence[Patch], spec: AnchoredSpec) -> Batch:
    """A box trains each anchor of about its shape, in its own cell and the two nearest."""
    labels = Detections.join([patch.labels for patch in patches])
    picture = np.repeat(np.arange(len(patches)), [len(patch.labels) for patch in patches])
    size = len(patches[0].pixels)
    targets: dict[str, Floats | Ints] = {}
    for level, anchors in enumerate(np.reshape(spec.anchors, (3, 3, 2))):
        across = size // STRIDES[level]
        ratios = sides(labels.boxes)[:, None] / anchors
        box, anchor = np.nonzero(np.maximum(ratios, 1 / ratios).max(2) < MOST_RATIO)
        middle = centres(labels.boxes[box]) / STRIDES[level]
        own, lean = middle.astype(np.int64), np.where(middle % 1 < 0.5, -1, 1)
        cells = np.concatenate([own, own + lean * (1, 0), own + lean * (0, 1)])
        inside = ((cells >= 0) & (cells < across)).all(1)
        box, anchor, cells = np.tile(box, 3)[inside], np.tile(anchor, 3)[inside], cells[inside]
        mask = np.stack([patch.loss_mask(STRIDES[level]) for patch in patches])
        targets |= {
            f"{level}.slots": ((picture[box] * across + cells[:, 1]) * across + cells[:, 0]) * 3
            + anchor,
            f"{level}.cells": cells.astype(np.float32),
            f"{level}.anchors": anchors[anchor].astype(np.float32),
            f"{level}.boxes": labels.boxes[box],
            f"{level}.classes": labels.classes[box],
            f"{level}.mask": mask.ravel().repeat(3),
        }
    return Batch.of([patch.pixels for patch in patches], targets)


def anchored_loss(
    maps: list[Tensor], targets: dict[str, Tensor], spec: AnchoredSpec
) -> dict[str, Tensor]:
    entropy = functional.binary_cross_entropy_with_logits
    box = presence = class_ = maps[0].new_zeros((), dtype=torch.float32)
    classes = maps[0].shape[1] // 3 - 5
    for level, raw_map in enumerate(maps):
        raw = by_anchor(raw_map).flatten(0, 2)
        slots, cells, anchors, boxes, wanted_classes, mask = (
            targets[f"{level}.{name}"]
            for name in ("slots", "cells", "anchors", "boxes", "classes", "mask")
        )
        wanted = torch.zeros_like(raw[:, 4])
        if len(slots):
            chosen = raw[slots]
            found = boxes_from(chosen[:, :4], cells, anchors, STRIDES[level])
            iou, losses = overlap_losses(found, boxes, spec.box_loss)
            box = box + losses.mean()
            wanted.scatter_reduce_(0, slots, iou.detach(), "amax")
            if classes > 1:
                class_ = class_ + entropy(
                    chosen[:, 5:], functional.one_hot(wanted_classes, classes).float()
                )
        presence = presence + LEVEL_WEIGHTS[level] * entropy(
            raw[:, 4], wanted, mask.index_fill(0, slots, 1)
        )
    # The gains are meant for a sum over the batch, and for 640 px.
    pictures, size = maps[0].shape[0], maps[0].shape[-1] * STRIDES[0]
    return {
        "box": pictures * BOX_GAIN * box,
        "score": pictures * (size / 640) ** 2 * presence,
        "class": pictures * spec.class_gain * classes / 80 * class_,
    }
