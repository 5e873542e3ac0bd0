"""Crops of one photo set, held in memory."""

from collections.abc import Sequence

import numpy as np

from trapcount.core.boxes import centres
from trapcount.core.workers import in_order
from trapcount.labels.dataset import LabelledPhoto
from trapcount.train.crops import NEAR_INSECT, Pyramid
from trapcount.train.patch import Patch, Rng


class Crops:
    """Crops of a set of photos, most of them around an insect."""

    def __init__(self, photos: Sequence[LabelledPhoto], finest_scale: float = 1.0) -> None:
        self.pyramids = list(in_order(lambda photo: Pyramid(photo, finest_scale), photos, 8))
        weights = np.sqrt([len(photo.labels) + 1 for photo in photos])
        self.chances = weights / weights.sum()

    def __call__(self, rng: Rng, scale: float, size: int) -> Patch:
        pyramid = self.pyramids[rng.choice(len(self.pyramids), p=self.chances)]
        boxes = pyramid.photo.labels.boxes
        near = len(boxes) and rng.random() < NEAR_INSECT
        return pyramid.random_crop(rng, scale, size, rng.choice(centres(boxes)) if near else None)
