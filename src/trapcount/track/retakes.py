"""Sorting the photos of one check by what they show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from trapcount.core.choices import Answer, Side
from trapcount.track.pattern import project, share_inside
from trapcount.track.side import FEWEST_TELLING, fit
from trapcount.track.sightings import View

WHOLE = 0.7
"""A photo with less than this share of a side in view is a close-up."""
GOOD_ENOUGH = 0.85
"""The first photo of a side is the one counted, unless it shows less than this share of the
insects in a later one. Always taking the highest would make every retake raise the count."""
MOST_SUBJECTS = 6
"""More different things in one check are no trap's; comparing them all would be slow."""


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


def _share_shown(best: View, view: View) -> float | None:
    """How much of the side in ``best`` the photo shows; None if it shows something else."""
    matrix = fit(best.pattern, best.framed, view)
    if matrix is not None:
        return share_inside(project(best.outline, matrix), view.outline)
    # With no pattern and no outline to go by, a second photo is more often a retake than a back.
    alike = best.count < FEWEST_TELLING and (not best.count or not view.framed)
    return 1.0 if alike and view.answer != "other-side" else None
