"""One box per insect: NMS, Gaussian Soft-NMS, or the sticky-trap paper's largest-box rule.

All three ignore classes, so an insect that two classes claim counts once. None has a cap.
"""

from dataclasses import replace

import numpy as np

from trapcount.core.boxes import Detections, Floats, Ints, areas, intersections, ious
from trapcount.core.neighbours import touching_pairs
from trapcount.detect.seams import completed, cut_by_tile
from trapcount.detect.settings import Merging

SOFT_SIGMA = 0.5


def merge(
    found: Detections, merging: Merging, min_score: float, tile_rects: Floats | None = None
) -> Detections:
    """The surviving boxes, best first. ``tile_rects`` gives the tile that saw each box."""
    if not len(found):
        return found
    if tile_rects is None:
        tile_rects = np.zeros_like(found.boxes)
    frame = np.concatenate([tile_rects[:, :2].min(0), tile_rects[:, 2:].max(0)])
    cut = cut_by_tile(found.boxes, tile_rects, frame)
    boxes = completed(found, tile_rects, frame)
    first, second = touching_pairs(boxes)
    overlaps = ious(boxes[first], boxes[second])
    weights = np.ones_like(found.scores)
    if merging.rule == "largest":
        weights = areas(boxes)
        smaller = np.where(weights[first] < weights[second], first, second)
        across = cut[smaller] & (tile_rects[first] != tile_rects[second]).any(1)
        inside = intersections(boxes[first], boxes[second]) / np.maximum(weights[smaller], 1e-9)
        overlaps = np.where(across, inside, overlaps)
    if merging.rule == "soft-nms":
        factors = np.exp(-(overlaps**2) / SOFT_SIGMA)
    else:
        factors = (overlaps <= merging.overlap).astype(np.float32)
    acting = factors < 1
    scores = _suppress(
        found.scores, weights, first[acting], second[acting], factors[acting], min_score
    )
    order = np.argsort(-scores, kind="stable")
    return replace(found, boxes=boxes, scores=scores)[order[scores[order] >= min_score]]


def _suppress(
    scores: Floats, weights: Floats, first: Ints, second: Ints, factors: Floats, min_score: float
) -> Floats:
    """Greedy suppression: the box of most score x weight multiplies its neighbours' scores.

    A box that beats all its undecided neighbours would be taken before them in the one-by-one
    algorithm too, so every such box is taken at once, and the rounds are few.
    """
    scores = scores.copy()
    undecided = scores >= min_score
    while True:
        live = undecided[first] & undecided[second]
        first, second, factors = first[live], second[live], factors[live]
        if not len(first):
            return scores
        merit = scores * weights
        ahead = (merit[first] > merit[second]) | (merit[first] == merit[second]) & (first < second)
        winners, losers = np.where(ahead, first, second), np.where(ahead, second, first)
        taken = undecided.copy()
        taken[losers] = False
        hit = taken[winners]
        np.multiply.at(scores, losers[hit], factors[hit])
        undecided &= ~taken & (scores >= min_score)
