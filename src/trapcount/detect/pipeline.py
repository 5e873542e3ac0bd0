"""The way of one photo: find the trap, choose the scale, search, and judge the photo."""

import math
from functools import partial

from trapcount.core.boxes import Detections, Pixels, centres
from trapcount.core.photos import Photo
from trapcount.detect import finder
from trapcount.detect.finder import Region
from trapcount.detect.merge import merge
from trapcount.detect.model import Model
from trapcount.detect.quality import advice, blur, exposure_fault, size_fault
from trapcount.detect.scale import better_scale, first_scale, needed_closer_look, small_size
from trapcount.detect.search import LONG_SHOT, Detector, search
from trapcount.detect.settings import ModelSettings

MOST_LOOKS = 3
FIRST_DECODE = 2.2
"""A photo is first decoded at this many times the trap's area: enough for most framings."""
SCORE_FLOOR = LONG_SHOT
"""Boxes down to this score take part in merging, whatever is counted afterwards."""


class UnusablePhoto(Exception):
    """The photo was read, but no count from it could be trusted."""


def detect(
    photo: Photo, model: Model, min_score: float, threads: int = 1
) -> tuple[Detections, list[Region], str]:
    """The insects of at least ``min_score`` in upright pixels, the regions searched, a warning."""
    settings = model.settings
    detail = math.sqrt(FIRST_DECODE * settings.scaling.pixels / (photo.width * photo.height))
    small = finder.thumbnail(photo.decoded(detail))
    if fault := size_fault(photo.width, photo.height) or exposure_fault(small):
        raise UnusablePhoto(fault)
    regions = find_regions(photo, model, threads, small)
    if not regions:
        raise UnusablePhoto("no trap in view")
    regions.sort(key=lambda region: -region.area)
    floor = min(min_score, settings.min_score, SCORE_FLOOR)
    detector = partial(model.detector, threads=threads)
    # A small card far behind the main one is often out of focus; it does not spoil the photo.
    parts = [
        _search_region(photo, region, detector, settings, floor, region.area > regions[0].area / 3)
        for region in regions
    ]
    found = Detections.join([part for part, _ in parts])
    if len(parts) > 1:
        found = merge(found, settings.merging.model_copy(update={"rule": "nms"}), floor)
    return found[found.scores >= min_score], regions, parts[0][1]


def find_regions(
    photo: Photo, model: Model, threads: int, thumbnail: Pixels | None = None
) -> list[Region]:
    """The cards, or the whole frame, or nothing where there is plainly no trap."""
    width, height = photo.width, photo.height
    if model.finder is None:
        return [Region.of(photo.frame)]
    if model.settings.finder_kind == "boxes":
        picture = finder.letterboxed(photo.view(finder.BOX_FINDER_SIZE / max(width, height)))
        boxes, scores = model.finder(picture, threads)
        return finder.regions_from_boxes(boxes, scores, width, height)
    if thumbnail is None:
        thumbnail = finder.thumbnail(photo.decoded(2 * finder.SIZE / min(width, height)))
    cards, open_trap = model.finder(thumbnail, threads)
    return finder.regions_from(cards, float(open_trap), width, height)


def _search_region(
    photo: Photo,
    region: Region,
    detector: Detector,
    settings: ModelSettings,
    floor: float,
    judge_focus: bool,
) -> tuple[Detections, str]:
    left, top, right, bottom = region.rect

    def look(scale: float) -> tuple[Pixels, Detections]:
        pixels = photo.view(scale, region.rect)
        back = (right - left) / pixels.shape[1], (bottom - top) / pixels.shape[0]
        found = search(pixels, detector, settings, floor).moved(back, (left, top))
        return pixels, found[region.holds(centres(found.boxes))]

    scale = first_scale(region.area, settings.scaling)
    pixels, found = look(scale)
    small = small_size(found.boxes[found.scores >= settings.min_score])
    blurred = blur(pixels, scale * (small or 0)) if judge_focus else 0
    if blurred > 1:
        raise UnusablePhoto("the photo is too blurred")
    for _ in range(MOST_LOOKS - 1):
        better = better_scale(scale, found, region.area, settings)
        if better is None:
            break
        again = look(better)[1]
        if better > scale and not needed_closer_look(scale, again, settings):
            break
        scale, found = better, again
    return found, advice(blurred, small, region.area)
