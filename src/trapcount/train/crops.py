"""Random crops of labelled photos, at random scales and in all eight orientations."""

from __future__ import annotations

import math

import cv2
import numpy as np

from trapcount.core.boxes import Floats, Pixels
from trapcount.core.photos import Photo, resized
from trapcount.detect.tiling import NEUTRAL
from trapcount.labels.dataset import LabelledPhoto
from trapcount.train.patch import Patch, Rng, log_uniform

NEAR_INSECT = 0.8
"""The share of training pictures that are placed over an insect."""


class Pyramid:
    """A decoded photo and its halvings, for quick crops at any scale with no aliasing."""

    def __init__(self, photo: LabelledPhoto, finest_scale: float = 1.0) -> None:
        self.photo = photo
        self.levels: list[Pixels] = [Photo(photo.path).decoded(min(1.0, finest_scale))]
        while min(self.levels[-1].shape[:2]) >= 256:
            height, width = self.levels[-1].shape[:2]
            self.levels.append(resized(self.levels[-1], width // 2, height // 2))

    def warped(self, matrix: Floats, size: int) -> Patch:
        """A square patch; the (2, 3) ``matrix`` maps full-size photo pixels onto it."""
        width, height = self.photo.size
        scale = math.sqrt(abs(np.linalg.det(matrix[:, :2])))
        detailed = [level for level in self.levels if level.shape[1] >= scale * width]
        level = detailed[-1] if detailed else self.levels[0]
        linear = matrix[:, :2] * [width / level.shape[1], height / level.shape[0]]
        # OpenCV counts from pixel centres, boxes from pixel corners.
        shift = matrix[:, 2] + linear.sum(1) / 2 - 0.5
        pixels = cv2.warpAffine(
            level, np.column_stack([linear, shift]), (size, size), borderValue=NEUTRAL
        )
        return Patch(level, self.photo.labels, self.photo.ignored).mapped(pixels, matrix)

    def random_crop(
        self, rng: Rng, scale: float, size: int, centre: Floats | None = None, turn: bool = True
    ) -> Patch:
        """A crop that holds ``centre``, or else lies anywhere; inside the photo where it fits."""
        frame = np.array(self.photo.size)
        stretch = log_uniform(rng, 0.92, 1.08)
        scales = np.array([scale * stretch, scale / stretch])
        reach = size / 2 / scales
        if centre is None:
            middle = rng.uniform(0, frame)
        else:
            middle = centre + rng.uniform(-0.9, 0.9, 2) * reach
        middle = np.clip(middle, np.minimum(reach, frame / 2), np.maximum(frame - reach, frame / 2))
        linear = (
            rng.permutation(np.diag(scales * rng.choice([-1, 1], 2))) if turn else np.diag(scales)
        )
        return self.warped(np.column_stack([linear, size / 2 - linear @ middle]), size)
