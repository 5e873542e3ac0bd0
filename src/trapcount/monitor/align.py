"""Laying one photo of a card over another by the pattern of their insects.

Print is the same on every card of a brand, so it cannot tell two cards apart. Insects lie at
random: if one mapping puts most of them on insects of the same size, it is the same card.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from trapcount.core.boxes import Flags, Floats, Ints
from trapcount.core.neighbours import touching_pairs
from trapcount.detect.finder import Region

LEAST_SHARE = 0.5
"""Of the earlier insects in view must be found again."""
FEWEST_TELLING = 3
MOST_LUCK = 0.05
TRIES = {0: 1, 2: 1000}
"""About how many mappings a guess is the best of, by the number of insects it is made from."""
PLACE_SLACK = 0.003
SIZE_RATIO = 2.0
ANCHORS, ANCHOR_CANDIDATES, PROBES = 7, 36, 30


class Pattern(NamedTuple):
    """Insects on a card, in one photo's pixels."""

    points: Floats
    sizes: Floats
    sure: Flags
    """False for boxes under the counting threshold."""
    outline: Floats
    """The corners of the card, or of the frame."""

    @property
    def extent(self) -> float:
        return math.sqrt(max(1.0, cv2.contourArea(self.outline.astype(np.float32))))

    def only(self, chosen: Ints) -> Pattern:
        return Pattern(self.points[chosen], self.sizes[chosen], self.sure[chosen], self.outline)

    def mapped(self, matrix: Floats) -> Pattern:
        outline = project(self.outline, matrix)
        moved = self._replace(points=project(self.points, matrix), outline=outline)
        return moved._replace(sizes=self.sizes * moved.extent / self.extent)


def project(points: Floats, matrix: Floats) -> Floats:
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return mapped[:, :2] / np.maximum(mapped[:, 2:], 1e-6)


def pair_up(old: Pattern, new: Pattern, slack: float = 0.0) -> tuple[Ints, Ints]:
    """One-to-one pairs of insects at one place, the surer and nearer first."""
    points, sizes = np.concatenate([old.points, new.points]), np.concatenate([old.sizes, new.sizes])
    reach = 0.5 * sizes + (PLACE_SLACK + slack) * new.extent
    within = np.flatnonzero((np.abs(points - new.outline.mean(0)) < 10 * new.extent).all(1))
    around = np.hstack([points - reach[:, None] / 2, points + reach[:, None] / 2])
    first, second = np.sort(within[np.array(touching_pairs(around[within]))], axis=0)
    apart = 2 * np.hypot(*(points[first] - points[second]).T) / (reach[first] + reach[second])
    unlike = np.abs(np.log(sizes[first] / sizes[second])) / math.log(SIZE_RATIO)
    sure = np.concatenate([old.sure, new.sure])
    fitting = (first < len(old.points)) & (second >= len(old.points)) & (apart < 1) & (unlike < 1)
    cost = apart + 0.5 * unlike + 0.3 * ~sure[first] + 0.3 * ~sure[second]
    order = np.flatnonzero(fitting)[np.argsort(cost[fitting], kind="stable")]
    partner: dict[int, int] = {}
    taken = set()
    for one, other in zip(first[order].tolist(), second[order].tolist(), strict=True):
        if one not in partner and other not in taken:
            partner[one] = other
            taken.add(other)
    return np.array(list(partner), int), np.array(list(partner.values()), int) - len(old.points)


def align(old: Pattern, new: Pattern) -> Floats | None:
    """The homography from ``old``'s pixels to ``new``'s, or None if they are different cards."""
    wanted = int(old.sure.sum())
    best, best_share = None, 0.0
    for guess, freedom in _guesses(old, new):
        if not wanted:
            return guess
        matrix = _refined(old, new, guess)
        moved = old.mapped(matrix)
        in_view = moved.sure & Region(new.outline).holds(moved.points)
        found = int(in_view[pair_up(moved, new)[0]].sum())
        share = found / max(1, in_view.sum(), wanted / 3)
        luck = _luck(moved, new, int(in_view.sum()) - freedom, found - freedom)
        if share >= LEAST_SHARE and share > best_share and luck * TRIES[freedom] < MOST_LUCK:
            best, best_share = matrix, share
        if best_share >= 0.75:
            break
    # One or two insects that are gone prove nothing: they may have been false boxes.
    return next(_guesses(old, new))[0] if best is None and wanted < FEWEST_TELLING else best


