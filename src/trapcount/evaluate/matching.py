"""Pairing detections with labelled boxes, by COCO's rule and with no cap on their number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trapcount.core.boxes import (
    Detections,
    Flags,
    Floats,
    Ints,
    areas,
    centres,
    intersections,
    ious,
    sides,
)
from trapcount.core.pairing import one_to_one, touching_across

IOU_LEVELS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True, eq=False)
class Match:
    """One photo's detections beside its labels."""

    labels: Detections
    found: Detections
    partners: Ints
    """(IoU levels, found): the label that each detection found, or -1."""
    excused: Flags
    """(IoU levels, found): detections that found no label but lie in an ignored region."""

    @classmethod
    def join(cls, matches: Sequence[Match]) -> Match:
        """Many photos as one, for curves: ``partners`` then only tell hits from misses."""
        return cls(
            Detections.join([one.labels for one in matches]),
            Detections.join([one.found for one in matches]),
            np.concatenate([one.partners for one in matches], axis=1),
            np.concatenate([one.excused for one in matches], axis=1),
        )

    def missed(self, among: Flags | slice = slice(None)) -> Flags:
        """The labels that none of the chosen detections found at IoU 0.5."""
        return ~np.isin(np.arange(len(self.labels)), self.partners[0][among])


def match(labels: Detections, found: Detections, ignored: Floats, by_class: bool = True) -> Match:
    """From the best score down, each detection takes the free label that it overlaps most."""
    found = found.best_first()
    detection, label = touching_across(found.boxes, labels.boxes)
    if by_class:
        same = found.classes[detection] == labels.classes[label]
        detection, label = detection[same], label[same]
    overlaps = ious(found.boxes[detection].astype(float), labels.boxes[label].astype(float))
    order = np.lexsort((-label, -overlaps, detection))
    partners = np.full((len(IOU_LEVELS), len(found)), -1)
    for level, least in enumerate(IOU_LEVELS):
        close = order[overlaps[order] >= least]
        hits, their_labels = one_to_one(detection[close], label[close])
        partners[level, hits] = their_labels
    detection, region = touching_across(found.boxes, ignored)
    inside = np.zeros(len(found))
    shares = intersections(found.boxes[detection], ignored[region]) / areas(found.boxes[detection])
    np.maximum.at(inside, detection, shares)
    return Match(labels, found, partners, (inside >= IOU_LEVELS[:, None]) & (partners < 0))


def hold_centres(first: Floats, second: Floats) -> Flags:
    """For paired (n, 4) boxes, whether each holds the other's centre."""
    apart = np.abs(centres(first) - centres(second))
    return np.asarray((apart <= np.minimum(sides(first), sides(second)) / 2).all(1))


def spotted(labels: Floats, found: Floats) -> int:
    """How many boxes, best first, find a label of their own, where each holds the other's centre.

    Sets differ in how roomy their boxes are, which matters to IoU but not to a count.
    """
    detection, label = touching_across(found, labels)
    apart = np.abs(centres(found[detection]) - centres(labels[label])).sum(1)
    order = np.lexsort((label, apart, detection))
    order = order[hold_centres(found[detection], labels[label])[order]]
    return len(one_to_one(detection[order], label[order])[0])
