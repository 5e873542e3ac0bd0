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


def placed(patches: Sequence[Patch], corners: Sequence[tuple[int, int]], size: int) -> Patch:
    """The patches on a grey square, each with its top left at one of the ``corners``."""
    pixels = np.full((size, size, 3), NEUTRAL[0], np.uint8)
    laid = list(zip(patches, corners, strict=True))
    for patch, (left, top) in laid:
        height, width = patch.pixels.shape[:2]
        pixels[top : top + height, left : left + width] = patch.pixels
    return Patch(
        pixels,
        Detections.join([patch.labels.moved(shift=corner) for patch, corner in laid]),
        np.concatenate([patch.ignored + np.tile(corner, 2) for patch, corner in laid]),
    )


def mosaic(patches: Sequence[Patch], size: int) -> Patch:
    """Four patches of at most ``size``, meeting in the middle of a square of twice that."""
    quarters = zip(patches, ((1, 1), (0, 1), (1, 0), (0, 0)), strict=True)
    corners = [
        (size - left * patch.pixels.shape[1], size - above * patch.pixels.shape[0])
        for patch, (left, above) in quarters
    ]
    return placed(patches, corners, 2 * size)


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
