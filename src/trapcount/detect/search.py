"""Searching a picture at one scale: tiles, network, merging."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from trapcount.core.boxes import (
    Detections,
    Flags,
    Floats,
    Pixels,
    areas,
    as_boxes,
    centres,
    clipped,
    intersections,
    sides,
)
from trapcount.core.photos import resized
from trapcount.detect.merge import merge
from trapcount.detect.settings import ModelSettings
from trapcount.detect.tiling import Tile, tile_pixels, tiles

Detector = Callable[[Pixels], Sequence[Floats]]
"""From a tile to candidate boxes (n, 4) and their scores (n, classes)."""

OVERVIEW_FACTOR = 4
LONG_SHOT = 0.15
PIXELS_PER_LONG_SHOT = 300
"""A barely trained network guesses weakly everywhere; only the best such guesses are kept."""
EDGE = 8
EDGE_DOUBT = 0.6
DOUBT_MARGIN = 0.1


def search(pixels: Pixels, detector: Detector, settings: ModelSettings, floor: float) -> Detections:
    """The insects in ``pixels`` that score at least ``floor``, small and large."""
    found = _search_tiles(pixels, detector, settings, floor)
    longest = settings.scaling.longest_side
    height, width = pixels.shape[:2]
    if longest is None or min(width, height) < longest / 2:
        return found
    small = resized(pixels, -(-width // OVERVIEW_FACTOR), -(-height // OVERVIEW_FACTOR))
    large = _search_tiles(small, detector, settings, floor)
    large = large.moved((width / small.shape[1], height / small.shape[0]))
    # Something large and dark at the frame's edge is more often the trap's rim than an insect.
    at_edge = (large.boxes[:, :2].min(1) < EDGE) | (
        (width, height) - large.boxes[:, 2:] < EDGE
    ).any(1)
    large = replace(large, scores=np.where(at_edge, EDGE_DOUBT * large.scores, large.scores))
    large = large[(sides(large.boxes).max(1) >= 0.85 * longest) & (large.scores >= floor)]
    if not len(large):
        return found
    sure = large[large.scores >= settings.min_score]
    found = found[~_parts_of(found, sure, settings.min_score + DOUBT_MARGIN)]
    return merge(Detections.join([found, large]), settings.merging, floor)


def _parts_of(found: Detections, large: Detections, doubtful: float) -> Flags:
    """Which boxes are bits of a large insect: inside it, less sure, and sizeable or doubtful."""
    own = areas(found.boxes)[:, None]
    inside = intersections(found.boxes[:, None], large.boxes) > 0.8 * own
    scores = found.scores[:, None]
    part_like = (own > 0.06 * areas(large.boxes)) | (scores < doubtful)
    return np.asarray((inside & part_like & (scores < large.scores)).any(1))


def _search_tiles(
    pixels: Pixels, detector: Detector, settings: ModelSettings, floor: float
) -> Detections:
    plan = tiles(pixels.shape[1], pixels.shape[0], settings.tiling)
    parts = [
        _candidates(detector(tile_pixels(pixels, tile, settings.tiling)), tile, floor)
        for tile in plan
    ]
    rects = np.repeat(as_boxes([tile.rect for tile in plan]), [len(part) for part in parts], 0)
    return merge(Detections.join(parts), settings.merging, floor, rects)


def _candidates(outputs: Sequence[Floats], tile: Tile, floor: float) -> Detections:
    boxes, scores = outputs
    left, top, right, bottom = tile.rect
    best = scores.max(1)
    rows = np.flatnonzero(best >= floor)
    room = (right - left) * (bottom - top) // PIXELS_PER_LONG_SHOT + 100
    if len(long_shots := best[rows][best[rows] < LONG_SHOT]) > room:
        rows = rows[best[rows] > np.partition(long_shots, -room - 1)[-room - 1]]
    found = Detections.of(boxes[rows], best[rows], scores[rows].argmax(1))
    found = replace(found, boxes=clipped(found.boxes, right - left, bottom - top))
    found = found.moved(shift=(left, top))
    middle = centres(found.boxes)
    owned = ((middle >= tile.core[:2]) & (middle <= tile.core[2:])).all(1)
    return found[owned & (sides(found.boxes).min(1) >= 1)]
