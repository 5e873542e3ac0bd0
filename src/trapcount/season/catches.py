"""What each check caught, from its photos and its counts by eye."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from statistics import median, mode
from typing import Literal, NamedTuple

from trapcount.core.choices import Question, Side
from trapcount.core.clock import DAY
from trapcount.season.following import followed
from trapcount.season.views import LONGEST_CHECK
from trapcount.store import boxes, names
from trapcount.store.database import Store
from trapcount.store.derived import StoredView
from trapcount.store.photos import photos_of
from trapcount.store.traps import Trap
from trapcount.track.follower import OFF_SEASON

Status = Literal["ok", "baseline", "full", "unsure", "unusable", "failed"]
UNSURE: frozenset[Question | None] = frozenset({"sparse", "part", "side", "many", "stray"})
"""The questions that hold a check back. The others only ask when a baseline began."""
USUAL_GAP, HABIT_TIMES, HABIT_CHECKS = 35 * DAY, 3, 10
"""A gap is far beyond a trap's habit if it is over five weeks, which allows for a holiday, and
over this many times the median of its latest gaps."""
MONDAY = 3 * DAY
"""1970 began on a Thursday."""
WEEKLY = range(6, 9)
"""The days from one weekly check to the next."""


class Catch(NamedTuple):
    """One taxon in one photo or count by eye. Times are seconds on the trap's wall clock."""

    time: int
    since: int | None
    """When the exposure began. None if there is none: a baseline, a retake, a failed photo."""
    taxon: int
    on_card: int | None
    new: int | None
    status: Status
    check: int
    """When its check began."""
    card: int | None = None
    side: Side | None = None
    photo: str | None = None
    count_id: int | None = None
    """Of a count by eye."""
    error: float = 0.0
    """The expected error, as a share of the count."""
    question: Question | None = None
    inferred: bool = False
    """Whether it begins a card that nobody logged."""
    shift: int = 0
    """1 or -1 if a weekly check came a day early or late, and so counts for the week beside it."""

    @property
    def days(self) -> float | None:
        """None unless it gives a rate."""
        rated = self.since is not None and self.status in ("ok", "full")
        return (self.time - (self.since or 0)) / DAY if rated else None


def is_far_beyond_habit(gap: int, earlier_checks: Sequence[int]) -> bool:
    if gap <= USUAL_GAP:
        return False
    recent = sorted({time // DAY for time in earlier_checks})[-HABIT_CHECKS:]
    gaps = [later - day for day, later in pairwise(recent)]
    return gap > OFF_SEASON or not gaps or gap > HABIT_TIMES * median(gaps) * DAY


def in_weeks(catches: Sequence[Catch]) -> Sequence[Catch]:
    """Give weekly checks a week each, though some are on a Sunday and some on a Monday.

    In a run of them, those on the rarer side of Sunday night count as if on the other.
    """
    runs: list[list[int]] = []
    for day in sorted({(c.time + MONDAY) // DAY for c in catches if c.new is not None}):
        if not runs or day - runs[-1][-1] not in WEEKLY:
            runs.append([])
        runs[-1].append(day)
    shifts = {}
    for run in runs:
        first = mode(day // 7 - index for index, day in enumerate(run))
        for week, day in enumerate(run, first):
            if day in (7 * week - 1, 7 * week + 7):  # the Sunday before it, or the Monday after
                shifts[day] = week - day // 7
    if not shifts:
        return catches
    return [c._replace(shift=shifts.get((c.time + MONDAY) // DAY, 0)) for c in catches]


def in_photos(store: Store, trap: Trap) -> Iterator[Catch]:
    """In order of time."""
    photos = photos_of(store, trap.id)
    if not photos:
        return
    views, models = followed(store, trap).views, boxes.all_models(store)
    classes = boxes.counted_by(store, trap.id)
    taxon_of = cache(lambda name: names.id_named(store, "taxa", name) or 0)
    unsure = {view.check_time for view in views.values() if view.question in UNSURE}
    checks, labels = sorted({view.check_time for view in views.values()}), _labels(trap, views)
    uncounted = [photo.time for photo in photos if photo.id not in views]
    answered = {views[p.id].check_time for p in photos if p.id in views and (p.answer or p.put_out)}
    exposures = {id_: _exposure(trap, v, checks, uncounted, answered) for id_, v in views.items()}
    rated = {views[id_].check_time for id_, (since, _) in exposures.items() if since is not None}
    for photo in photos:
        taxa = dict.fromkeys(map(taxon_of, classes[photo.id][photo.model]), (0, 0))
        if not (view := views.get(photo.id)):
            near = checks[bisect_left(checks, photo.time - LONGEST_CHECK) :][:1]
            check = near[0] if near and near[0] - photo.time <= LONGEST_CHECK else photo.time
            for taxon in taxa:
                lacking = photo.time, None, taxon, None, None, photo.status, check
                yield Catch(*lacking, photo=photo.id)
            continue
        (since, question), check = exposures[photo.id], view.check_time
        has_rate = since is not None or (view.role == "other" and check in rated)
        status: Status = "full" if view.full else "ok" if has_rate else "baseline"
        status = "unsure" if check in unsure else status
        error = 0.0 if photo.reviewed else models[photo.model].count_error or 0.0
        side = photo.side or labels.get((view.card, view.side))
        for taxon, (on_card, new) in (taxa | {row[0]: row[1:] for row in view.totals}).items():
            head = photo.time, since, taxon, on_card, new, status, check
            yield Catch(*head, view.card, side, photo.id, None, error, question, view.inferred)


def _exposure(
    trap: Trap, view: StoredView, checks: list[int], uncounted: list[int], answered: set[int]
) -> tuple[int | None, Question | None]:
    """When it began, and what there is to ask."""
    index, since = bisect_left(checks, view.check_time), view.since
    if view.role == "other" or (view.question and since is None):
        return None, view.question
    if since is None:
        far = index and view.check_time - checks[index - 1] > USUAL_GAP
        return None, "gap" if far else "start"
    if trap.kind == "emptied":  # also after a photo that failed, unless this one is its retake
        since = max([since, *(t for t in uncounted if t < view.check_time - LONGEST_CHECK)])
    if since >= view.check_time:  # a fresh card, photographed as it was put out
        return None, view.question
    gap = view.check_time - since
    if view.check_time not in answered and is_far_beyond_habit(gap, checks[:index]):
        return None, view.question or "gap"
    return since, view.question


def _labels(trap: Trap, views: dict[str, StoredView]) -> dict[tuple[int, int], Side | None]:
    """Sides are called front and back only where a card is known to have both."""
    main = [view for view in views.values() if view.role == "main" and trap.kind == "sticky"]
    labels = {(view.card, view.side): view.label for view in main if view.label}
    for card in {v.card for v in main if v.side == 1 and not v.question}:
        swapped = labels.get((card, 0)) == "back" or labels.get((card, 1)) == "front"
        labels |= {(card, int(swapped)): "front", (card, int(not swapped)): "back"}
    return dict(labels)