def _luck(old: Pattern, new: Pattern, insects: int, found: int) -> float:
    """The chance of finding this many insects again, or more, on an unrelated card."""
    if found <= 0:
        return 1.0
    reach = 0.5 * old.sizes[old.sure] / new.extent + PLACE_SLACK
    # Doubled, since insects cluster and the mapping was fitted to them.
    chance = min(0.45, 2 * math.pi * float(np.mean(reach**2)) * len(new.points))
    hits = np.arange(insects)
    steps = np.log((insects - hits) / (hits + 1) * chance / (1 - chance))
    return float(np.exp(insects * math.log1p(-chance) + steps.cumsum()[found - 1 :]).sum())


def _guesses(old: Pattern, new: Pattern) -> Iterator[tuple[Floats, int]]:
    """Mappings to try, the cheap ones first, each with the number of insects it was made from."""
    if abs(math.log(new.extent / old.extent)) < 0.1:
        yield np.eye(3), 0
    before, after = _corners(old.outline), _corners(new.outline)
    for turn in range(4):
        corners = np.roll(after, turn, 0)
        shapes = [
            np.hypot(*(c[1] - c[0])) / max(1, np.hypot(*(c[2] - c[1]))) for c in (before, corners)
        ]
        if 0.7 < shapes[0] / max(shapes[1], 1e-6) < 1.4 or turn == 0:
            yield np.asarray(cv2.getPerspectiveTransform(before, corners), float), 0
    if old.sure.any() and len(new.points):
        yield from ((matrix, 2) for matrix in _searched(old, new))


def _corners(outline: Floats) -> Floats:
    """Four corners, clockwise from the top left."""
    corners = cv2.convexHull(outline.astype(np.float32)).reshape(-1, 2)
    if len(corners) != 4:
        corners = (
            cv2.approxPolyN(corners, 4)[0]
            if len(corners) > 4
            else cv2.boxPoints(cv2.minAreaRect(corners))
        )
    offsets = corners - corners.mean(0)
    return np.asarray(corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))], np.float32)


def _searched(old: Pattern, new: Pattern) -> Iterator[Floats]:
    """Turns, shifts and zooms that lay two large old insects on two new ones; the best first."""
    old_order, new_order = (np.argsort(-p.sizes * (1 + p.sure), kind="stable") for p in (old, new))
    before, after = old.points @ [1, 1j], new.points @ [1, 1j]
    a, b = old_order[np.array(np.triu_indices(min(ANCHORS, len(before)), 1))][..., None]
    c, d = new_order[np.array(np.nonzero(~np.eye(min(ANCHOR_CANDIDATES, len(after)), dtype=bool)))]
    turn = (after[d] - after[c]) / np.where(before[b] == before[a], 1e-9, before[b] - before[a])
    shift = after[c] - turn * before[a]
    unlike = [
        np.abs(np.log(new.sizes[n] / (old.sizes[o] * np.abs(turn) + 1e-9)))
        for o, n in ((a, c), (b, d))
    ]
    likely = (np.maximum(*unlike) < 0.35) & (
        np.abs(np.log(np.abs(turn) * old.extent / new.extent + 1e-9)) < 0.8
    )
    turn, shift = turn[likely], shift[likely]
    # Each candidate is scored by looking its probes up in a map of the distance to an insect.
    cell, origin = new.extent / 200, new.points.min(0) - 0.1 * new.extent
    columns, rows = ((new.points - origin) / cell).astype(int).T
    empty = np.ones((rows.max() + 20, columns.max() + 20), np.uint8)
    chosen = new_order[: 4 * PROBES]
    empty[rows[chosen], columns[chosen]] = 0
    nearness = np.maximum(0, 1 - cv2.distanceTransform(empty, cv2.DIST_L2, 3) / 6)
    landed = (turn[:, None] * before[old_order[:PROBES]] + shift[:, None] - origin @ [1, 1j]) / cell
    x, y = np.clip(landed.real, 0, empty.shape[1] - 1), np.clip(landed.imag, 0, empty.shape[0] - 1)
    for index in np.argsort(-nearness[y.astype(int), x.astype(int)].sum(1), kind="stable")[:4]:
        t, s = turn[index], shift[index]
        yield np.array([[t.real, -t.imag, s.real], [t.imag, t.real, s.imag], [0, 0, 1]])


