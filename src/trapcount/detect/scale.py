"""Choosing the scale at which a trap is searched.

The first look shows the trap at a fixed area, so the camera's megapixels do not matter. A trap's
size says little about its insects' size, though: a close-up and a whole sheet fill the same frame.
If the insects found are too small or too large for the network, the trap is searched again.
"""

import math

import numpy as np

from trapcount.boxes import Floats, sizes
from trapcount.detect.settings import Scaling

MOST_ENLARGEMENT = 1.5
MOST_PIXELS = 16_000_000
SMALL_PERCENTILE = 20
LEAST_CHANGE = 1.2


def first_scale(area: float, scaling: Scaling) -> float:
    return min(MOST_ENLARGEMENT, math.sqrt(scaling.pixels / area))


def small_size(boxes: Floats) -> float | None:
    """The size of the smaller insects among these."""
    return float(np.percentile(sizes(boxes), SMALL_PERCENTILE)) if len(boxes) else None


def better_scale(scale: float, small: float | None, area: float, scaling: Scaling) -> float | None:
    """The scale for another look, or None to stop. ``small`` is in photo pixels."""
    if scaling.small_insect is None:
        return None
    low, high = scaling.small_insect
    if small:
        if low <= small * scale <= high:
            return None
        wanted = math.sqrt(low * high) / small
    else:
        # Empty, or too coarse a look to tell: use the detail that the photo has left.
        wanted = max(scale, min(1.0, 2 * first_scale(area, scaling)))
    wanted = min(wanted, MOST_ENLARGEMENT, math.sqrt(MOST_PIXELS / area))
    return wanted if max(wanted / scale, scale / wanted) >= LEAST_CHANGE else None
