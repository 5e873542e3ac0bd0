"""Labelled photos in memory."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from trapcount.core.boxes import Detections, Floats, as_boxes
from trapcount.core.choices import LabelFormat, Split
from trapcount.core.errors import LabelError


def class_name(text: object) -> str:
    """A name as it reads, however its accents and spaces were encoded."""
    return "" if text is None else " ".join(unicodedata.normalize("NFC", str(text)).split())


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    path: Path
    size: tuple[int, int]
    """Upright width and height."""
    labels: Detections
    ignored: Floats = field(default_factory=as_boxes)
    """Boxes around places that are neither a labelled insect nor known background."""
    split: Split | None = None
    source: Path | None = None
    """The file that holds the labels."""
    group: str | None = None
    """The card that it shows, where that is known."""


class Problem(NamedTuple):
    level: Literal["error", "warning", "mended"]
    """A photo with an error is not in the data set."""
    file: Path
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


@dataclass(frozen=True, eq=False)
class Dataset:
    folder: Path
    format: LabelFormat | Literal["store"]
    classes: tuple[str, ...]
    photos: Sequence[LabelledPhoto]
    problems: Sequence[Problem] = ()

    def part(self, split: Split | None) -> list[LabelledPhoto]:
        return [photo for photo in self.photos if photo.split == split]

    def class_counts(self) -> dict[str, int]:
        classes = Detections.join([photo.labels for photo in self.photos]).classes
        counts = np.bincount(classes, minlength=len(self.classes)).tolist()
        return dict(zip(self.classes, counts, strict=True))

    def with_classes(self, wanted: Sequence[str]) -> Dataset:
        """Only the boxes of these classes, numbered in this order."""
        names = tuple(dict.fromkeys(map(self.class_named, wanted)))
        numbers = np.array([names.index(n) if n in names else -1 for n in self.classes], int)
        photos = []
        for photo in self.photos:
            labels = replace(photo.labels, classes=numbers[photo.labels.classes])
            photos.append(replace(photo, labels=labels[labels.classes >= 0]))
        return replace(self, classes=names, photos=photos)

    def class_named(self, typed: str) -> str:
        """The class that a user means: spaces around it, and case where that is clear, aside."""
        typed = class_name(typed)
        if typed in self.classes:
            return typed
        alike = [name for name in self.classes if name.casefold() == typed.casefold()]
        if len(alike) != 1:
            raise LabelError(f"No class {typed!r}. The labels have: {', '.join(self.classes)}.")
        return alike[0]
