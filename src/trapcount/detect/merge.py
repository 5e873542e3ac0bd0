"""One box per insect: NMS, Gaussian Soft-NMS, or the sticky-trap paper's largest-box rule.

Unless ``by_class`` is set they ignore classes, so an insect that two classes claim counts once.
None has a cap.
"""

from dataclasses import replace

import numpy as np

from trapcount.core.boxes import Detections, Flags, Floats, Ints, areas, intersections, ious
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
    boxes = completed(found, tile_rects, frame) if merging.join_seams else found.boxes
    pairs = np.array(touching_pairs(boxes))
    across = (tile_rects[pairs[0]] != tile_rects[pairs[1]]).any(1)
    if merging.by_class:
        # Two tiles that name one insect differently have still seen one insect.
        rivals = across | (found.classes[pairs[0]] == found.classes[pairs[1]])
        pairs, across = pairs[:, rivals], across[rivals]
    overlaps = ious(boxes[pairs[0]], boxes[pairs[1]])
    if merging.rule == "soft-nms":
        scores = _suppress(found.scores, 1, pairs, np.exp(-(overlaps**2) / SOFT_SIGMA), min_score)
    elif merging.rule == "nms":
        scores = _suppress(found.scores, 1, pairs, overlaps <= merging.overlap, min_score)
    else:
        # Each tile's own guesses go by score, as in any detector. Size decides between tiles.
        spared = across | (overlaps <= merging.overlap)
        scores = _suppress(found.scores, 1, pairs, spared, min_score)
        size, (first, second) = areas(boxes), pairs
        smaller = np.where(size[first] < size[second], first, second)
        inside = intersections(boxes[first], boxes[second]) / np.maximum(size[smaller], 1e-9)
        cut = cut_by_tile(found.boxes, tile_rects, frame)
        spared = ~across | (np.where(cut[smaller], inside, overlaps) <= merging.overlap)
        scores = _suppress(scores, size, pairs, spared, min_score)
    order = np.argsort(-scores, kind="stable")
    return replace(found, boxes=boxes, scores=scores)[order[scores[order] >= min_score]]


def _suppress(
    scores: Floats, weights: Floats | float, pairs: Ints, factors: Floats | Flags, min_score: float
) -> Floats:
    """Greedy suppression: the box of most score x weight multiplies its neighbours' scores.

    A box that beats all its undecided neighbours would be taken before them in the one-by-one
    algorithm too, so every such box is taken at once, and the rounds are few.
    """
    scores, acting = scores.copy(), factors < 1
    (first, second), factors = pairs[:, acting], factors[acting]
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
