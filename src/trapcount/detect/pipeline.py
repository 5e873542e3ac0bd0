"""The way of one photo: find the trap, choose the scale, search, and check that it can be trusted."""

import math
from functools import partial

from trapcount.boxes import Detections, centres, sizes
from trapcount.detect.finder import Region, regions_from, thumbnail
from trapcount.detect.merge import merge
from trapcount.detect.model import Model
from trapcount.detect.quality import exposure_fault, focus_fault
from trapcount.detect.scale import better_scale, first_scale
from trapcount.detect.search import Detector, search
from trapcount.detect.settings import ModelSettings
from trapcount.photos import Photo

MOST_LOOKS = 3
FIRST_DECODE = 2.2
"""A photo is first decoded at this many times the trap's area: enough for most framings."""
SCORE_FLOOR = 0.15
"""Boxes down to this score take part in merging, whatever is counted afterwards."""


class UnusablePhoto(Exception):
    """The photo was read, but no count from it could be trusted."""


def detect(
    photo: Photo, model: Model, min_score: float, threads: int = 1
) -> tuple[Detections, list[Region]]:
    """The insects of at least ``min_score`` in upright pixels, and the regions searched."""
    settings = model.settings
    detail = math.sqrt(FIRST_DECODE * settings.scaling.pixels / (photo.width * photo.height))
    small = thumbnail(photo.decoded(detail))
    if fault := exposure_fault(small):
        raise UnusablePhoto(fault)
    regions = [Region.of(photo.frame)]
    if model.finder:
        cards, open_trap = model.finder(small, threads)
        regions = regions_from(cards, float(open_trap), photo.width, photo.height)
    if not regions:
        raise UnusablePhoto("no trap in view")
    regions.sort(key=lambda region: -region.area)
    floor = min(min_score, settings.min_score, SCORE_FLOOR)
    detector = partial(model.detector, threads=threads)
    parts = [_search_region(photo, region, detector, settings, floor) for region in regions]
    found = Detections.join(parts)
    if len(parts) > 1:
        found = merge(found, settings.merging.model_copy(update={"rule": "nms"}), floor)
    return found[found.scores >= min_score], regions


def _search_region(
    photo: Photo, region: Region, detector: Detector, settings: ModelSettings, floor: float
) -> Detections:
    left, top, right, bottom = region.rect
    scale = first_scale(region.area, settings.scaling)
    for _ in range(MOST_LOOKS):
        pixels = photo.view(scale, region.rect)
        back = (right - left) / pixels.shape[1], (bottom - top) / pixels.shape[0]
        found = search(pixels, detector, settings, floor).moved(back, (left, top))
        found = found[region.holds(centres(found.boxes))]
        sure = found.boxes[found.scores >= settings.min_score]
        better = better_scale(scale, sizes(sure), region.area, settings.scaling)
        if better is None:
            break
        scale = better
    return found
