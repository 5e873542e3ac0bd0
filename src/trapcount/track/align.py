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

from trapcount.core.boxes import Floats, Ints
from trapcount.core.regions import Region
from trapcount.track.pattern import PLACE_SLACK, Pattern, pair_up, project

LEAST_SHARE, AMPLE_SHARE = 0.5, 0.75
"""Of the earlier insects in view must be found again; at the second, the search stops."""
LEAST_IN_VIEW = 1 / 3
"""A mapping of a whole card may not pass by pushing more of its insects out of the frame."""
FEWEST_IN_PART = 5
"""A close-up could lie anywhere, and some spot of a full card fits fewer insects by chance."""
MOST_LUCK = 0.05
"""The chance that an unrelated card fits as well, over all the mappings tried."""
HANDFUL = 5
"""Any card may gain this many insects between two photos, however bare it was."""
CLUSTERING, MOST_CHANCE = 2, 0.45
"""Insects cluster and the mapping is fitted to them, which doubles the chance of a hit."""
SNUG_PLACE, SNUG_SIZE = 0.12, 0.13
"""True pairs lie within this share of their size, or agree this well in log size. Chance pairs,
as between insects that gather along a printed grid, do neither."""
SAME_SCALE, SAME_SHAPE = 0.1, 0.35
"""Logs of ratios within which two outlines are of one size, and of one shape."""
SAME_SIZE = 0.35
"""The same for two boxes of one insect, once the zoom is allowed for."""
WHOLE_ZOOM, PART_ZOOM = (0.45, 2.2), (0.7, 8.0)
"""How much larger the card may be than before, against its outline or frame."""
ANCHORS, CANDIDATES = 7, 36
"""The largest old insects are sought among this many of the largest new ones."""
PART_ANCHORS, PART_NEIGHBOURS, MOST_PLACES = 10, 6, 1500
"""In a close-up, these insects and their two nearest are sought among each old one's nearest."""
PROBES, FINALISTS = 30, 4
"""Each candidate mapping is scored on this many insects; the best few are then refined."""
CELLS, NEAR_CELLS = 200, 6
"""Cells across the map in which probes are looked up, and how far off a probe still scores."""
FIT_SLACKS, FIT_MISS = (0.025, 0.012, 0.004), 0.008
"""Shares of the card's extent: for pairing in each round, and for a pair to shape the fit."""
FEWEST_FOR_TILT, FEWEST_FOR_TURN, WILD_STEP = 12, 4, 0.2
"""Pairs needed to fit a homography, or a turn and zoom. A fit that moves a corner by more than
the last share of the card came from wrong pairs."""


class Guess(NamedTuple):
    matrix: Floats
    anchors: int = 0
    """The insects that it was made from, which fit by construction."""
    tries: int = 1
    """How many mappings it is the best of."""


def align(old: Pattern, new: Pattern) -> Floats | None:
    """The homography from ``old``'s pixels to ``new``'s, if their insects show one card."""
    if not old.sure.any() or not len(new.points):
        return None
    return _best(old, new, _guesses(old, new), LEAST_IN_VIEW * old.sure.sum())


def align_part(old: Pattern, new: Pattern) -> Floats | None:
    """The same where ``new`` is a close-up of any part of ``old``."""
    if min(old.sure.sum(), new.sure.sum()) < FEWEST_IN_PART:
        return None
    places, seen = _largest(old, MOST_PLACES, True), _largest(new, 4 * PROBES, True)
    ends = _with_nearest(new, seen, PART_ANCHORS, 2)
    others = _with_nearest(old, places, len(places), PART_NEIGHBOURS)
    back = _searched(new, old, ends, others, (1 / PART_ZOOM[1], 1 / PART_ZOOM[0]), places)
    guesses = (guess._replace(matrix=np.linalg.inv(guess.matrix)) for guess in back)
    return _best(old, new, guesses, FEWEST_IN_PART / LEAST_SHARE)


def by_outline(old: Pattern, new: Pattern) -> Floats:
    """The likeliest mapping where the insects are too few to give one."""
    return next(_plain_guesses(old, new)).matrix


