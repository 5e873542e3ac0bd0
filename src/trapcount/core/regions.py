"""A convex part of a photo, such as a card."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from trapcount.core.boxes import Flags, Floats, Rect


@dataclass(frozen=True, eq=False)
class Region:
    """A part of a photo to search."""

    outline: Floats
    """The corners of a convex polygon, (n, 2), in upright pixels."""

    @classmethod
    def of(cls, rect: Rect) -> Region:
        return cls(np.array(rect, np.float32)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2))

    @property
    def rect(self) -> Rect:
        (left, top), (right, bottom) = np.floor(self.outline.min(0)), np.ceil(self.outline.max(0))
        return int(left), int(top), int(right), int(bottom)

    @property
    def area(self) -> float:
        return cv2.contourArea(self.outline)

    def holds(self, points: Floats) -> Flags:
        edges = np.roll(self.outline, -1, 0) - self.outline
        offsets = points[:, None] - self.outline
        side = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
        return np.asarray((side >= 0).all(1) | (side <= 0).all(1))
