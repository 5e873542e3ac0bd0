"""Precision and recall as the least score falls, and the figures read from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trapcount.core.boxes import Floats
from trapcount.evaluate.matching import Match

RECALL_POINTS = np.linspace(0, 1, 101)
MIN_SCORES = np.arange(1, 100) / 100


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each detection, from the best score down."""

    scores: Floats
    precision: Floats
    recall: Floats

    @classmethod
    def of(cls, matches: Sequence[Match], level: int = 0, only_class: int | None = None) -> Curve:
        """The curve at one of `IOU_LEVELS`, of one class or of all together."""
        scores = np.concatenate([match.found.scores for match in matches])
        hits = np.concatenate([match.partners[level] >= 0 for match in matches])
        counted = ~np.concatenate([match.excused[level] for match in matches])
        labelled = np.concatenate([match.labels.classes for match in matches])
        if only_class is not None:
            counted &= np.concatenate([match.found.classes for match in matches]) == only_class
            labelled = labelled[labelled == only_class]
        order = np.flatnonzero(counted)[np.argsort(-scores[counted], kind="stable")]
        right = np.cumsum(hits[order])
        return cls(
            scores[order], right / np.arange(1, len(order) + 1), right / max(len(labelled), 1)
        )

    @property
    def f1(self) -> Floats:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)

    def average_precision(self) -> float:
        """COCO's 101-point average."""
        envelope = np.append(np.maximum.accumulate(self.precision[::-1])[::-1], 0)
        return float(envelope[np.searchsorted(self.recall, RECALL_POINTS)].mean())

    def best_min_score(self) -> float | None:
        """The score, in hundredths, with the best F1; the middle one if several tie."""
        if not self.recall.any():
            return None
        f1 = np.append(0, self.f1)[np.searchsorted(-self.scores, -MIN_SCORES, "right")]
        best = MIN_SCORES[f1 == f1.max()]
        return float(best[len(best) // 2])
