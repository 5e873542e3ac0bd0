"""The places and sizes of a photo's insects, and pairing them with those of another photo."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from trapcount.core.boxes import Flags, Floats, Ints
from trapcount.core.neighbours import touching_pairs
from trapcount.core.pairing import one_to_one

PLACE_SLACK = 0.003
"""How far an insect may seem to move beyond half its size, as a share of the card's extent."""
SLID = 0.02
"""The same for one that has slid in the glue, or stands proud of a tilted card."""
SIZE_RATIO = 2.0
"""Boxes of one insect differ less than this in size, even where one leaves out the wings."""
SIZE_COST, DOUBT_COST = 0.5, 0.3
"""Against a cost of 1 for the greatest distance: nearness decides, then size, then score."""
FAR_OUT = 10
"""Card extents. A wild mapping throws points further, and they would slow the search."""
BEND_DEGREE, BEND_STIFFNESS, MOST_BEND = 4, 0.003, 0.06
"""A curled corner needs the fourth degree, and moves insects by up to this share of the card."""
BEND_SLACKS = (0.004, 0.008, 0.015, 0.025, 0.025, 0.015, 0.008)
"""Widening carries the fit into the curled part; narrowing then drops the wrong pairs."""
SIZE_NOISE = 0.25
"""Pairs whose log sizes differ by more than this hardly pull on the bend."""
SETTLED = 0.001


class Pattern(NamedTuple):
    """Insects on a card, in one photo's pixels."""

    points: Floats
    sizes: Floats
    sure: Flags
    """False for boxes under the least score."""
    outline: Floats
    """The corners of the card, or of the frame."""

    @property
    def extent(self) -> float:
        return math.sqrt(max(1.0, area(self.outline)))

    def only(self, chosen: Ints) -> Pattern:
        return Pattern(self.points[chosen], self.sizes[chosen], self.sure[chosen], self.outline)

    def mapped(self, matrix: Floats) -> Pattern:
        outline = project(self.outline, matrix)
        moved = self._replace(points=project(self.points, matrix), outline=outline)
        return moved._replace(sizes=self.sizes * moved.extent / self.extent)


def area(outline: Floats) -> float:
    return cv2.contourArea(outline.astype(np.float32))


def share_inside(outline: Floats, other: Floats) -> float:
    """How much of ``outline`` lies within ``other``."""
    first, second = (cv2.convexHull(own.astype(np.float32)) for own in (outline, other))
    return cv2.intersectConvexConvex(first, second)[0] / max(1.0, area(outline))


def project(points: Floats, matrix: Floats) -> Floats:
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return mapped[:, :2] / np.maximum(mapped[:, 2:], 1e-6)


def pair_up(old: Pattern, new: Pattern, slack: float = 0.0) -> tuple[Ints, Ints]:
    """One-to-one pairs of insects at one place, the surer and nearer first."""
    points, sizes = np.concatenate([old.points, new.points]), np.concatenate([old.sizes, new.sizes])
    extent = new.extent
    reach = 0.5 * sizes + (PLACE_SLACK + slack) * extent
    within = np.flatnonzero((np.abs(points - new.outline.mean(0)) < FAR_OUT * extent).all(1))
    around = np.hstack([points - reach[:, None] / 2, points + reach[:, None] / 2])
    first, second = np.sort(within[np.array(touching_pairs(around[within]))], axis=0)
    apart = 2 * np.hypot(*(points[first] - points[second]).T) / (reach[first] + reach[second])
    unlike = np.abs(np.log(sizes[first] / sizes[second])) / math.log(SIZE_RATIO)
    doubtful = ~np.concatenate([old.sure, new.sure]) * DOUBT_COST
    fitting = (first < len(old.points)) & (second >= len(old.points)) & (apart < 1) & (unlike < 1)
    cost = apart + SIZE_COST * unlike + doubtful[first] + doubtful[second]
    order = np.flatnonzero(fitting)[np.argsort(cost[fitting], kind="stable")]
    return one_to_one(first[order], second[order] - len(old.points))


def unbent(old: Pattern, new: Pattern) -> Pattern:
    """Cards curl, which no homography follows: bend ``old`` smoothly onto ``new``.

    Each round fits a polynomial to the pairs so far. Alike sizes and a small miss mark the pairs
    that are right.
    """
    extent, sure = new.extent, np.flatnonzero(old.sure)
    x, y = np.clip((old.points - new.outline.mean(0)) / extent, -1.5, 1.5).T
    powers = range(BEND_DEGREE + 1)
    terms = np.column_stack([x**i * y**j for i in powers for j in powers[: len(powers) - i]])
    bent = old
    for slack in BEND_SLACKS:
        first, second = pair_up(bent.only(sure), new, slack)
        first = sure[first]
        if len(first) < 2 * terms.shape[1]:
            break
        miss = np.hypot(*(new.points[second] - bent.points[first]).T) / extent
        unlike = np.log(new.sizes[second] / old.sizes[first]) / SIZE_NOISE
        weighted = terms[first].T * np.exp(-(unlike**2)) / (1 + (miss / (slack + 2 * SETTLED)) ** 2)
        fit = np.linalg.solve(
            weighted @ terms[first] + BEND_STIFFNESS * np.eye(terms.shape[1]),
            weighted @ (new.points[second] - old.points[first]),
        )
        reach, before = MOST_BEND * extent, bent.points
        bent = bent._replace(points=old.points + np.clip(terms @ fit, -reach, reach))
        if np.abs(bent.points - before).max() < SETTLED * extent:
            break
    return bent


def same_insects(old: Pattern, new: Pattern) -> tuple[Ints, Ints]:
    """The indices, in the aligned ``old`` and in ``new``, of the insects that both show."""
    first, second = pair_up(old, new)
    # One that vanishes beside one that appears has slid.
    gone = np.setdiff1d(np.flatnonzero(old.sure), first)
    come = np.setdiff1d(np.flatnonzero(new.sure), second)
    slid_from, slid_to = pair_up(old.only(gone), new.only(come), SLID)
    return np.concatenate([first, gone[slid_from]]), np.concatenate([second, come[slid_to]])
