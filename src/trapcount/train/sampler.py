"""Training pictures from a user's photos, which are read from disk as they are needed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from trapcount.core.boxes import Detections, as_boxes, centres, sides
from trapcount.core.errors import LabelError, PhotoError
from trapcount.detect.settings import ModelSettings
from trapcount.detect.tiling import padding_colour, tiles
from trapcount.train.augment import hsv_shifted, jittered, mosaic, placed
from trapcount.train.colour import photographed
from trapcount.train.crops import NEAR_INSECT, Pyramid
from trapcount.train.machine import Machine
from trapcount.train.patch import Patch, Rng, log_uniform
from trapcount.train.plan import Scaled
from trapcount.train.settings import Recipe

CACHE_BYTES = 1_500_000_000
"""Decoded photos kept by each process that makes batches."""
MOST_ZOOM = 1.25
FEWEST_EPOCH_STEPS = 10
HARD_TO_SEE = 16


def _bytes(pyramid: Pyramid) -> int:
    return min(CACHE_BYTES, sum(level.nbytes for level in pyramid.levels))


def _pictures_in(item: Scaled, recipe: Recipe, settings: ModelSettings) -> float:
    """A photo's part of an epoch: all of its tiles, or else crops that add up to its area."""
    if recipe.sampling == "uniform" and recipe.tiling != "windows":
        return len(tiles(*item.size, settings.tiling))
    return max(1, math.prod(item.size) / recipe.crop**2)


class Sampler:
    """Random crops for a model that counts in large windows, else its tiling's own tiles."""

    def __init__(self, photos: Sequence[Scaled], recipe: Recipe, settings: ModelSettings) -> None:
        self.photos, self.recipe, self.settings = photos, recipe, settings
        self._cache: LRUCache[int, Pyramid] = LRUCache(CACHE_BYTES, _bytes)
        labels = Detections.join([item.photo.labels for item in photos])
        self._photo_of = np.repeat(
            np.arange(len(photos)), [len(item.photo.labels) for item in photos]
        )
        self._boxes = labels.boxes
        # A class is drawn in proportion to the root of its size, so that rare ones are learned too.
        self._chances = np.cumsum(np.bincount(labels.classes)[labels.classes] ** -0.5)
        self._pictures = np.cumsum([_pictures_in(item, recipe, settings) for item in photos])

    def epoch_steps(self) -> int:
        steps = self._pictures[-1] / self.recipe.batch / Machine.detect().processes
        if self.recipe.sampling == "uniform":
            return math.ceil(steps)
        return max(FEWEST_EPOCH_STEPS, round(steps))

    def summary(self) -> str:
        """How the network will see the photos."""
        tiling, scales = self.settings.tiling, np.array([item.scale for item in self.photos])
        lengths = sides(self._boxes).max(1) * scales[self._photo_of]
        cut = "" if tiling.kind == "windows" else f" in {tiling.kind} tiles of {tiling.size} px"
        words = (
            f"Photos are seen at {np.median(scales):.0%} of their size{cut}, "
            f"where the median insect is {np.median(lengths):.0f} px long."
        )
        if np.median(lengths) < HARD_TO_SEE and self.recipe.view != "insects":
            words += "\nThat is the paper's recipe. --set view=insects would show them larger."
        return words

    def patches(self, rng: Rng) -> list[Patch]:
        make = self._crop if self.recipe.tiling == "windows" else self._tile
        size, augment = self.recipe.crop, self.recipe.augment
        patches = [make(rng) for _ in range(self.recipe.batch)]
        if augment.mosaic:

            def other() -> Patch:
                fresh = augment.mosaic_from == "all"
                return make(rng) if fresh else patches[rng.integers(len(patches))]

            patches = [mosaic([patch, other(), other(), other()], size) for patch in patches]
        elif self.recipe.tiling != "windows":
            patches = [placed([patch], [(0, 0)], size) for patch in patches]
        if augment.mosaic or self.recipe.tiling != "windows":
            patches = [jittered(rng, patch, size, augment) for patch in patches]
        elif augment.hsv:
            patches = [replace(patch, pixels=hsv_shifted(rng, patch.pixels)) for patch in patches]
        if augment.camera:
            patches = [replace(p, pixels=photographed(rng, p.pixels, grey=0)) for p in patches]
        return patches

    def _pyramid(self, index: int) -> Pyramid:
        if index not in self._cache:
            item = self.photos[index]
            try:
                self._cache[index] = Pyramid(item.photo, item.scale * MOST_ZOOM)
            except PhotoError as error:
                raise LabelError(f"{item.photo.path}: {error}") from None
        return self._cache[index]

    def _insect(self, rng: Rng) -> int | None:
        """The insect that the next picture should hold, or None for any place."""
        if self.recipe.sampling == "uniform" or rng.random() >= NEAR_INSECT:
            return None
        return int(np.searchsorted(self._chances, rng.uniform(0, self._chances[-1])))

    def _photo(self, rng: Rng, insect: int | None) -> int:
        if self.recipe.sampling == "uniform":
            return int(np.searchsorted(self._pictures, rng.uniform(0, self._pictures[-1])))
        return int(rng.integers(len(self.photos)) if insect is None else self._photo_of[insect])

    def _crop(self, rng: Rng) -> Patch:
        insect = self._insect(rng)
        index, augment = self._photo(rng, insect), self.recipe.augment
        scale = self.photos[index].scale
        if longest := self.settings.scaling.longest_side:
            large = insect is not None and sides(self._boxes[insect]).max() * scale > longest
            if rng.random() < (0.7 if large else 0.04):
                scale /= self.settings.scaling.step
        if augment.scale and not augment.mosaic:  # A mosaic is scaled as a whole.
            scale *= log_uniform(rng, 1 / MOST_ZOOM, MOST_ZOOM)
        centre = None if insect is None else centres(self._boxes[insect])
        return self._pyramid(index).random_crop(rng, scale, self.recipe.crop, centre, augment.flip)

    def _tile(self, rng: Rng) -> Patch:
        insect = self._insect(rng)
        index, tiling = self._photo(rng, insect), self.settings.tiling
        scale, origin = self.photos[index].scale, np.array(self.photos[index].rect[:2])
        width, height = self.photos[index].size
        rects = as_boxes([tile.rect for tile in tiles(width, height, tiling)])
        if insect is not None:
            point = np.clip((centres(self._boxes[insect]) - origin) * scale, 0, (width, height))
            rects = rects[((rects[:, :2] <= point) & (point <= rects[:, 2:])).all(1)]
        rect = rng.choice(rects)
        matrix = np.column_stack([scale * np.eye(2), -origin * scale - rect[:2]])
        patch = self._pyramid(index).warped(matrix, tiling.size)
        across, down = sides(rect).astype(int)
        inside = replace(patch, pixels=patch.pixels[:down, :across]).trimmed()
        if tiling.kind != "psb":
            return inside
        patch.pixels[down:], patch.pixels[:, across:] = (padding_colour(tiling),) * 2
        return replace(inside, pixels=patch.pixels)
