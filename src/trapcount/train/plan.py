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

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in the network's pixels."""
        left, top, right, bottom = self.rect
        width, height = (max(1, round(side * self.scale)) for side in (right - left, bottom - top))
        return width, height


def region_for(photo: LabelledPhoto, regions: Sequence[Region]) -> Region:
    """The one card that holds the photo's insects, or else the whole frame."""
    if len(regions) == 1 and regions[0].holds(centres(photo.labels.boxes)).sum() >= 0.9 * len(
        photo.labels
    ):
        return regions[0]
    return Region.of((0, 0, *photo.size))


def scaled_sides(photos: Sequence[Scaled]) -> Floats:
    return np.concatenate([sides(item.photo.labels.boxes) * item.scale for item in photos])


def _scaling(photos: Sequence[LabelledPhoto], regions: Sequence[Region], recipe: Recipe) -> Scaling:
    """Unless the view is native, every trap is brought to one area, whatever the megapixels."""
    areas = np.array([region.area for region in regions])
    typical = float(np.median(areas))
    if recipe.scale is not None:
        pixels = typical * recipe.scale**2
    elif recipe.view == "native":
        return Scaling(pixels=MOST_PIXELS, most_enlargement=1, longest_side=None)
    elif recipe.view == "fit":
        longest = sides(as_boxes([region.rect for region in regions])).max(1)
        pixels = float(np.median(areas * (recipe.crop / longest) ** 2))
    else:
        boxes = [p.labels.boxes * np.sqrt(typical / a) for p, a in zip(photos, areas, strict=True)]
        small = np.percentile(sizes(as_boxes(np.concatenate(boxes))), SMALL_PERCENTILE)
        pixels = typical * min(SMALL_INSECT / float(small), Scaling().most_enlargement) ** 2
    return Scaling(pixels=int(np.clip(pixels, 4096, MOST_PIXELS)), longest_side=None)


def plan(
    photos: Sequence[LabelledPhoto], regions: Sequence[Region], recipe: Recipe
) -> tuple[list[Scaled], Scaling, Tiling]:
    scaling = _scaling(photos, regions, recipe)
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
