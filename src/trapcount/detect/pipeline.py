"""The way of one photo: find the trap, search it, judge the candidates, and judge the photo."""

import math
from functools import partial
from typing import NamedTuple

from trapcount.core.boxes import Detections, Pixels
from trapcount.core.photos import Photo
from trapcount.core.regions import Region
from trapcount.detect import finder, quality
from trapcount.detect.finder import Sighting
from trapcount.detect.merge import merge
from trapcount.detect.model import Model
from trapcount.detect.nesting import nested_resolved
from trapcount.detect.scales import search_scales, small_size, usual_scale
from trapcount.detect.search import LONG_SHOT
from trapcount.detect.views import View

FIRST_DECODE = 2.2
"""A photo is first decoded at this many times the trap's area: enough for most framings."""
SCORE_FLOOR = LONG_SHOT
"""Boxes down to this score take part in merging, whatever is counted afterwards."""
NO_TRAP = "no trap in view"


class UnusablePhoto(Exception):
    """The photo was read, but no count from it could be trusted."""


class Finding(NamedTuple):
    insects: Detections
    """In upright pixels, best first."""
    regions: list[Region]
    warning: str
    lower_bound: bool


def detect(photo: Photo, model: Model, min_score: float, threads: int = 1) -> Finding:
    """The insects of at least ``min_score``. Decisions use the model's own least score."""
    settings = model.settings
    detail = math.sqrt(FIRST_DECODE * settings.scaling.pixels / (photo.width * photo.height))
    small = finder.thumbnail(photo.decoded(detail))
    if fault := quality.size_fault(photo.width, photo.height) or quality.exposure_fault(small):
        raise UnusablePhoto(fault)
    regions, plainly_a_trap = find_trap(photo, model, threads, small)
    if not regions:
        raise UnusablePhoto(NO_TRAP)
    regions.sort(key=lambda region: -region.area)
    judged = settings.judging.least_scores if settings.judging else ()
    floor = min(min_score, settings.hint_score, SCORE_FLOOR, *judged)
    # A small card far behind the main one is often out of focus; it does not spoil the photo.
    parts = [
        _search_region(photo, region, model, floor, threads, region.area > regions[0].area / 3)
        for region in regions
    ]
    found = Detections.join([part for part, _ in parts])
    found = merge(found, settings.merging.as_nms(), floor) if len(parts) > 1 else found.best_first()
    if not plainly_a_trap and not quality.shows_a_catch(found.scores, settings.min_score):
        raise UnusablePhoto(NO_TRAP)
    heaped = quality.is_heap(found.boxes[found.scores >= settings.hint_score])
    advice = "; ".join(filter(None, [quality.HEAP * heaped, parts[0][1]]))
    warning = quality.model_fault(settings.count_error) or advice
    return Finding(found[found.scores >= min_score], regions, warning, heaped)


def find_trap(
    photo: Photo, model: Model, threads: int, thumbnail: Pixels | None = None
) -> Sighting:
    width, height = photo.width, photo.height
    if model.finder is None:
        return Sighting([Region.of(photo.frame)])
    if model.settings.finder_kind == "boxes":
        picture = finder.letterboxed(photo.view(finder.BOX_FINDER_SIZE / max(width, height)))
        boxes, scores = model.finder(picture, threads)
        return Sighting(finder.regions_from_boxes(boxes, scores, width, height))
    if thumbnail is None:
        thumbnail = finder.thumbnail(photo.decoded(2 * finder.SIZE / min(width, height)))
    cards, open_trap = model.finder(thumbnail, threads)
    return finder.sighting_from(cards, float(open_trap), width, height)


def _search_region(
    photo: Photo, region: Region, model: Model, floor: float, threads: int, needs_focus: bool
) -> tuple[Detections, str]:
    settings, detector = model.settings, partial(model.detector, threads=threads)
    usual = View(photo.view(usual_scale(region.area, settings.scaling), region.rect), region.rect)
    found, views, enlarged = search_scales(photo, region, usual, detector, settings, floor)
    if model.judge:
        found = merge(
            model.judge(found, views, enlarged, threads), settings.merging.as_nms(), floor
        )
    if len(views) > 1:
        found = nested_resolved(found, settings.min_score)
    small = small_size(found.boxes[found.scores >= settings.min_score])
    blurred = (
        quality.blur(usual.pixels, usual.scale * (small or 0), settings.scaling.widest_edge)
        if needs_focus
        else 0
    )
    if blurred > 1:
        raise UnusablePhoto("the photo is too blurred")
    return found, quality.advice(blurred, small, region.area)
