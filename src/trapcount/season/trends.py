"""Whether a catch is rising or falling, or only differs by chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from trapcount.core.clock import DAY
from trapcount.season.rates import SLACK, Rate

Trend = Literal["rising", "falling"]
WEEKS_COMPARED = 5
WOBBLE = 0.2
"""How much a steady trap's catch varies from week to week beyond the chance of counting, as a
share of it. Without this, every change in a large count would be a trend."""
CLEAR = 2.33
"""Standard deviations. Chance goes this far in one direction once in a hundred times."""


def surprise(
    later: Sequence[Rate], earlier: Sequence[Rate], traps: int = 1, wobble: float = WOBBLE
) -> float:
    """How far some weeks lie above (or below) earlier ones, in standard deviations of chance.

    It is the likelihood-ratio test of two Poisson rates with a continuity correction, widened by
    ``wobble`` as in a quasi-Poisson model. The figures may be the means of several ``traps``.
    """
    both = (*later, *earlier)
    caught, total = (traps * sum(rate.caught for rate in part) for part in (later, both))
    expected = total * sum(rate.days for rate in later) / sum(rate.days for rate in both)
    if abs(caught - expected) <= 0.5:
        return 0.0
    seen = caught - math.copysign(0.5, caught - expected)
    parts = (seen, expected), (total - seen, total - expected)
    deviance = 2 * sum(count * math.log(count / mean) for count, mean in parts)
    spread = 1 + wobble**2 * total / len(both)
    return math.copysign(math.sqrt(max(0, deviance) / spread), caught - expected)


@dataclass(frozen=True)
class Change:
    """A weekly figure beside those before it: a trap's, or the mean of several traps'."""

    rate: Rate
    earlier: Sequence[Rate]
    """Up to `WEEKS_COMPARED`, the latest first. None overlaps another."""
    is_lower_bound: bool = False
    """Whether it rests on a photo of a full trap."""
    traps: int = 1

    @property
    def last_week(self) -> Rate | None:
        if self.earlier and self.rate.start - self.earlier[0].end <= 7 * SLACK * DAY:
            return self.earlier[0]
        return None

    @cached_property
    def difference(self) -> float | None:
        """From last week's figure, if both are of a whole week."""
        last = self.last_week
        if not (last and last.is_whole and self.rate.is_whole):
            return None
        return round(float(self.rate.number) - float(last.number), 2)

    @cached_property
    def trend(self) -> Trend | None:
        """The last week, or the last two, lie clear of those before, and still go that way."""
        if not self.earlier:
            return None
        weeks = now, last, *_ = self.rate, *self.earlier
        step = now.caught / now.days - last.caught / last.days
        if not step or (step < 0 and self.is_lower_bound):
            return None
        for cut in range(1, min(3, len(weeks))):
            if math.copysign(1, step) * surprise(weeks[:cut], weeks[cut:], self.traps) >= CLEAR:
                return "rising" if step > 0 else "falling"
        return None


def mean_rate(rates: Sequence[Rate]) -> Rate:
    return Rate(*(round(fmean(values), 6) for values in zip(*rates, strict=True)))


def mean_change(changes: Sequence[Change]) -> Change | None:
    """Of the traps that were checked within a week of the latest. One left out is no zero.

    It has earlier weeks only as far back as these same traps all have: a trap that was added in
    a hot spot is no rise.
    """
    end = max((change.rate.end for change in changes), default=0)
    recent = [change for change in changes if end - change.rate.end <= 7 * (1 + SLACK) * DAY]
    if not recent:
        return None
    earlier = [mean_rate(week) for week in zip(*(c.earlier for c in recent), strict=False)]
    full = any(change.is_lower_bound for change in recent)
    return Change(mean_rate([change.rate for change in recent]), earlier, full, len(recent))