def _refined(old: Pattern, new: Pattern, matrix: Floats) -> Floats:
    """Pair insects loosely, fit the mapping to the pairs, and tighten."""
    for slack in (0.025, 0.012, 0.004):
        moved = old.mapped(matrix)
        first, second = pair_up(moved, new, slack)
        first, second = first[old.sure[first]], second[old.sure[first]]
        if not len(first):
            break
        source, target = moved.points[first], new.points[second]
        step: Any = None
        if len(first) >= 12:
            step = cv2.findHomography(source, target, cv2.RANSAC, 0.008 * new.extent, maxIters=200)[
                0
            ]
        elif len(first) >= 4:
            turn = cv2.estimateAffinePartial2D(
                source, target, ransacReprojThreshold=0.008 * new.extent
            )[0]
            step = None if turn is None else np.vstack([turn, [0, 0, 1]])
        # Few or wrong pairs can fit a wild mapping; a plain shift is the safe one.
        if (
            step is None
            or np.abs(project(moved.outline, step) - moved.outline).max() > 0.2 * new.extent
        ):
            step = np.eye(3)
            step[:2, 2] = np.median(target - source, axis=0)
        matrix = step @ matrix
    return matrix


def unbent(old: Pattern, new: Pattern) -> Pattern:
    """Cards curl, which no homography follows: bend ``old`` smoothly onto ``new``.

    Each round fits a polynomial to the pairs so far, which carries the fit a little further into
    the curled part. Alike sizes and a small miss mark the pairs that are right.
    """
    x, y = (np.clip((old.points - new.outline.mean(0)) / new.extent, -1.5, 1.5)).T
    terms = np.column_stack([x**i * y**j for i in range(5) for j in range(5 - i)])
    bent = old
    for slack in (0.004, 0.008, 0.015, 0.025, 0.025, 0.015, 0.008):
        first, second = pair_up(bent.only(sure := np.flatnonzero(old.sure)), new, slack)
        first = sure[first]
        if len(first) < 2 * terms.shape[1]:
            break
        miss = np.hypot(*(new.points[second] - bent.points[first]).T) / new.extent
        unlike = np.log(new.sizes[second] / old.sizes[first])
        weighted = (
            terms[first].T * np.exp(-((unlike / 0.25) ** 2)) / (1 + (miss / (slack + 0.002)) ** 2)
        )
        stiffness = 0.003 * np.eye(terms.shape[1])
        fit = np.linalg.solve(
            weighted @ terms[first] + stiffness, weighted @ (new.points[second] - old.points[first])
        )
        reach = 0.06 * new.extent
        moved = bent._replace(points=old.points + np.clip(terms @ fit, -reach, reach))
        settled = np.abs(moved.points - bent.points).max() < 0.001 * new.extent
        bent = moved
        if settled:
            break
    return bent


def same_insects(old: Pattern, new: Pattern) -> dict[int, int]:
    """For each insect of ``new`` that was there before, its index in the aligned ``old``."""
    first, second = pair_up(old, new)
    # One that vanishes beside one that appears has slid, or stands proud of a tilted card.
    gone = np.setdiff1d(np.flatnonzero(old.sure), first)
    come = np.setdiff1d(np.flatnonzero(new.sure), second)
    slid_from, slid_to = pair_up(old.only(gone), new.only(come), 0.02)
    return dict(
        zip(
            [*second.tolist(), *come[slid_to].tolist()],
            [*first.tolist(), *gone[slid_from].tolist()],
            strict=True,
        )
    )