def _best(old: Pattern, new: Pattern, guesses: Iterator[Guess], fewest: float) -> Floats | None:
    best, best_share = None, 0.0
    # The fuller the new card is than the old, the less likely it is the same one.
    most_luck = MOST_LUCK / max(1, new.sure.sum() / max(old.sure.sum(), HANDFUL))
    for guess in guesses:
        matrix = _refined(old, new, guess.matrix)
        moved = old.mapped(matrix)
        in_view = moved.sure & Region(new.outline).holds(moved.points)
        first, second = pair_up(moved, new)
        first, second = first[in_view[first]], second[in_view[first]]
        share = len(first) / max(1, in_view.sum(), fewest)
        if share >= LEAST_SHARE and share > best_share:
            luck = _luck(moved, new, first, second, int(in_view.sum()), guess.anchors)
            if luck * guess.tries < most_luck:
                best, best_share = matrix, share
        if best_share >= AMPLE_SHARE:
            break
    return best


def _luck(
    old: Pattern, new: Pattern, first: Ints, second: Ints, in_view: int, anchors: int
) -> float:
    """The chance of pairs as good as these on an unrelated card: as many, or as many snug ones."""
    miss = np.hypot(*(old.points[first] - new.points[second]).T) / new.sizes[second]
    unlike = np.abs(np.log(old.sizes[first] / new.sizes[second]))
    if np.median(miss) >= SNUG_PLACE and np.median(unlike) >= SNUG_SIZE:
        return 1.0
    sizes = old.sizes[old.sure] / new.extent
    loose, snug = (
        float(np.mean(reach**2)) * len(new.points)
        for reach in (0.5 * sizes + PLACE_SLACK, SNUG_PLACE * sizes)
    )
    # Refining lays this many insects exactly on whichever others suit it best.
    fitted = 4 if len(first) >= FEWEST_FOR_TILT else 2 if len(first) >= FEWEST_FOR_TURN else 1
    fitted = max(fitted, anchors)
    choices = math.comb(in_view, fitted - anchors)
    return min(
        _at_least(len(first) - anchors, in_view - anchors, loose),
        choices * _at_least(int((miss < SNUG_PLACE).sum()) - fitted, in_view - fitted, snug),
    )


def _at_least(found: int, insects: int, cover: float) -> float:
    """The chance of this many hits or more, where squared reaches add up to ``cover``."""
    if found <= 0:
        return 1.0
    chance, hits = min(MOST_CHANCE, CLUSTERING * math.pi * cover), np.arange(insects)
    steps = np.log((insects - hits) / (hits + 1) * chance / (1 - chance))
    return float(np.exp(insects * math.log1p(-chance) + steps.cumsum()[found - 1 :]).sum())


def _guesses(old: Pattern, new: Pattern) -> Iterator[Guess]:
    """The cheap ones first."""
    yield from _plain_guesses(old, new)
    anchors, candidates = _largest(old, ANCHORS), _largest(new, CANDIDATES)
    ends = anchors[np.array(np.triu_indices(len(anchors), 1))]
    others = candidates[np.array(np.nonzero(~np.eye(len(candidates), dtype=bool)))]
    yield from _searched(old, new, ends, others, WHOLE_ZOOM, _largest(new, 4 * PROBES))


def _plain_guesses(old: Pattern, new: Pattern) -> Iterator[Guess]:
    """No movement, and corner on corner in each turn that keeps the card's shape."""
    if abs(math.log(new.extent / old.extent)) < SAME_SCALE:
        yield Guess(np.eye(3))
    before, after = _corners(old.outline), _corners(new.outline)
    for turn in range(4):
        corners = np.roll(after, turn, 0)
        shapes = [
            max(1, np.hypot(*(c[1] - c[0]))) / max(1, np.hypot(*(c[2] - c[1])))
            for c in (before, corners)
        ]
        if turn == 0 or abs(math.log(shapes[0] / shapes[1])) < SAME_SHAPE:
            yield Guess(np.asarray(cv2.getPerspectiveTransform(before, corners), float))


def _corners(outline: Floats) -> Floats:
    """Four corners, clockwise from the top left."""
    corners = cv2.convexHull(outline.astype(np.float32)).reshape(-1, 2)
    if len(corners) > 4:
        corners = cv2.approxPolyN(corners, 4)[0]
    elif len(corners) < 4:
        corners = cv2.boxPoints(cv2.minAreaRect(corners))
    offsets = corners - corners.mean(0)
    return np.asarray(corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))], np.float32)


