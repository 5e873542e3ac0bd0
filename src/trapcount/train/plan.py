"""Choosing scale and tiling from the labelled boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Floats, Rect, as_boxes, centres, sides, sizes
from trapcount.core.regions import Region
from trapcount.detect.scales import MOST_PIXELS, SMALL_PERCENTILE, usual_scale
from trapcount.detect.settings import ALIGNMENT, Scaling, Tiling
from trapcount.labels.dataset import LabelledPhoto
from trapcount.train.settings import Recipe

SMALL_INSECT = 24
"""The size, in the network's pixels, that the smaller insects are brought to."""
LONGEST_SIDE = 128


class Scaled(NamedTuple):
    """A photo as counting will see it: the rectangle searched, and the scale."""

    photo: LabelledPhoto
    rect: Rect
    scale: float


def region_for(photo: LabelledPhoto, regions: Sequence[Region]) -> Region:
    """The one card that holds the photo's insects, or else the whole frame."""
    if len(regions) == 1 and regions[0].holds(centres(photo.labels.boxes)).sum() >= 0.9 * len(
        photo.labels
    ):
        return regions[0]
    return Region.of((0, 0, *photo.size))


def scaled_sides(photos: Sequence[Scaled]) -> Floats:
    return np.concatenate([sides(item.photo.labels.boxes) * item.scale for item in photos])


def plan(
    photos: Sequence[LabelledPhoto], regions: Sequence[Region], recipe: Recipe
) -> tuple[list[Scaled], Scaling, Tiling]:
    """Every trap is brought to one area, so that a camera's megapixels do not matter."""
    areas = np.array([region.area for region in regions])
    typical = float(np.median(areas))
    scale = recipe.scale
    if scale is None:
        boxes = [p.labels.boxes * np.sqrt(typical / a) for p, a in zip(photos, areas, strict=True)]
        small = np.percentile(sizes(as_boxes(np.concatenate(boxes))), SMALL_PERCENTILE)
        scale = min(SMALL_INSECT / float(small), Scaling().most_enlargement)
        if recipe.tiling != "windows":
            # The papers never enlarge, and fit a small photo into one tile.
            longest = np.median([sides(as_boxes(region.rect)).max() for region in regions])
            scale = min(scale, 1.0, recipe.crop / longest if longest <= 1.3 * recipe.crop else 1.0)
    pixels = int(np.clip(typical * scale**2, 4096, MOST_PIXELS))
    scaling = Scaling(pixels=pixels, longest_side=None)
    scaled = [
        Scaled(photo, region.rect, usual_scale(region.area, scaling))
        for photo, region in zip(photos, regions, strict=True)
    ]
    lengths = scaled_sides(scaled).max(1)
    if recipe.network.family == "trapnet" and np.mean(lengths > LONGEST_SIDE) > 0.002:
        scaling = scaling.model_copy(update={"longest_side": LONGEST_SIDE})
    if recipe.tiling == "windows":
        return scaled, scaling, Tiling()
    # The overlap exceeds all but the very largest insects, so that each is whole in some tile.
    overlap = ALIGNMENT * int(np.ceil(np.percentile(lengths, 99.5) / ALIGNMENT))
    overlap = min(max(160, overlap), recipe.crop // 2)
    return (
        scaled,
        scaling,
        Tiling(kind=recipe.tiling, size=recipe.crop, overlap=overlap, padding=recipe.padding),
    )
