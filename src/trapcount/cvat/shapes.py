"""A model's labels in CVAT, and a result as rectangles with those labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trapcount.core.errors import ModelError
from trapcount.core.regions import Region
from trapcount.detect.result import Result

CARD = "card"
NOT_COUNTED = "not counted"
OURS = " (trapcount)"
"""Added to one of the two names above when a class has taken it."""
LONGEST_LABEL = 64


@dataclass(frozen=True)
class Labels:
    classes: tuple[str, ...]
    card: str
    not_counted: str
    """The tag that tells a photo that could not be counted from an empty one."""

    @classmethod
    def of(cls, classes: Sequence[str]) -> Labels:
        for name in classes:
            if not 0 < len(name) <= LONGEST_LABEL:
                raise ModelError(
                    f"CVAT takes names of 1 to {LONGEST_LABEL} characters: "
                    f"rename the class {name!r} in the model's model.json."
                )
        return cls(tuple(dict.fromkeys(classes)), _free(CARD, classes), _free(NOT_COUNTED, classes))

    @property
    def rectangles(self) -> tuple[str, ...]:
        return *self.classes, self.card

    @property
    def types(self) -> dict[str, str]:
        """Each label's type, in CVAT's words."""
        return dict.fromkeys(self.rectangles, "rectangle") | {self.not_counted: "tag"}


def label_for(wanted: str, names: Iterable[str]) -> str | None:
    """Which of a task's labels stands for `CARD` or `NOT_COUNTED`."""
    fits = [name for name in names if name.casefold().replace(OURS, "") == wanted]
    return max(fits, key=len, default=None)


def _free(name: str, classes: Sequence[str]) -> str:
    taken = {class_.casefold() for class_ in classes}
    while name in taken:
        name += OURS
    return name


class Rectangle(NamedTuple):
    label: str
    points: list[float]
    """``x1, y1, x2, y2`` in upright pixels."""
    score: float


def rectangles(result: Result, labels: Labels) -> list[Rectangle]:
    """The cards, then the insects. The finder gives a card no score, so it gets 1."""
    width, height = result.size
    cards = [
        Rectangle(labels.card, [float(side) for side in region.rect], 1.0)
        for region in map(Region, result.regions)
        if region.area < width * height
    ]
    found = result.detections
    rows = zip(found.classes.tolist(), found.boxes.tolist(), found.scores.tolist(), strict=True)
    return cards + [
        Rectangle(result.classes[class_], [round(value, 2) for value in box], score)
        for class_, box, score in rows
    ]
