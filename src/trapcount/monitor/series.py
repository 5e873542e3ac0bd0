"""Catches over time: each is spread evenly over the exposure that it came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np

from trapcount.core.choices import Period
from trapcount.monitor.new_catch import DAY, Catch
from trapcount.monitor.traps import Trap

PERIOD_DAYS: dict[Period, int] = {"day": 1, "week": 7}


class Window(NamedTuple):
    caught: float
    days: float
    """How much of the window an exposure covers."""
    error: float
    """The expected error of ``caught``, in insects."""

    def rate(self, days: float) -> float | None:
        return self.caught / self.days * days if self.days > 0 else None


class Series:
    """Running totals of some catches. Where a class was counted by hand, that count is used."""

    def __init__(self, catches: Sequence[Catch]) -> None:
        timed = [(c, c.since) for c in catches if c.since is not None and c.new is not None]
        # Two photos at one moment still need an interval to be spread over.
        spans = np.array([(min(since, c.time - 1), c.time) for c, since in timed]).reshape(-1, 2)
        self._edges = np.unique(spans) if timed else np.zeros(1)
        places = np.searchsorted(self._edges, spans)
        by_hand = {catch.class_: np.zeros(len(self._edges) - 1, bool) for catch, _ in timed}
        for (catch, _), (first, last) in zip(timed, places, strict=True):
            by_hand[catch.class_][first:last] |= catch.photo is None
        steps, lengths = np.zeros((3, len(self._edges) - 1)), np.diff(self._edges)
        for (catch, _), (first, last) in zip(timed, places, strict=True):
            shares = lengths[first:last] / lengths[first:last].sum()
            if catch.photo is not None:
                shares = shares * ~by_hand[catch.class_][first:last]
            steps[0, first:last] += shares * (catch.new or 0)
            steps[1, first:last] = lengths[first:last] / DAY
            steps[2, first:last] += shares * (catch.new or 0) * catch.error
        self._totals = np.pad(steps.cumsum(1), ((0, 0), (1, 0)))
        self.checks: list[float] = np.unique(spans[:, 1]).tolist()

    def between(self, start: float, end: float) -> Window:
        ends = (np.interp([start, end], self._edges, totals) for totals in self._totals)
        return Window(*(round(float(last - first), 9) for first, last in ends))

    def visits(self, trap: Trap) -> list[tuple[float, float]]:
        """The stretches between the last checks of one day and another."""
        ends = list({trap.clock(check).date(): check for check in self.checks}.values())
        return list(zip([float(self._edges[0]), *ends], ends, strict=False))


class PeriodCatch(NamedTuple):
    start: date
    status: str
    """That of the period's best photo or count, or ``no photo``."""
    window: Window


def by_period(trap: Trap, catches: Sequence[Catch], period: Period) -> Iterator[PeriodCatch]:
    """Every day, or week from Monday, from the first exposure to the last catch."""
    if not catches:
        return

    def start_of(seconds: float) -> date:
        day = trap.clock(seconds).date()
        return day - timedelta(day.weekday() if period == "week" else 0)

    statuses: dict[date, set[str]] = {}
    for catch in catches:
        statuses.setdefault(start_of(catch.time), set()).add(catch.status)
    series, step = Series(catches), timedelta(PERIOD_DAYS[period])
    day = start_of(min(catch.time if catch.since is None else catch.since + 1 for catch in catches))
    while day <= max(statuses):
        seen = statuses.get(day, set())
        status = next(
            (s for s in ("full", "ok", "baseline", "unusable", "failed") if s in seen), "no photo"
        )
        bounds = (trap.seconds(datetime.combine(edge, time())) for edge in (day, day + step))
        yield PeriodCatch(day, status, series.between(*bounds))
        day += step
