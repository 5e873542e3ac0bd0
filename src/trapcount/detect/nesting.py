"""A box inside another is a part of that insect, or else the outer one is a group of insects."""

from dataclasses import replace

import numpy as np

from trapcount.core.boxes import Detections, Floats, Ints, areas, centres, intersections, sides
from trapcount.core.neighbours import touching_pairs

INSIDE = 0.7
"""The share of a part's box that lies in the box of its whole."""
FILLED = 0.1
"""A box is a group once surer insects fill this share of it."""
BODY = 0.3
"""A box this near the outer one's middle, in its widths and heights, lies on that insect."""


def nested_resolved(found: Detections, min_score: float) -> Detections:
    """Groups are doubted as far as their members are believed, then parts as far as their whole."""
    boxes, scores, size = found.boxes, found.scores, areas(found.boxes)
    first, second = touching_pairs(boxes)
    inner, outer = np.where(size[first] < size[second], (first, second), (second, first))
    nested = intersections(boxes[inner], boxes[outer]) >= INSIDE * size[inner]
    inner, outer = inner[nested], outer[nested]

    member = (scores[inner] > scores[outer]) & (scores[inner] >= min_score)
    filled = np.bincount(outer[member], size[inner[member]], len(size)) >= FILLED * size
    member &= filled[outer]
    scores = _doubted(scores, outer[member], by=inner[member])

    off_centre = (centres(boxes[inner]) - centres(boxes[outer])) / sides(boxes[outer])
    on_body = np.hypot(*off_centre.T) < BODY
    part = (scores[outer] >= min_score) & (on_body | (scores[outer] > scores[inner]))
    return replace(found, scores=_doubted(scores, inner[part], by=outer[part]))


def _doubted(scores: Floats, rows: Ints, by: Ints) -> Floats:
    doubt = np.zeros_like(scores)
    np.maximum.at(doubt, rows, scores[by])
    return scores * (1 - doubt)
