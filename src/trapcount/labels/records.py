"""Labels as a file states them, before they are checked against their photo."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Split
from trapcount.labels.dataset import Problem

LARGEST = 1e9
"""No coordinate or size comes near this, and below it no area overflows."""


class RawBox(NamedTuple):
    name: str
    corners: Sequence[float] | None
    """``x1, y1, x2, y2``; None if the file gives no usable numbers."""
    place: str
    """Where it stands in its file, such as "line 3"."""
    score: float | None = None
    crowd: bool = False


@dataclass
class Record:
    """One photo's labels."""

    source: Path
    photo_name: str
    """The photo's name or path as the labels give it, with or without a suffix."""
    boxes: list[RawBox] = field(default_factory=list)
    stated_size: tuple[float, float] | None = None
    normalised: bool = False
    split: Split | None = None


@dataclass
class Reading:
    """What one format's reader found in a folder."""

    classes: list[str] = field(default_factory=list)
    """The declared classes, in order; boxes may name others."""
    records: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def fail(self, file: Path, message: str) -> None:
        self.problems.append(Problem("error", file, message))


def numbers(values: Sequence[object]) -> list[float] | None:
    """Numbers however they were saved (text, decimal comma); None if one is not a number."""
    try:
        found = [float(str(value).replace(",", ".")) for value in values]
    except ValueError:
        return None
    return found if all(abs(value) < LARGEST for value in found) else None


def around(points: Sequence[float] | None) -> list[float] | None:
    """The box around a polygon ``x, y, x, y, ...``."""
    if not points or len(points) < 4 or len(points) % 2:
        return None
    return [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]


def around_turned(corners: Sequence[float], degrees: float) -> list[float]:
    """The upright box around a box that is turned about its centre."""
    left, top, right, bottom = corners
    x, y, across, down = (
        (left + right) / 2,
        (top + bottom) / 2,
        (right - left) / 2,
        (bottom - top) / 2,
    )
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    across, down = across * cos + down * sin, across * sin + down * cos
    return [x - across, y - down, x + across, y + down]


def stated_size(width: object, height: object) -> tuple[float, float] | None:
    size = numbers([width, height])
    return (size[0], size[1]) if size else None
