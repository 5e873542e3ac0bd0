"""Searching a picture at one scale: tiles, network, merging."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from trapcount.core.boxes import (
    Detections,
    Floats,
    Pixels,
    as_boxes,
    centres,
    clipped,
    sides,
)
from trapcount.detect.merge import merge
from trapcount.detect.settings import Merging, ModelSettings
from trapcount.detect.tiling import Tile, tile_pixels, tiles

Detector = Callable[[Pixels], Sequence[Floats]]
"""From a tile to candidate boxes (n, 4) and their scores (n, classes)."""

LONG_SHOT = 0.15
PIXELS_PER_LONG_SHOT = 300
"""A barely trained network guesses weakly everywhere; only the best such guesses are kept.

The tiles share this allowance, so that overlapping ones do not multiply it.
"""
TWINS = Merging(overlap=0.7, by_class=True, join_seams=False)
"""A network boxes each insect many times, and the papers' tiles show it up to four times. Near
copies go within each tile, or pairing the boxes of a crowded card would take gigabytes."""


def search(pixels: Pixels, detector: Detector, settings: ModelSettings, floor: float) -> Detections:
    """The insects in ``pixels`` that score at least ``floor``."""
    detector = partial(_both_ways, detector) if settings.both_ways else detector
    plan = tiles(pixels.shape[1], pixels.shape[0], settings.tiling)
    room = pixels.shape[0] * pixels.shape[1] // PIXELS_PER_LONG_SHOT // len(plan) + 100
    parts = [
        _candidates(detector(tile_pixels(pixels, tile, settings.tiling)), tile, floor, room)
        for tile in plan
    ]
    if len(plan) > 1 and settings.tiling.kind != "windows":
        parts = [merge(part, TWINS, floor) for part in parts]
    rects = np.repeat(as_boxes([tile.rect for tile in plan]), [len(part) for part in parts], 0)
    return merge(Detections.join(parts), settings.merging, floor, rects)


def _both_ways(detector: Detector, pixels: Pixels) -> Sequence[Floats]:
    """The mean of the answers for a tile and for the same tile upside down."""
    boxes, scores = detector(pixels)
    turned, turned_scores = (part[::-1] for part in detector(cv2.flip(pixels, -1)))
    turned = np.tile(np.array(pixels.shape[1::-1], np.float32), 2) - turned[:, [2, 3, 0, 1]]
    own, other = (part.max(1, keepdims=True) + 1e-9 for part in (scores, turned_scores))
    return boxes + (turned - boxes) * (other / (own + other)), (scores + turned_scores) / 2


def _candidates(outputs: Sequence[Floats], tile: Tile, floor: float, room: int) -> Detections:
    """In the picture's pixels, with at most ``room`` long shots."""
    boxes, scores = outputs
    left, top, right, bottom = tile.rect
    best = scores.max(1)
    rows = np.flatnonzero(best >= floor)
    if len(long_shots := best[rows][best[rows] < LONG_SHOT]) > room:
        rows = rows[best[rows] > np.partition(long_shots, -room - 1)[-room - 1]]
    found = Detections.of(boxes[rows], best[rows], scores[rows].argmax(1))
    found = replace(found, boxes=clipped(found.boxes, right - left, bottom - top))
    found = found.moved(shift=(left, top))
    middle = centres(found.boxes)
    owned = ((middle >= tile.core[:2]) & (middle <= tile.core[2:])).all(1)
    return found[owned & (sides(found.boxes).min(1) >= 1)]
