"""Choosing the scale at which a trap is searched.

The first look shows the trap at a fixed area, so the camera's megapixels do not matter. A trap's
size says little about its insects' size, though: a close-up and a whole sheet fill the same frame.
If the insects found are too small or too large for the network, the trap is searched again.
"""

import math

import numpy as np

from trapcount.core.boxes import Detections, Floats, sizes
from trapcount.detect.settings import ModelSettings, Scaling

MOST_ENLARGEMENT = 2.0
MOST_PIXELS = 16_000_000
SMALL_PERCENTILE = 20
LEAST_CHANGE = 1.2
SHRUNK_TO = 0.75
LARGEST_GRAIN = 14
"""Up to this size in photo pixels, sensor noise can pass for a pale insect."""
CLEAR_MARGIN = 0.2
"""How far above the threshold a clear insect scores."""


def first_scale(area: float, scaling: Scaling) -> float:
    return min(MOST_ENLARGEMENT, math.sqrt(scaling.pixels / area))


def small_size(boxes: Floats) -> float | None:
    """The size of the smaller insects among these."""
    return float(np.percentile(sizes(boxes), SMALL_PERCENTILE)) if len(boxes) else None


def clear_insects(found: Detections, settings: ModelSettings) -> Floats:
    return found.boxes[found.scores >= settings.min_score + CLEAR_MARGIN]


def better_scale(
    scale: float, found: Detections, area: float, settings: ModelSettings
) -> float | None:
    """The scale for another look, or None to stop. ``found`` is in photo pixels.

    Only clear insects can call for a closer look. Doubtful specks would find more specks there.
    """
    if settings.scaling.small_insect is None:
        return None
    low, high = settings.scaling.small_insect
    counted = small_size(found.boxes[found.scores >= settings.min_score])
    clear = small_size(clear_insects(found, settings))
    if counted and counted * scale > high:
        # Shrink no more than needed: insects in a heap are hard to part when small.
        wanted = SHRUNK_TO * high / counted
    elif clear and clear * scale < low:
        wanted = math.sqrt(low * high) / clear
    elif clear:
        return None
    else:
        # Empty, or too coarse a look to tell: use the detail that the photo has left.
        wanted = max(scale, min(1.0, 2 * first_scale(area, settings.scaling)))
    wanted = min(wanted, MOST_ENLARGEMENT, math.sqrt(MOST_PIXELS / area))
    return wanted if max(wanted / scale, scale / wanted) >= LEAST_CHANGE else None


def needed_closer_look(scale: float, found: Detections, settings: ModelSettings) -> bool:
    """Whether a closer look ``found`` clear insects too small for the look at ``scale``."""
    clear, band = small_size(clear_insects(found, settings)), settings.scaling.small_insect
    return bool(clear and band and LARGEST_GRAIN < clear < band[0] / scale)
