"""A photo's boxes as the tracker takes them: detections, with people's rulings laid over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trapcount.core.boxes import Floats, Ints, as_boxes, centres, ious, sizes
from trapcount.core.choices import Answer, Side
from trapcount.core.pairing import one_to_one, touching_across
from trapcount.track.pattern import Pattern

SIGHTING = np.dtype(
    [
        ("box", "<f4", 4),
        ("score", "<f4"),
        ("margin", "<f4"),  # the score's lead on the least score
        ("taxon", "<i4"),  # the model's class
        ("track", "<i8"),  # the same in all sightings of one insect
        ("source", "u1"),
        ("earlier", "?"),  # it may have been there before this photo's exposure began
        ("verdict", "u1"),
        ("ruled", "<i4"),  # the id of the ruling that gave the verdict; later ones are higher
        ("name", "<i4"),  # the taxon that a person gave
        ("named", "<i4"),  # the id of that ruling
    ]
)
Sightings = NDArray[Any]
BOX_BITS = 24
"""A track is numbered by the photo and, in these low bits, the box in which it began."""
SAME_BOX = 0.25
"""The overlap from which two drawings of a box are of one insect."""
BARELY_UNDER = -0.01


class Source(IntEnum):
    PHOTO = 0
    """The photo's own model, or a person looking at it."""
    OTHER_MODEL = 1
    """A later model found it here. It only shows that the insect is not new afterwards."""
    CARRIED = 2
    """A person marked it in an earlier photo, and this is where it lies now."""


class Verdict(IntEnum):
    NONE = 0
    INSECT = 1
    HERE = 2
    """An insect where the model showed none."""
    NOT_INSECT = 3


class Ruling(NamedTuple):
    id: int
    box: Sequence[float]
    verdict: Verdict
    taxon: int | None = None
    moved_to: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class View:
    """A counted photo, with its boxes down to well below the least score."""

    id: str
    time: int
    sightings: Sightings
    outline: Floats
    framed: bool
    """Whether the outline is the card's own, and not the edge of the photo."""
    models: frozenset[str] = frozenset()
    side: Side | None = None
    new_card: bool = False
    answer: Answer | None = None
    undated: bool = False

    @cached_property
    def pattern(self) -> Pattern:
        boxes = self.sightings["box"].astype(float)
        sure = self.sightings["margin"] >= 0
        return Pattern(centres(boxes), np.maximum(sizes(boxes), 1), sure, self.outline)

    @cached_property
    def count(self) -> int:
        return int(self.pattern.sure.sum())


def overlapping(first: Floats, second: Floats, least: float = SAME_BOX) -> tuple[Ints, Ints]:
    """One-to-one pairs of boxes that are of one insect, those that overlap most first."""
    first, second = as_boxes(first), as_boxes(second)
    one, other = touching_across(first, second)
    overlap = ious(first[one], second[other])
    order = np.argsort(-overlap, kind="stable")[: (overlap > least).sum()]
    return one_to_one(one[order], other[order])


def detected(boxes: Floats, scores: Floats, taxa: Ints, min_score: float) -> Sightings:
    rows = np.zeros(len(boxes), SIGHTING)
    rows["box"], rows["score"], rows["taxon"] = boxes, scores, taxa
    rows["margin"] = rows["score"] - np.float32(min_score)
    return rows


def with_rulings(rows: Sightings, rounds: Sequence[Sequence[Ruling]], unnamed: int) -> Sightings:
    """``rounds`` are the saves of one photo in order; each rules on a box at most once."""
    for rulings in rounds:
        boxes = as_boxes([ruling.box for ruling in rulings])
        place = np.full(len(rulings), -1)
        known, own = overlapping(boxes, rows["box"])
        place[known] = own
        missing = np.flatnonzero(place < 0)
        place[missing] = len(rows) + np.arange(len(missing))
        added = detected(boxes[missing], np.zeros(len(missing)), np.full(len(missing), unnamed), 0)
        rows = np.concatenate([rows, added])
        for ruling, index in zip(rulings, place.tolist(), strict=True):
            row = rows[index]
            if ruling.verdict == Verdict.HERE:
                row["box"], row["score"], row["margin"] = ruling.box, 1, max(row["margin"], 0)
            if ruling.moved_to is not None:
                row["box"], row["score"] = ruling.moved_to, 1
            if ruling.verdict and (row["verdict"], ruling.verdict) != (
                Verdict.HERE,
                Verdict.INSECT,
            ):
                row["verdict"], row["ruled"] = ruling.verdict, ruling.id
            if ruling.taxon:
                row["name"], row["named"] = ruling.taxon, ruling.id
    return rows


def with_other_model(rows: Sightings, others: Sightings) -> Sightings:
    """Mark what another model counts in this photo and its own does not."""
    others, rows = others[others["margin"] >= 0], rows.copy()
    theirs, own = overlapping(others["box"], rows["box"])
    rows["earlier"][own[rows["margin"][own] < 0]] = True
    extra = np.delete(others, theirs)
    extra["source"], extra["earlier"], extra["margin"] = Source.OTHER_MODEL, True, BARELY_UNDER
    return np.concatenate([rows, extra])


def numbered(rows: Sightings, photo: int) -> Sightings:
    """Each box as the start of a track of its own."""
    rows["track"] = (photo << BOX_BITS) + np.arange(len(rows))
    return rows
