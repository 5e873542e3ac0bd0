"""Making whole the insects that a tile's edge has cut."""

import numpy as np

from trapcount.core.boxes import Detections, Flags, Floats, ious
from trapcount.core.neighbours import touching_pairs

REACH = 4.0
"""A box this near a tile's edge may go on beyond it."""
OUTWARDS = np.array([-1, -1, 1, 1], np.float32)
SAME_INSECT = 0.35


def cut_by_tile(boxes: Floats, tile_rects: Floats, frame: Floats) -> Flags:
    """Which boxes touch an edge of their own tile that is not the edge of the whole ``frame``."""
    return np.asarray((((tile_rects - boxes) * OUTWARDS < REACH) & (tile_rects != frame)).any(1))


def completed(found: Detections, tile_rects: Floats, frame: Floats) -> Floats:
    """The boxes, with each cut one grown over the rest of its insect as other tiles saw it.

    Two boxes are parts of one insect if they agree in the area that both tiles see. For tiles that
    do not overlap, that area is a thin strip along the seam. The parts then have the same box, and
    merging keeps one.
    """
    boxes, scores = found.boxes.copy(), found.scores
    cut = cut_by_tile(boxes, tile_rects, frame)
    if not cut.any():
        return boxes
    first, second = touching_pairs(boxes + REACH * OUTWARDS)
    part, rest = np.concatenate([first, second]), np.concatenate([second, first])
    likely = cut[part] & (tile_rects[part] != tile_rects[rest]).any(1)
    likely &= scores[rest] >= 0.2 * scores[part]
    part, rest = part[likely], rest[likely]
    low = np.tile(np.maximum(tile_rects[part, :2], tile_rects[rest, :2]) - REACH, 2)
    high = np.tile(np.minimum(tile_rects[part, 2:], tile_rects[rest, 2:]) + REACH, 2)
    in_both = [np.clip(boxes[side] + REACH * OUTWARDS, low, high) for side in (part, rest)]
    agreement = ious(*in_both)
    # Of each other tile, only the best fitting box counts.
    tile = np.unique(tile_rects, axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(-agreement * scores[rest], kind="stable")
    order = order[agreement[order] > SAME_INSECT]
    best = order[np.unique(part[order] * len(boxes) + tile[rest[order]], return_index=True)[1]]
    part, rest = part[best], rest[best]
    # An insect may lie across a corner or several tiles: pass the extents on until they settle.
    while True:
        extents = boxes * OUTWARDS
        np.maximum.at(extents, part, extents[rest].copy())
        if np.array_equal(extents * OUTWARDS, boxes):
            return boxes
        boxes = extents * OUTWARDS
