"""Searching a trap at every scale, so that a gnat and a moth are each found once.

The usual view shows the trap at a fixed area, so the camera's megapixels do not matter. Coarser
views follow until the whole trap is no larger than an insect that the network can find, and a
finer one is added if the insects are tiny. Each view answers for the sizes that it shows well.
"""

import math
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Detections, Floats, centres, sides, sizes
from trapcount.core.neighbours import touching_pairs
from trapcount.core.photos import Photo
from trapcount.core.regions import Region
from trapcount.detect.merge import merge
from trapcount.detect.search import Detector, search
from trapcount.detect.settings import ModelSettings, Scaling
from trapcount.detect.views import View

MOST_PIXELS = 16_000_000
FINER = 2.0
"""How much larger the finer view is."""
LEAST_GAIN = 1.3
"""A finer view that would be enlarged less than this shows nothing new."""
SMALL_PERCENTILE = 20
SHARED_SIZES = 0.7
"""A view also answers for the top of the next finer one's sizes, so that none falls between."""
TELLING = 3
"""This many insects say what size the catch is. With fewer, the faint boxes are asked too."""
CROWD = 150
"""This many cramped insects call for a finer view, however large the others are."""
ELBOW_ROOM = 0.5
"""Two insects are as hard to see as one whose size is this share of the way between them."""


class Searched(NamedTuple):
    found: Detections
    """The candidates, in photo pixels."""
    views: list[View]
    """From fine to coarse."""
    enlarged: bool
    """Whether the first view shows no more than the second."""


def usual_scale(area: float, scaling: Scaling) -> float:
    return min(scaling.most_enlargement, math.sqrt(scaling.pixels / area))


def small_size(boxes: Floats) -> float | None:
    """The size of the smaller insects among these."""
    return float(np.percentile(sizes(boxes), SMALL_PERCENTILE)) if len(boxes) else None


def search_scales(
    photo: Photo,
    region: Region,
    usual: View,
    detector: Detector,
    settings: ModelSettings,
    floor: float,
) -> Searched:
    def look(view: View) -> Detections:
        found = view.in_photo(search(view.pixels, detector, settings, floor))
        return found[region.holds(centres(found.boxes))]

    scaling, views, parts = settings.scaling, [usual], [look(usual)]
    if scale := _finer_scale(usual.scale, parts[0], region.area, settings):
        views.insert(0, View(photo.view(scale, usual.rect), usual.rect))
        parts.insert(0, look(views[0]))
    longest = scaling.longest_side
    while longest and min(views[-1].pixels.shape[:2]) > longest:
        views.append(views[-1].shrunk(scaling.step))
        parts.append(look(views[-1]))
    if len(views) == 1:
        return Searched(parts[0], views, False)
    # The length in photo pixels from which each view answers.
    shortest = [0, *(SHARED_SIZES * (longest or 0) / finer.scale for finer in views[:-1])]
    if enlarged := not scale and _is_enlarged(usual, views[1], parts[1], settings):
        shortest[:2] = SHARED_SIZES * shortest[1], 0
    for index, part in enumerate(parts):
        parts[index] = part[sides(part.boxes).max(1) >= shortest[index]]
    found = merge(Detections.join(parts), settings.merging.as_nms(), floor)
    return Searched(found, views, enlarged)


def _is_enlarged(usual: View, coarser: View, found: Detections, settings: ModelSettings) -> bool:
    """Whether the coarser view shows the small insects as well, and makes no insects of specks."""
    if (comfortable := settings.scaling.comfortable) is None:
        return False
    return (_small_insects(found, settings) or 0) * coarser.scale >= comfortable and usual.is_hollow


def _small_insects(found: Detections, settings: ModelSettings) -> float | None:
    counted = found.scores >= settings.min_score
    telling = counted if counted.sum() >= TELLING else found.scores >= settings.hint_score
    return small_size(found.boxes[telling])


def _finer_scale(
    scale: float, found: Detections, area: float, settings: ModelSettings
) -> float | None:
    scaling = settings.scaling
    finer = min(FINER * scale, scaling.most_enlargement, math.sqrt(MOST_PIXELS / area))
    if not scaling.tiny or finer < LEAST_GAIN * scale:
        return None
    counted = found.boxes[found.scores >= settings.min_score]
    small = _small_insects(found, settings)
    if small and small * scale < scaling.tiny:
        return finer
    return finer if (_room(counted) * scale < scaling.tiny).sum() >= CROWD else None


def _room(boxes: Floats) -> Floats:
    """Each box's size, or less where a neighbour is so near that the two are hard to part."""
    room, middles = sizes(boxes), centres(boxes)
    reach = room[:, None] / ELBOW_ROOM / 2
    first, second = touching_pairs(np.hstack([middles - reach, middles + reach]))
    apart = ELBOW_ROOM * np.hypot(*(middles[first] - middles[second]).T)
    np.minimum.at(room, np.concatenate([first, second]), np.tile(apart, 2))
    return room
