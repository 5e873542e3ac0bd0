"""The figures of a set of photos. Names and meanings follow COCO, with no cap on detections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trapcount.core.boxes import Detections, Flags, Ints, sizes
from trapcount.evaluate.curves import Curve
from trapcount.evaluate.matching import IOU_LEVELS, Match, match, spotted
from trapcount.labels.dataset import LabelledPhoto

SIZES = {"small": (0, 32), "medium": (32, 96), "large": (96, np.inf)}
"""COCO's bands: the side in photo pixels of a square as large as the box."""


@dataclass(frozen=True, eq=False)
class Scores:
    matches: Sequence[Match]
    classes: tuple[str, ...]
    min_score: float
    """Precision, recall and counts use the boxes of at least this score; AP uses all."""

    @classmethod
    def of(
        cls,
        photos: Sequence[LabelledPhoto],
        found: Sequence[Detections],
        classes: tuple[str, ...],
        min_score: float | None = None,
    ) -> Scores:
        """Without ``min_score``, it is the one with the best F1."""
        matches = [
            match(p.labels, boxes, p.ignored) for p, boxes in zip(photos, found, strict=True)
        ]
        if min_score is None:
            min_score = Curve.of(matches).best_min_score() or 0.5
        return cls(matches, classes, min_score)

    @cached_property
    def tallies(self) -> Ints:
        """(3, photos, classes): labelled, counted, and counted rightly."""
        rows = []
        for one in self.matches:
            counted = self.counted(one)
            right = counted & (one.partners[0] >= 0)
            parts = one.labels.classes, one.found.classes[counted], one.found.classes[right]
            rows.append([np.bincount(part, minlength=len(self.classes)) for part in parts])
        return np.array(rows).transpose(1, 0, 2)

    def counted(self, one: Match) -> Flags:
        return (one.found.scores >= self.min_score) & ~one.excused[0]

    @cached_property
    def average_precisions(self) -> dict[int, list[float]]:
        """For each class that has labels, its AP at each IoU level."""
        pooled = [Match.join(self.matches)]
        return {
            class_: [
                Curve.of(pooled, level, class_).average_precision()
                for level in range(len(IOU_LEVELS))
            ]
            for class_ in np.flatnonzero(self.tallies[0].sum(0)).tolist()
        }

    def overall(self, only_class: int | None = None) -> dict[str, float]:
        wanted = range(len(self.classes)) if only_class is None else [only_class]
        labelled, counted, right = self.tallies[..., wanted]
        known = self.average_precisions
        aps = np.array([known[class_] for class_ in wanted if class_ in known] or [[0.0]])
        actual = max(labelled.sum(), 1)
        spots = sum(self._spotted(one, wanted) for one in self.matches)
        figures = {
            "map50": aps[:, 0].mean(),
            "map50_95": aps.mean(),
            "precision": right.sum() / max(counted.sum(), 1),
            "recall": right.sum() / actual,
            "f1": 2 * right.sum() / max(counted.sum() + labelled.sum(), 1),
            "spot_precision": spots / max(counted.sum(), 1),
            "spot_recall": spots / actual,
            "spot_f1": 2 * spots / max(counted.sum() + labelled.sum(), 1),
            "count_error": np.abs(counted - labelled).sum() / actual,
            "count_bias": (counted - labelled).sum() / actual,
        }
        return {name: round(float(value), 4) for name, value in figures.items()}

    def _spotted(self, one: Match, classes: Sequence[int]) -> int:
        counted = self.counted(one) & np.isin(one.found.classes, classes)
        labels = one.labels.boxes[np.isin(one.labels.classes, classes)]
        return spotted(labels, one.found.boxes[counted])

    def row(self, only_class: int | None = None) -> dict[str, float]:
        """`overall`, with the numbers of photos and boxes that stand behind it."""
        labelled = self.tallies[0] if only_class is None else self.tallies[0][:, [only_class]]
        photos = len(labelled) if only_class is None else int(labelled.any(1).sum())
        return {"photos": photos, "boxes": int(labelled.sum()), **self.overall(only_class)}

    def by_class(self) -> dict[str, dict[str, float]]:
        return {self.classes[class_]: self.row(class_) for class_ in self.average_precisions}

    def by_size(self) -> dict[str, dict[str, float]]:
        bands = {
            name: replace(self, matches=[_of_size(one, low, high) for one in self.matches]).row()
            for name, (low, high) in SIZES.items()
        }
        return {name: row for name, row in bands.items() if row["boxes"]}

    def subset(self, indices: Sequence[int]) -> Scores:
        return replace(self, matches=[self.matches[index] for index in indices])

    def confusion(self) -> Ints:
        """Labelled class (rows) against counted class (columns); the last of each is "nothing"."""
        nothing = len(self.classes)
        table = np.zeros((nothing + 1, nothing + 1), int)
        for one in self.matches:
            blind = match(
                one.labels, one.found[self.counted(one)], one.labels.boxes[:0], by_class=False
            )
            truth = np.append(one.labels.classes, nothing)
            np.add.at(table, (truth[blind.partners[0]], blind.found.classes), 1)
            np.add.at(table[:, nothing], one.labels.classes[blind.missed()], 1)
        return table


def _of_size(one: Match, low: float, high: float) -> Match:
    """Only the labels of this size; detections of the others, or stray ones of another size, go."""
    label_sizes, found_sizes = sizes(one.labels.boxes), sizes(one.found.boxes)
    kept = (label_sizes >= low) & (label_sizes < high)
    fitting = (found_sizes >= low) & (found_sizes < high)
    in_band = np.where(one.partners >= 0, np.append(kept, False)[one.partners], fitting)
    partners = np.where(in_band, np.append(np.cumsum(kept) - 1, -1)[one.partners], -1)
    return Match(one.labels[kept], one.found, partners, one.excused | ~in_band)
