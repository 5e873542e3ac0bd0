"""One side of one card through its photos: which insects are new in each."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trapcount.core.boxes import Detections, Floats, centres, sizes
from trapcount.core.choices import Side
from trapcount.detect.finder import Region
from trapcount.monitor.align import FEWEST_TELLING, Pattern, align, project, same_insects, unbent

RECENT = 3
"""An insect seen in this many latest photos helps to align the next."""
FORGOTTEN_AFTER = 30
"""Photos without it, after which a doubtful box is forgotten. Counted insects never are."""
CLEAR_MARGIN = 0.15


@dataclass(frozen=True, eq=False)
class Shot:
    """A counted photo, with its boxes down to well below the threshold."""

    id: str
    time: float
    side: Side | None
    found: Detections
    names: tuple[str, ...]
    """The classes that ``found`` indexes."""
    threshold: float
    outline: Floats
    corrected: bool = False
    error: float = 0.0
    """The expected error, as a share of the count."""

    @cached_property
    def counted(self) -> Detections:
        return self.found[self.found.scores >= self.threshold]

    @property
    def pattern(self) -> Pattern:
        boxes = self.found.boxes.astype(float)
        return Pattern(
            centres(boxes),
            np.maximum(sizes(boxes), 1),
            self.found.scores >= self.threshold,
            self.outline,
        )


@dataclass
class _Insect:
    last_seen: int
    seen: int = 0
    margin: float = 0.0
    """The sum, over its sightings, of its score's lead on the threshold."""
    caught: int | None = None
    """The photo in which it counts as new."""
    box: int = 0
    """Its number in that photo."""
    name: str = ""
    settled: bool = False
    """It was there before counting began, or a person has ruled on it."""


@dataclass
class Surface:
    open_start: bool
    """Whether its first photo's insects may have been there for any time."""
    shots: list[Shot] = field(default_factory=list)
    _insects: list[_Insect] = field(default_factory=list)
    _places: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    _sizes: Floats = field(default_factory=lambda: np.zeros(0))
    _views: list[Floats] = field(default_factory=list)

    @property
    def side(self) -> Side | None:
        return next((shot.side for shot in self.shots if shot.side), None)

    @property
    def is_bare(self) -> bool:
        return bool(self._pattern(RECENT).sure.sum() < FEWEST_TELLING)

    def _pattern(self, within: float) -> Pattern:
        recent = [i.margin >= 0 and len(self.shots) - i.last_seen <= within for i in self._insects]
        return Pattern(self._places, self._sizes, np.array(recent, bool), self._views[-1])

    def alignment(self, shot: Shot) -> Floats | None:
        old, new = self._pattern(RECENT), shot.pattern
        if not self.is_bare:
            return align(old, new)
        # With hardly any insects, specks and ink that scored under the threshold show the way.
        marks = np.array([len(self.shots) - i.last_seen <= RECENT for i in self._insects], bool)
        by_marks = align(old._replace(sure=marks), new)
        return align(old, new) if by_marks is None else by_marks

    def add(self, shot: Shot, matrix: Floats | None = None) -> None:
        now, new = len(self.shots), shot.pattern
        known: dict[int, int] = {}
        watched = np.full(len(new.points), not now)
        if matrix is not None:
            old = unbent(self._pattern(np.inf).mapped(matrix), new)
            self._places, self._sizes = old.points, old.sizes
            known = same_insects(old, new)
            self._views = [project(view, matrix) for view in self._views[-4:]]
            # What a shifted camera sees for the first time is not newly caught.
            watched = np.any([Region(view).holds(new.points) for view in self._views], axis=0) | (
                not old.sure.any()
            )
        self._views.append(shot.outline)
        fresh = [index for index in range(len(new.points)) if index not in known]
        known |= {index: len(self._insects) + offset for offset, index in enumerate(fresh)}
        self._insects += [_Insect(now, settled=not watched[index]) for index in fresh]
        self._places = np.concatenate([self._places, new.points[fresh]])
        self._sizes = np.concatenate([self._sizes, new.sizes[fresh]])
        self._places[list(known.values())] = new.points[list(known)]
        scores, classes = shot.found.scores.tolist(), shot.found.classes.tolist()
        for index, own in known.items():
            insect = self._insects[own]
            insect.last_seen, insect.seen = now, insect.seen + 1
            insect.margin += scores[index] - shot.threshold
            if insect.caught is None and insect.margin >= 0 and not insect.settled:
                insect.caught, insect.box, insect.name = now, index, shot.names[classes[index]]
            if insect.margin < 0 and insect.seen <= RECENT and insect.caught:
                insect.caught = None
            if shot.corrected and not scores[index]:
                insect.caught, insect.settled, insect.margin = None, True, -1.0
            elif shot.corrected:
                insect.name = shot.names[classes[index]]
            insect.settled |= not now and self.open_start
        self.shots.append(shot)
        self._prune(shot)

    def _prune(self, shot: Shot) -> None:
        now, kept = len(self.shots) - 1, []
        in_view = Region(shot.outline).holds(self._places).tolist()
        for index, insect in enumerate(self._insects):
            missing = now - insect.last_seen
            if (
                shot.corrected
                and missing
                and in_view[index]
                and insect.margin < insect.seen * CLEAR_MARGIN
            ):
                insect.caught, insect.settled = None, True
            # A doubtful box in one photo only was a glint or a shadow.
            passing = (
                insect.seen == 1
                and missing == 2
                and insect.margin < CLEAR_MARGIN
                and in_view[index]
            )
            if passing and insect.caught:
                insect.caught, insect.margin = None, -1e-6
            if insect.caught is not None or missing < FORGOTTEN_AFTER:
                kept.append(index)
        self._insects = [self._insects[index] for index in kept]
        self._places, self._sizes = self._places[kept], self._sizes[kept]

    def new_by_shot(self) -> list[dict[int, str]]:
        """For each photo, the class of each box that is a new catch."""
        new: list[dict[int, str]] = [{} for _ in self.shots]
        for insect in self._insects:
            if insect.caught is not None:
                new[insect.caught][insect.box] = insect.name
        return new
