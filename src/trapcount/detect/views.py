"""A part of a photo at several scales, and square crops from whichever scale suits them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from trapcount.core.boxes import Detections, Floats, Pixels, Rect
from trapcount.core.photos import resized

RIPPLE = np.array([[1, -4, 6, -4, 1]], np.float32)
"""A filter that passes the finest detail along a row."""
ROUNDING = np.square(RIPPLE).sum() / 12
"""The power that it finds in any picture, from the rounding to whole values."""
HOLLOW = 0.35
"""The finest detail against the next: 0.25 in a doubled view, and over 0.4 in a real one."""


class View(NamedTuple):
    pixels: Pixels
    rect: Rect
    """What it shows, in the photo's upright pixels."""

    @property
    def scales(self) -> Floats:
        """Its pixels per photo pixel, across and down. Rounding makes them differ a little."""
        return np.asarray(self.pixels.shape[1::-1] / np.subtract(self.rect[2:], self.rect[:2]))

    @property
    def scale(self) -> float:
        return float(self.scales.mean())

    @property
    def is_hollow(self) -> bool:
        """Whether half as many pixels across would show as much, as after an enlargement."""
        rows = self.pixels[::8, :, 1].astype(np.float32)
        size = max(1, rows.shape[1] // 2), len(rows)
        halved = cv2.resize(rows, size, interpolation=cv2.INTER_AREA)
        fine, coarse = (np.square(cv2.filter2D(part, -1, RIPPLE)).mean() for part in (rows, halved))
        return bool(fine - ROUNDING < HOLLOW**2 * coarse)

    def shrunk(self, factor: float) -> View:
        width, height = (max(1, round(side / factor)) for side in self.pixels.shape[1::-1])
        return View(resized(self.pixels, width, height), self.rect)

    def in_photo(self, found: Detections) -> Detections:
        across, down = 1 / self.scales
        return found.moved((across, down), self.rect[:2])


def square_crop(views: Sequence[View], middle: Floats, span: float, side: int) -> Pixels:
    """``span`` photo pixels around ``middle``, as ``side`` pixels.

    ``views`` go from fine to coarse. Beyond a view's edge, the edge is drawn out.
    """
    view = next((view for view in views[::-1] if view.scale * span >= side), views[0])
    step = view.scales * span / (2 * side)
    corner = (middle - span / 2 - view.rect[:2]) * view.scales
    matrix = np.column_stack([np.diag(step), corner + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    twice = cv2.warpAffine(view.pixels, matrix, (2 * side,) * 2, None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(twice, (side, side))
