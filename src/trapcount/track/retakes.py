"""Sorting the photos of one check by what they show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from trapcount.core.choices import Answer, Side
from trapcount.track.align import align
from trapcount.track.pattern import Pattern, project, share_inside
from trapcount.track.side import FEWEST_TELLING, laid_over
from trapcount.track.sightings import View

WHOLE = 0.7
"""A photo with less than this share of a side in view is a close-up."""
GOOD_ENOUGH = 0.85
"""The first photo of a side is the one counted, unless it shows less than this share of the
insects in a later one. Always taking the highest would make every retake raise the count."""
MOST_SUBJECTS = 6
"""More different things in one check are no trap's; comparing them all would be slow."""

AS_FAR, NEARER = 1.3, 1.5
"""A photo with no outline shows a whole card if its insects are at most this much larger than on
one with an outline, and is a close-up from the second figure on."""


@dataclass
class Subject:
    """One side of one card, and all the check's photos of it."""

    main: View
    """The photo that is counted."""
    others: list[View] = field(default_factory=list)

    @property
    def views(self) -> list[View]:
        return [self.main, *self.others]

    @property
    def side(self) -> Side | None:
        return next((view.side for view in self.views if view.side), None)

    @property
    def answer(self) -> Answer | None:
        return next((view.answer for view in self.views if view.answer), None)

    @property
    def agrees(self) -> bool:
        """Whether its photos, close-ups aside, show about the same number of insects."""
        alike = (view for view in self.others if view.framed == self.main.framed)
        return all(view.count >= GOOD_ENOUGH * self.main.count for view in alike)

    @property
    def began(self) -> int:
        return min(view.time for view in self.views)


def subjects(views: Sequence[View]) -> list[Subject]:
    """``views`` are in order of time, and so is the result."""
    found: list[Subject] = []
    whole: dict[str, bool] = {}
    for view in sorted(views, key=lambda view: (not view.framed, -view.count)):
        for subject in found[:MOST_SUBJECTS]:
            if None not in (subject.side, view.side) and subject.side != view.side:
                continue
            if (share := _share_shown(subject.main, view)) is not None:
                subject.others.append(view)
                whole[view.id] = share >= WHOLE
                break
        else:
            found.append(Subject(view))
    order = {view.id: place for place, view in enumerate(views)}
    for subject in found:
        best, own = subject.main, sorted(subject.views, key=lambda view: order[view.id])
        subject.main = next(
            view
            for view in own
            if whole.get(view.id, True) and view.count >= GOOD_ENOUGH * best.count
        )
        subject.others = [view for view in own if view is not subject.main]
    return sorted(found, key=lambda subject: order[subject.main.id])


def is_close_up(view: View, whole: Pattern) -> bool | None:
    """By the size of its insects, against those on a whole card. None if that does not tell."""
    if not view.count or not whole.sure.any():
        return None if view.count else True
    own = view.pattern
    growth = float(np.median(own.sizes[own.sure]) / np.median(whole.sizes[whole.sure]))
    room_for_card = own.extent * AS_FAR >= growth * whole.extent
    return True if growth >= NEARER else False if growth <= AS_FAR and room_for_card else None


def _share_shown(best: View, view: View) -> float | None:
    """How much of the side in ``best`` the photo shows; None if it shows something else."""
    matrix = laid_over(best.pattern, best.framed, view)
    # In poor light a retake shows under half of the insects, but all that it shows are known.
    if matrix is None and (back := align(view.pattern, best.pattern)) is not None:
        matrix = np.linalg.inv(back)
    if matrix is not None:
        return share_inside(project(best.outline, matrix), view.outline)
    # With no pattern and no outline to go by, a second photo is more often a retake than a back.
    alike = best.count < FEWEST_TELLING and (not best.count or not view.framed)
    return 1.0 if alike and view.answer != "other-side" else None
