"""The five augmentations of the YOLO papers: mosaic, scale, translation, flip and HSV."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from trapcount.core.boxes import Detections, Pixels
from trapcount.detect.tiling import NEUTRAL
from trapcount.train.patch import Patch, Rng
from trapcount.train.settings import Augment

HSV_GAINS = (0.03, 0.7, 0.5)


def mosaic(patches: Sequence[Patch]) -> Patch:
    """Four equal patches as one of twice the side."""
    size = len(patches[0].pixels)
    shifts = [(0, 0), (size, 0), (0, size), (size, size)]
    placed = list(zip(patches, shifts, strict=True))
    pictures = [patch.pixels for patch in patches]
    return Patch(
        cv2.vconcat([cv2.hconcat(pictures[:2]), cv2.hconcat(pictures[2:])]),
        Detections.join([patch.labels.moved(shift=shift) for patch, shift in placed]),
        np.concatenate([patch.ignored + np.tile(shift, 2) for patch, shift in placed]),
    )


def jittered(rng: Rng, patch: Patch, size: int, augment: Augment) -> Patch:
    """A view of ``size`` onto a patch or a mosaic, scaled, shifted and flipped at random."""
    spare = (len(patch.pixels) - size) / 2
    middle = len(patch.pixels) / 2 + rng.uniform(-spare, spare, 2)
    scale = rng.uniform(0.5, 1.5) if augment.scale else 1.0
    linear = np.diag([-scale if augment.flip and rng.random() < 0.5 else scale, scale])
    shift = size * (0.5 + augment.translate * rng.uniform(-0.1, 0.1, 2)) - linear @ middle
    # OpenCV counts from pixel centres, boxes from pixel corners.
    for_pixels = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
    pixels = cv2.warpAffine(patch.pixels, for_pixels, (size, size), borderValue=NEUTRAL)
    moved = patch.mapped(pixels, np.column_stack([linear, shift]))
    return replace(moved, pixels=hsv_shifted(rng, pixels)) if augment.hsv else moved


def hsv_shifted(rng: Rng, pixels: Pixels) -> Pixels:
    table = np.arange(256)[:, None] * (1 + rng.uniform(-1, 1, 3) * HSV_GAINS)
    table[:, 0] %= 180
    shifted = cv2.LUT(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table.clip(0, 255).astype(np.uint8)[:, None]
    )
    return cv2.cvtColor(shifted, cv2.COLOR_HSV2RGB)
