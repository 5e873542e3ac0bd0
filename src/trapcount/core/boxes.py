"""Boxes as ``(n, 4)`` arrays of ``x1, y1, x2, y2`` in upright pixels, and `Detections`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Pixels = NDArray[Any]
"""An image: ``(height, width, 3)`` RGB bytes unless said otherwise."""
Rect = tuple[int, int, int, int]
"""Left, top, right and bottom in whole pixels; right and bottom are exclusive."""


def as_boxes(values: ArrayLike = ()) -> Floats:
    return np.asarray(values, np.float32).reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays: ``boxes`` (n, 4), ``scores`` (n,) and ``classes`` (n,) as indices."""

    boxes: Floats
    scores: Floats
    classes: Ints

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        scores: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Detections:
        """Build from plain lists. Scores default to 1 and classes to 0."""
        array = as_boxes(boxes)
        return cls(
            array,
            np.asarray(np.ones(len(array)) if scores is None else scores, np.float32),
            np.asarray(np.zeros(len(array)) if classes is None else classes, np.int64),
        )

    @classmethod
    def join(cls, parts: Sequence[Detections]) -> Detections:
        parts = parts or [cls.of()]
        return cls(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.classes for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Ints | Flags | slice) -> Detections:
        return Detections(self.boxes[index], self.scores[index], self.classes[index])

    def best_first(self) -> Detections:
        return self[np.argsort(-self.scores, kind="stable")]

    def moved(
        self, scale: tuple[float, float] = (1, 1), shift: tuple[float, float] = (0, 0)
    ) -> Detections:
        """Scale the boxes about the origin, then shift them. Both arguments are ``(x, y)``."""
        return replace(self, boxes=as_boxes(self.boxes * np.tile(scale, 2) + np.tile(shift, 2)))


def sides(boxes: Floats) -> Floats:
    """Width and height, shape (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def sizes(boxes: Floats) -> Floats:
    """The side of a square of the same area."""
    return np.sqrt(areas(boxes))


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def clipped(boxes: Floats, width: float, height: float) -> Floats:
    return as_boxes(np.clip(boxes, 0, [width, height, width, height]))


def intersections(first: Floats, second: Floats) -> Floats:
    """Shared area, pair by pair. Broadcasts: pass ``first[:, None]`` for all pairs."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def ious(first: Floats, second: Floats) -> Floats:
    """Intersection over union, pair by pair. Broadcasts like `intersections`."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-9)


def transformed(boxes: Floats, matrix: Floats) -> Floats:
    """The upright boxes around ``boxes`` after a (2, 3) affine map."""
    corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) @ matrix[:, :2].T + matrix[:, 2]
    return as_boxes(np.concatenate([corners.min(1), corners.max(1)], axis=1))


def stored_to_upright(boxes: Floats, orientation: int, upright_size: tuple[int, int]) -> Floats:
    """Move boxes from a file's stored pixels to where its EXIF ``orientation`` shows them."""
    width, height = upright_size
    if orientation >= 5:
        boxes = boxes[:, [1, 0, 3, 2]]
    across = [-1, 0, width] if orientation in (2, 3, 6, 7) else [1, 0, 0]
    down = [0, -1, height] if orientation in (3, 4, 7, 8) else [0, 1, 0]
    return transformed(boxes, np.array([across, down], np.float32))
