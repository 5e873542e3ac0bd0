"""Every rate that trapcount shows or alerts on comes from `Series.rate`.

A catch belongs to the day and week of the check that found it. Only an exposure that spans several
days or weeks with no check is shared out over them.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from trapcount.core.choices import Period
from trapcount.core.clock import DAY, HOUR, date_at, now, seconds_of
from trapcount.season.catches import MONDAY, Catch
from trapcount.season.history import STATUS_ORDER

PERIOD_DAYS: dict[Period, int] = {"day": 1, "week": 7}
SLACK = 1 / 14
"""Nobody checks at the same hour each time: a week give or take half a day is a week."""
STANDS = 21 * DAY
"""A figure stands until its taxon is counted again, or until the trap's checks are this far on."""


class Share(NamedTuple):
    """The part of a catch that belongs to one day or week."""

    end: float
    start: float
    period: int
    caught: float
    catch: Catch

    @property
    def due(self) -> float:
        """Its end, had it been counted as soon as its check began."""
        return self.end - (self.catch.time - self.catch.check)


class Rate(NamedTuple):
    caught: float
    days: float
    """The exposure that they were caught in."""
    level: float
    """What a threshold is compared with: scaled down from a longer exposure, and never up."""
    error: float
    """The expected error of ``level``, in insects."""
    span: float
    """The days that it was asked for."""
    start: float
    end: float

    @property
    def is_whole(self) -> bool:
        return abs(self.days - self.span) <= SLACK * self.span

    @property
    def exposure(self) -> str:
        """Such as ``a week`` or ``in 2 days``."""
        if self.is_whole and self.span in PERIOD_DAYS.values():
            return "a day" if self.span == 1 else "a week"
        for unit, number in (("day", self.days), ("hour", self.days * 24)):
            if number >= 1 - SLACK:
                return f"in {round(number, 1):g} {unit}{'s' * (round(number, 1) != 1)}"
        return f"in {self.days * 24 * 60:.0f} minutes"

    @property
    def number(self) -> str:
        return amount(self.caught)

    def __str__(self) -> str:
        return f"{self.number} {self.exposure}"


def amount(insects: float) -> str:
    """With decimals only where few are shared out."""
    return f"{round(insects, 2 if insects < 1 else 1 if insects < 10 else 0):.10g}"


