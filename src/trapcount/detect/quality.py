"""Telling a photo that cannot be counted from a trap with few insects."""

from collections.abc import Iterator

import cv2
import numpy as np

from trapcount.core.boxes import Floats, Pixels, areas, intersections
from trapcount.core.neighbours import touching_pairs

SHORTEST_SIDE = 32
DARKEST = 28
BRIGHTEST = 250
INSECT_PER_EDGE = 20
FAINTEST_EDGE = 1.4
"""In grey levels across the widest edge. A picture with none stronger is bare, not blurred."""
SLIGHT_BLUR = 0.75
COARSE_TRAP, COARSE_INSECT = 500_000, 18
FINE, COARSE = 1.0, 3.0
BLOCK = 64
FLANK = 0.6
"""A block with a weaker edge than this, beside a neighbour's, may hold only that one's flank."""
CLEAR_SHARE = 0.12
"""A clear insect scores this much of the way from the least score to 1."""
HEAPED, HEAP_INSECTS = 1.5, 25
"""A heap is this many boxes that are each covered this deep by their neighbours."""
HEAP = "insects lie on one another, so the count is a lower bound: empty the trap more often"
USELESS_ERROR = 0.5
"""A model's count error, past which its counts say more about it than about the trap."""


def size_fault(width: int, height: int) -> str | None:
    return (
        f"the photo is too small ({width}x{height})" if min(width, height) < SHORTEST_SIDE else None
    )


def exposure_fault(thumbnail: Pixels) -> str | None:
    if np.percentile(thumbnail[::2, ::2].max(2), 99) < DARKEST:
        return "the photo is black or too dark"
    if thumbnail.min() > BRIGHTEST:
        return "the photo is blank white"
    return None


def blur(pixels: Pixels, small_insect: float, widest_edge: float) -> float:
    """As a share of the most that can be counted.

    ``small_insect`` is the size of the smaller insects found: large ones bear more blur.
    """
    limit = np.clip(small_insect / INSECT_PER_EDGE, widest_edge, 1.5 * widest_edge)
    return edge_width(pixels, FAINTEST_EDGE / widest_edge) / float(limit)


def shows_a_catch(scores: Floats, min_score: float) -> bool:
    """Whether these detections make a trap of a surface that does not look like one."""
    return bool((scores >= min_score + CLEAR_SHARE * (1 - min_score)).any())


def _burial(boxes: Floats) -> Floats:
    """For each box, what its neighbours cover of it, as a share. It exceeds 1 in a deep heap."""
    first, second = touching_pairs(boxes)
    shared = np.tile(intersections(boxes[first], boxes[second]), 2)
    return np.bincount(np.concatenate([first, second]), shared, len(boxes)) / areas(boxes)


def is_heap(boxes: Floats) -> bool:
    return bool((_burial(boxes) >= HEAPED).sum() >= HEAP_INSECTS)


def model_fault(count_error: float | None) -> str:
    if count_error is None or count_error <= USELESS_ERROR:
        return ""
    return f"do not rely on this model: its counts were off by {count_error:.0%} when it was made"


def advice(blurred: float, small_insect: float | None, area: float) -> str:
    """How to take a better photo. The insects' size and the trap's area are in photo pixels."""
    if area < COARSE_TRAP and (small_insect or 0) < COARSE_INSECT:
        return "taken from too far, so small insects may be missed: fill the frame with the trap"
    if blurred > SLIGHT_BLUR:
        return "a little blurred, so small insects may be missed: focus and hold still"
    return ""


def edge_width(pixels: Pixels, least_slope: float) -> float:
    """How blurred the sharper edges are, in the worst direction; 0 if the picture has none.

    Smoothing flattens a sharp edge much more than a soft one, so the ratio of an edge's slopes
    after two smoothings gives its width, whatever its contrast. Taking the sharper blocks keeps
    shadows from condemning a sharp photo, and a printed date from saving a blurred one.
    """
    if min(pixels.shape[:2]) < 2 * BLOCK:
        return 0.0
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None, fx=0.5, fy=0.5)
    widest = 0.0
    for fine, coarse in zip(_steepest(grey, FINE), _steepest(grey, COARSE), strict=True):
        strong = coarse >= max(least_slope, 0.2 * float(np.percentile(coarse, 98)))
        strong &= coarse >= FLANK * cv2.dilate(coarse, np.ones((3, 3), np.uint8))
        if strong.any():
            ratio = float(np.percentile(fine[strong] / coarse[strong], 80)) ** 2
            widest = max(widest, (COARSE**2 - ratio * FINE**2) / max(ratio - 1, 1e-3))
    return widest**0.5


def _steepest(grey: Pixels, spread: float) -> Iterator[Floats]:
    """For each of four directions, the greatest slope in each block of the half-size picture."""
    kernel = cv2.getGaussianKernel(2 * round(1.5 * spread) + 1, spread / 2)
    smooth = cv2.sepFilter2D(grey, cv2.CV_32F, kernel, kernel)
    side = BLOCK // 2
    rows, columns = (grey.shape[0] - 2) // side, (grey.shape[1] - 2) // side
    for x, y in ((1, 0), (0, 1), (1, 1), (1, -1)):
        ahead, behind = (
            smooth[1 + sign * y :, 1 + sign * x :][: rows * side, : columns * side]
            for sign in (1, -1)
        )
        steps = cv2.absdiff(ahead, behind).reshape(rows, side, -1).max(1)
        yield steps.reshape(rows, columns, side).max(2) / (4 * np.hypot(x, y))
