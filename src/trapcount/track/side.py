"""One side of one card: where its insects lie, as of its latest photo."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trapcount.core.boxes import Flags, Floats, Ints
from trapcount.core.choices import Side
from trapcount.core.regions import Region
from trapcount.track.align import align, align_part, by_outline
from trapcount.track.pattern import Pattern, project, same_insects, share_inside, unbent
from trapcount.track.sightings import SIGHTING, Sightings, Source, Verdict, View

FEWEST_TELLING = 3
"""Fewer insects make no pattern, and if they are gone they may have been false boxes."""
RECENT = 3
"""An insect seen in this many latest photos helps to align the next."""
FORGOTTEN_AFTER = 30
"""Photos without it, after which a box that never reached the least score is forgotten."""
VIEWS_KEPT = 5
"""What none of this many latest photos had in view may have been there all along."""
STILL = 0.02
"""A camera that moves less than this share of the frame between two photos is fixed."""
MARK = np.dtype(
    [
        ("track", "<i8"),
        ("point", "<f8", 2),
        ("size", "<f8"),
        ("margin", "<f8"),
        ("missed", "<i4"),
        ("lasting", "?"),  # it has reached the least score or been ruled on
        ("carried", "?"),
    ]
)


@dataclass
class CardSide:
    number: int
    time: int | None
    """Of its latest photo; before the first, when the card was put out, if that is known."""
    label: Side | None = None
    framed: bool = False
    fixed: bool = False
    """Whether its last two photos were taken from one spot."""
    models: frozenset[str] = frozenset()
    marks: Any = field(default_factory=lambda: np.zeros(0, MARK))
    outlines: list[Floats] = field(default_factory=list)

    @property
    def count(self) -> int:
        return int(self.pattern().sure.sum())

    @property
    def is_bare(self) -> bool:
        return self.count < FEWEST_TELLING

    def takes(self, label: Side | None) -> bool:
        return None in (label, self.label) or label == self.label

    def fit(self, view: View) -> Floats | None:
        """The mapping onto a photo, if its insects prove that it shows this side."""
        return laid_over(self.pattern(), self.framed, view)

    def loose_fit(self, view: View) -> Floats:
        """The mapping onto a photo that is taken to show this side."""
        # With hardly any insects, specks and ink that scored under the least score show the way.
        specks = self.pattern()._replace(sure=self.marks["missed"] < RECENT)
        matrix = align(specks, view.pattern)
        return by_outline(specks, view.pattern) if matrix is None else matrix

    def share_in(self, view: View, matrix: Floats) -> float:
        """How much of the side the photo shows."""
        return share_inside(project(self.outlines[-1], matrix), view.outline)

    def add(self, view: View, matrix: Floats | None) -> Sightings:
        """Take the side's next photo. With no ``matrix``, what lay here before is forgotten."""
        rows, new = view.sightings.copy(), view.pattern
        known = seen = np.zeros(0, int)
        if matrix is None:
            self.marks, self.outlines = self.marks[:0], []
        else:
            old, known, seen = self._paired(view, matrix)
            moved = np.abs(project(view.outline, matrix) - view.outline).max()
            self.fixed = bool(len(known) and moved < STILL * new.extent)
            self.marks["point"], self.marks["size"] = old.points, old.sizes
            self.outlines = [project(outline, matrix) for outline in self.outlines]
            rows["track"][seen] = self.marks["track"][known]
            if old.sure.any():
                watched = np.any([Region(o).holds(new.points) for o in self.outlines], axis=0)
                watched[seen] = True
                rows["earlier"] |= ~watched
        self.marks["missed"] += 1
        unseen = np.setdiff1d(np.arange(len(rows)), seen)
        known = np.concatenate([known, len(self.marks) + np.arange(len(unseen))])
        self.marks = np.concatenate([self.marks, np.zeros(len(unseen), MARK)])
        order = np.concatenate([seen, unseen])
        self._note(known, rows[order], new.only(order))
        self.marks = self.marks[self.marks["lasting"] | (self.marks["missed"] < FORGOTTEN_AFTER)]
        self.outlines = [*self.outlines, view.outline][-VIEWS_KEPT:]
        self.time, self.label = view.time, self.label or view.side
        self.framed, self.models = view.framed, view.models
        return self._with_carried(rows, self.pattern(), view)

    def link(self, view: View, matrix: Floats, baseline: bool = False) -> Sightings:
        """Tell which insects a retake or close-up shows.

        Only its rulings change the side; and, in a ``baseline``, all that it shows was there.
        """
        rows = view.sightings.copy()
        old, known, seen = self._paired(view, matrix)
        rows["track"][seen] = self.marks["track"][known]
        self.marks["carried"][known] |= rows["verdict"][seen] == Verdict.HERE
        self.marks["lasting"][known] |= _ruled(rows)[seen]
        rows["earlier"] |= baseline & ~np.isin(np.arange(len(rows)), seen) & ~_ruled(rows)
        shown = self._with_carried(rows, old, view)
        ruled = np.setdiff1d(np.flatnonzero(_ruled(rows) | (baseline & view.pattern.sure)), seen)
        if len(ruled):
            self.marks = np.concatenate([self.marks, np.zeros(len(ruled), MARK)])
            back = view.pattern.only(ruled).mapped(np.linalg.inv(matrix))
            self._note(np.arange(-len(ruled), 0), rows[ruled], back)
        return shown

    def pattern(self) -> Pattern:
        """Sure are the insects that count and were seen lately."""
        sure = (self.marks["margin"] >= 0) & (self.marks["missed"] < RECENT)
        return Pattern(self.marks["point"], self.marks["size"], sure, self.outlines[-1])

    def _paired(self, view: View, matrix: Floats) -> tuple[Pattern, Ints, Ints]:
        old = self.pattern()._replace(sure=self.marks["margin"] >= 0)
        old = unbent(old.mapped(matrix), view.pattern)
        return old, *same_insects(old, view.pattern)

    def _note(self, marks: Ints, rows: Sightings, seen: Pattern) -> None:
        self.marks["track"][marks], self.marks["missed"][marks] = rows["track"], 0
        self.marks["point"][marks], self.marks["size"][marks] = seen.points, seen.sizes
        self.marks["margin"][marks] += rows["margin"]
        self.marks["lasting"][marks] |= seen.sure | _ruled(rows)
        self.marks["carried"][marks] |= rows["verdict"] == Verdict.HERE

    def _with_carried(self, rows: Sightings, marks: Pattern, view: View) -> Sightings:
        """Add the insects that a person has marked and that the model misses again."""
        wanted = self.marks["carried"] & ~np.isin(self.marks["track"], rows["track"])
        if not wanted.any():
            return rows
        wanted &= Region(view.outline).holds(marks.points)
        points, reach = marks.points[wanted], marks.sizes[wanted, None] / 2
        carried = np.zeros(len(points), SIGHTING)
        carried["box"], carried["score"] = np.hstack([points - reach, points + reach]), 1
        carried["track"], carried["source"] = self.marks["track"][wanted], Source.CARRIED
        return np.concatenate([rows, carried])

    def saved(self) -> dict[str, Any]:
        """As plain JSON values."""
        marks = {name: self.marks[name].tolist() for name in MARK.names or ()}
        outlines = [outline.tolist() for outline in self.outlines]
        return vars(self) | {"marks": marks, "outlines": outlines, "models": sorted(self.models)}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> CardSide:
        marks = np.zeros(len(saved["marks"]["track"]), MARK)
        for name, values in saved["marks"].items():
            marks[name] = np.reshape(values, marks[name].shape)
        outlines, models = list(map(np.array, saved["outlines"])), frozenset(saved["models"])
        return replace(cls(**saved), marks=marks, outlines=outlines, models=models)


def laid_over(old: Pattern, framed: bool, view: View) -> Floats | None:
    """Either photo may be a close-up of the other, unless it shows the card's outline."""
    matrix = align(old, view.pattern)
    if matrix is None and not view.framed:
        matrix = align_part(old, view.pattern)
    if matrix is None and not framed and (back := align_part(view.pattern, old)) is not None:
        return np.linalg.inv(back)
    return matrix


def _ruled(rows: Sightings) -> Flags:
    return (rows["verdict"] > 0) | (rows["name"] > 0)