def period_of(seconds: float, days: int) -> int:
    return int((seconds + MONDAY) // (days * DAY))


class Series:
    """Some catches of one trap, by day or by week. ``span`` sums over that many days instead."""

    def __init__(self, catches: Iterable[Catch], period: Period, span: float | None = None) -> None:
        self.unit = PERIOD_DAYS[period]
        self.span = span or self.unit
        self.shares = sorted(
            (share for catch in catches if catch.days for share in self._shared_out(catch)),
            key=attrgetter("end", "start"),
        )
        self.ends = [share.end for share in self.shares]
        self._rates: dict[tuple[int, bool, int | None], Rate | None] = {}

    def period(self, catch: Catch) -> int:
        """The day or week that a check counts for."""
        return period_of(catch.time, self.unit) + (catch.shift if self.unit > 1 else 0)

    def _shared_out(self, catch: Catch) -> Iterator[Share]:
        since, last = catch.since or 0, self.period(catch)
        exposure = catch.time - since
        parts = max(1, min(last - period_of(since, self.unit), round(exposure / self.unit / DAY)))
        for back in range(parts):
            end = catch.time - back * exposure / parts
            yield Share(end, end - exposure / parts, last - back, (catch.new or 0) / parts, catch)

    def last_checks(self) -> list[int]:
        """The time of the last check in each day or week that has one."""
        own = (share for share in self.shares if share.end == share.catch.time)
        return list({share.period: share.catch.time for share in own}.values())

    def rate(self, until: float, standing: bool = False, unnamed: int | None = None) -> Rate | None:
        """The figure as of the last check up to ``until``.

        It has all the checks of that day or week, and earlier ones as far as they fit into the
        span. With ``standing``, it also has taxa that were last counted by eye before that.
        """
        count = bisect_right(self.ends, until)
        # A check is never cut in two: its back side may come later.
        while count < len(self.shares) and self.shares[count].due <= until:
            count += 1
        asked = count, standing, unnamed
        if asked not in self._rates:
            self._rates[asked] = self._rate(*asked) if asked[0] else None
        return self._rates[asked]

    def _rate(self, count: int, standing: bool, unnamed: int | None) -> Rate | None:
        last, chosen = self.shares[count - 1], dict[int, list[Share]]()
        earliest = last.end - (self.span + SLACK * min(self.span, 7)) * DAY
        reach, stood = last.end - STANDS if standing else earliest, dict[int, float]()
        for index in range(count - 1, -1, -1):
            share = self.shares[index]
            taxon = share.catch.taxon
            if share.period == last.period or share.start >= earliest:
                chosen.setdefault(taxon, []).append(share)
            elif share.end < reach:
                break
            elif standing and taxon not in chosen and taxon != unnamed and share.catch.count_id:
                stood.setdefault(taxon, share.end)
            # A photo has counted every taxon.
            standing = standing and share.catch.photo is None
        rates = [self._of(shares) for shares in chosen.values()]
        for taxon, end in stood.items():
            own = {s.catch for s in self.shares[:count] if s.catch.taxon == taxon}
            period: Period = "week" if self.unit > 1 else "day"
            rates += filter(None, [Series(own, period, self.span).rate(end)])
        caught, days, level, error, _, starts, _ = zip(*rates, strict=True)
        if not sum(caught) and max(days) * DAY < HOUR:  # a retake, late enough to be a check
            return None
        return Rate(
            *(round(sum(caught), 9), max(days), round(sum(level), 9), sum(error), self.span),
            *(min(starts), last.end),
        )

    def _of(self, shares: Sequence[Share]) -> Rate:
        caught, error, start, days = 0.0, 0.0, shares[0].start, covered(shares)
        for share in shares:
            caught += share.caught
            error += share.caught * share.catch.error
            start = min(start, share.start)
        gain = self.span / days if days > self.span * (1 + SLACK) else 1
        return Rate(caught, days, caught * gain, error * gain, self.span, start, shares[0].end)

    def current(self, last_check: int | None, unnamed: int | None = None) -> Rate | None:
        """Today's figure, for a trap that was last checked at this time."""
        rate = None if last_check is None else self.rate(last_check, True, unnamed)
        return rate if rate and last_check and last_check - rate.end <= STANDS else None


def covered(shares: Sequence[Share]) -> float:
    """The days that any of them covers: a card's two sides are out at the same time."""
    if len(shares) == 1:
        return (shares[0].end - shares[0].start) / DAY
    seconds, reached = 0.0, float("-inf")
    for start, end in sorted((share.start, share.end) for share in shares):
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return seconds / DAY


def last_check(catches: Sequence[Catch]) -> int | None:
    """An upgraded store may hold a count with a mistyped year, which must not freeze the trap."""
    latest = seconds_of(now()) + 2 * DAY  # in any time zone
    counted = (catch.time for catch in reversed(catches) if catch.new is not None)
    return next((time for time in counted if time <= latest), None)


class PeriodCatch(NamedTuple):
    start: date
    status: str
    """That of the period's photos and counts, or ``no photo``."""
    caught: float | None
    days: float
    rate: Rate | None
    """The figure as of the period's last check."""


def week_of(day: date) -> int:
    return period_of((day - date_at(0)).days * DAY, 7)


def start_of(period: int, days: int) -> date:
    return date_at(period * days * DAY - MONDAY)


class Periods:
    """Some catches of one trap by day, or by week from Monday. Each is worked out once."""

    def __init__(self, catches: Sequence[Catch], period: Period) -> None:
        self.series = Series(catches, period)
        self._checked, self._shares = dict[int, list[Catch]](), dict[int, list[Share]]()
        self._known: dict[int, PeriodCatch] = {}
        for catch in catches:
            self._checked.setdefault(self.series.period(catch), []).append(catch)
        for share in self.series.shares:
            self._shares.setdefault(share.period, []).append(share)
        first = min([*self._checked, *self._shares], default=0)
        self.numbers = range(first, max(self._checked, default=-1) + 1)
        """From the first catch to the last, as `period_of` numbers them."""

    def __getitem__(self, number: int) -> PeriodCatch:
        return self._known.get(number) or self._known.setdefault(number, self._worked_out(number))

    def __iter__(self) -> Iterator[PeriodCatch]:
        return (self[number] for number in self.numbers)

    def _worked_out(self, number: int) -> PeriodCatch:
        seen, start = self._checked.get(number, []), start_of(number, self.series.unit)
        statuses = {catch.status for catch in seen}
        status = next((one for one in STATUS_ORDER if one in statuses), "no photo")
        if part := self._shares.get(number):
            caught = round(sum(share.caught for share in part), 9)
            return PeriodCatch(start, status, caught, covered(part), self.series.rate(part[-1].end))
        # A first count by eye is still that week's number.
        typed = [catch.new or 0 for catch in seen if catch.count_id and catch.question == "start"]
        return PeriodCatch(start, status, sum(typed) if typed else None, 0, None)


def by_period(catches: Sequence[Catch], period: Period) -> Iterator[PeriodCatch]:
    """Every day, or week from Monday, from the first catch to the last."""
    return iter(Periods(catches, period))


class Visit(NamedTuple):
    start: float
    end: float
    caught: float
    days: float


def visits(catches: Iterable[Catch]) -> Iterator[Visit]:
    """What each day's checks found, and in what exposure. ``catches`` are in order of time."""
    for _, own in groupby((c for c in catches if c.days), lambda catch: catch.time // DAY):
        shares = [Share(c.time, c.since or 0, 0, c.new or 0, c) for c in own]
        caught = sum(share.caught for share in shares)
        yield Visit(min(share.start for share in shares), shares[-1].end, caught, covered(shares))
