"""Fitting anchors to the training boxes."""

import numpy as np

from trapcount.core.boxes import Floats
from trapcount.networks.specs import Anchors

COUNT = 9


def fitted_anchors(box_sides: Floats) -> Anchors:
    """K-means of (n, 2) widths and heights, on a log scale since anchors match by ratio."""
    rng = np.random.default_rng(0)
    # Jittered as training will see them, which also spreads out a set of equal boxes.
    points = np.log(np.maximum(box_sides[rng.integers(len(box_sides), size=5000)], 2))
    points = points + np.log(rng.uniform(0.7, 1.3, (len(points), 1)))
    means = np.array(
        [part.mean(0) for part in np.array_split(points[points.sum(1).argsort()], COUNT)]
    )
    for _ in range(40):
        nearest = ((points[:, None] - means) ** 2).sum(2).argmin(1)
        for index in np.unique(nearest):
            means[index] = points[nearest == index].mean(0)
    return tuple(
        (width, height) for width, height in np.exp(means[means.sum(1).argsort()]).round(1).tolist()
    )
