"""A piece of training picture with its labels."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from trapcount.core.boxes import (
    Detections,
    Floats,
    Pixels,
    areas,
    as_boxes,
    clipped,
    sizes,
    transformed,
)

Rng = np.random.Generator

LEAST_VISIBLE = 0.45
"""An insect cut by the edge is taught as one if this much of its box is left, else ignored."""
SMALLEST = 4.5
"""Smaller insects are ignored: taught as insects, they would make one of every speck."""


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: Pixels
    labels: Detections = field(default_factory=Detections.of)
    ignored: Floats = field(default_factory=as_boxes)

    def mapped(self, pixels: Pixels, matrix: Floats) -> Patch:
        """The labels carried by an affine ``matrix`` onto ``pixels``, and cut to fit them."""
        labels = replace(self.labels, boxes=transformed(self.labels.boxes, matrix))
        return Patch(pixels, labels, transformed(self.ignored, matrix)).trimmed()

    def loss_mask(self, stride: int) -> Floats:
        """1 for each cell of a network's map, but 0 where it meets an ignored box."""
        weights = np.ones(
            (self.pixels.shape[0] // stride, self.pixels.shape[1] // stride), np.float32
        )
        for left, top, right, bottom in (self.ignored / stride).astype(int):
            weights[top : bottom + 1, left : right + 1] = 0
        return weights

    def trimmed(self) -> Patch:
        """Cut the labels at the picture's edge."""
        height, width = self.pixels.shape[:2]
        cut = clipped(self.labels.boxes, width, height)
        kept = (areas(cut) >= LEAST_VISIBLE * areas(self.labels.boxes)) & (sizes(cut) >= SMALLEST)
        ignored = np.concatenate([cut[~kept], clipped(self.ignored, width, height)])
        labels = replace(self.labels, boxes=cut)[kept]
        return Patch(self.pixels, labels, ignored[areas(ignored) > 0])


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