def _largest(pattern: Pattern, most: int, sure_only: bool = False) -> Ints:
    order = np.argsort(-pattern.sizes * (1 + pattern.sure), kind="stable")
    return (order[pattern.sure[order]] if sure_only else order)[:most]


def _with_nearest(pattern: Pattern, among: Ints, first: int, neighbours: int) -> Ints:
    """Pairs, shape (2, n), of each of the ``first`` of ``among`` and its nearest in them."""
    places = pattern.points[among] @ [1, 1j]
    nearest = np.argsort(np.abs(places[:first, None] - places), axis=1)[:, 1 : neighbours + 1]
    return np.array([np.repeat(among[:first], nearest.shape[1]), among[nearest].ravel()])


def _searched(
    old: Pattern, new: Pattern, ends: Ints, others: Ints, zoom: tuple[float, float], targets: Ints
) -> Iterator[Guess]:
    """Turns, shifts and zooms that lay a pair in ``ends`` on one in ``others``; the best first."""
    before, after = old.points @ [1, 1j], new.points @ [1, 1j]
    (a, b), (c, d) = ends[..., None], others
    turn = (after[d] - after[c]) / np.where(before[b] == before[a], 1e-9, before[b] - before[a])
    shift, gain = after[c] - turn * before[a], np.abs(turn) + 1e-9
    unlike = [np.abs(np.log(new.sizes[n] / (old.sizes[o] * gain))) for o, n in ((a, c), (b, d))]
    growth = gain * old.extent / new.extent
    likely = (np.maximum(*unlike) < SAME_SIZE) & (zoom[0] < growth) & (growth < zoom[1])
    turn, shift = turn[likely], shift[likely]
    # Each candidate is scored by looking its probes up in a map of the distance to an insect.
    cell, border = new.extent / CELLS, 3 * NEAR_CELLS
    origin = new.outline.min(0) - border * cell
    width, height = (np.ptp(new.outline, axis=0) / cell).astype(int) + 2 * border
    columns, rows = np.clip((new.points[targets] - origin) / cell, 0, [width - 1, height - 1]).T
    empty = np.ones((height, width), np.uint8)
    empty[rows.astype(int), columns.astype(int)] = 0
    distance = cv2.distanceTransform(empty, cv2.DIST_L2, 3)
    probes = before[_largest(old, PROBES)]
    landed = (turn[:, None] * probes + shift[:, None] - origin @ [1, 1j]) / cell
    x, y = np.clip(landed.real, 0, width - 1), np.clip(landed.imag, 0, height - 1)
    # The reach shrinks with the probes' own card, or the most shrunken mapping would always win.
    reach = np.maximum(NEAR_CELLS * np.minimum(growth[likely], 1), 1.5)[:, None]
    scores = np.maximum(0, 1 - distance[y.astype(int), x.astype(int)] / reach).sum(1)
    for index in np.argsort(-scores, kind="stable")[:FINALISTS]:
        t, s = turn[index], shift[index]
        matrix = np.array([[t.real, -t.imag, s.real], [t.imag, t.real, s.imag], [0, 0, 1]])
        yield Guess(matrix, 2, len(turn))


def _refined(old: Pattern, new: Pattern, matrix: Floats) -> Floats:
    """Pair insects loosely, fit the mapping to the pairs, and tighten."""
    miss = FIT_MISS * new.extent
    for slack in FIT_SLACKS:
        moved = old.mapped(matrix)
        first, second = pair_up(moved, new, slack)
        first, second = first[old.sure[first]], second[old.sure[first]]
        if not len(first):
            break
        source, target = moved.points[first], new.points[second]
        step: Any = None
        if len(first) >= FEWEST_FOR_TILT:
            step = cv2.findHomography(source, target, cv2.RANSAC, miss, maxIters=200)[0]
        elif len(first) >= FEWEST_FOR_TURN:
            turn = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=miss)[0]
            step = None if turn is None else np.vstack([turn, [0, 0, 1]])
        wild = WILD_STEP * moved.extent
        if step is None or np.abs(project(moved.outline, step) - moved.outline).max() > wild:
            step = np.eye(3)
            step[:2, 2] = np.median(target - source, axis=0)
        matrix = step @ matrix
    return matrix
