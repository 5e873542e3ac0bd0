"""Field data: degree-days, and how catches go with measurements."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Floats
from trapcount.core.clock import date_at
from trapcount.core.errors import StoreError
from trapcount.season.history import all_catches
from trapcount.season.rates import visits
from trapcount.store.database import Store
from trapcount.store.sites import measurements, site_named
from trapcount.store.taxa import all_taxa

LONGEST_GAP = 3
"""Days of missing temperatures that are filled in from their neighbours."""
PACE_DAYS = 14
FEWEST_POINTS = 5


def single_sine(low: float, high: float, lower: float, upper: float = math.inf) -> float:
    """One day's degree-days, with a horizontal cut-off (Zalom et al. 1983)."""
    mean, swing = (high + low) / 2, (high - low) / 2

    def above(level: float) -> float:
        if level <= low or level >= high:
            return max(0.0, mean - level)
        angle = math.asin((level - mean) / swing)
        return ((mean - level) * (math.pi / 2 - angle) + swing * math.cos(angle)) / math.pi

    return above(lower) - above(upper)


class Development(NamedTuple):
    totals: dict[date, float]
    """Degree-days from the biofix, which is included, to the end of each day."""
    filled: int

    def reaches(self, degree_days: float) -> tuple[date | None, bool]:
        """The day, and whether it is projected at the last two weeks' pace. None if too cold."""
        for day, total in self.totals.items():
            if total >= degree_days:
                return day, False
        recent = [0.0, *self.totals.values()][-PACE_DAYS - 1 :]
        pace = (recent[-1] - recent[0]) / (len(recent) - 1)
        days = (degree_days - recent[-1]) / max(pace, 1e-9)
        return max(self.totals) + timedelta(math.ceil(days)) if days <= 366 else None, True


def development(
    store: Store,
    biofix: date,
    lower: float,
    upper: float | None,
    site: str | None = None,
    until: date = date.max,
) -> Development:
    if upper is not None and upper <= lower:
        raise StoreError("The upper threshold must be above the lower one.")
    known = measurements(store, site and site_named(store, site).name)
    lows, highs = known.get("tmin", {}), known.get("tmax", {})
    days = sorted(day for day in lows.keys() & highs.keys() if biofix <= day <= until)
    if not days:
        raise StoreError(f"No tmin and tmax from {biofix} on: import them, or give --site.")
    for before, day in zip([biofix - timedelta(1), *days], days, strict=False):
        if (day - before).days - 1 > LONGEST_GAP:
            raise StoreError(f"Temperatures are missing from {before + timedelta(1)} until {day}.")
        if lows[day] > highs[day]:
            raise StoreError(f"On {day}, tmin is above tmax.")
    daily = [
        single_sine(lows[day], highs[day], lower, math.inf if upper is None else upper)
        for day in days
    ]
    offsets = [(day - biofix).days for day in days]
    totals = np.interp(np.arange(offsets[-1] + 1), offsets, daily).cumsum().tolist()
    return Development(
        {biofix + timedelta(n): total for n, total in enumerate(totals)}, len(totals) - len(days)
    )


class Correlation(NamedTuple):
    trap: str
    class_: str
    measurement: str
    lag_days: int
    rho: float
    points: int


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (
        np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    ) / 2


def spearman(first: Floats, second: Floats) -> float | None:
    if len(first) < FEWEST_POINTS or not np.ptp(first) or not np.ptp(second):
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def correlations(store: Store, lags: range) -> Iterator[Correlation]:
    """Each check's daily catch against a measurement's mean over the exposure, lagged."""
    taxa = all_taxa(store)
    for trap, catches in all_catches(store).items():
        known = measurements(store, trap.site)
        for taxon in (t for t in taxa.values() if any(c.taxon == t.id for c in catches)):
            checks = [
                (date_at(visit.start), date_at(visit.end), visit.caught / visit.days)
                for visit in visits([c for c in catches if (c.taxon, c.status) == (taxon.id, "ok")])
            ]
            for name, values in known.items():
                for lag in lags:
                    means = [(_mean(values, start, end, lag), rate) for start, end, rate in checks]
                    points = (
                        np.array([pair for pair in means if None not in pair])
                        .reshape(-1, 2)
                        .round(9)
                    )
                    if (rho := spearman(*points.T)) is not None:
                        yield Correlation(trap.label, taxon.name, name, lag, rho, len(points))


def _mean(values: Mapping[date, float], start: date, end: date, lag: int) -> float | None:
    days = [end - timedelta(lag + back) for back in range(max(1, (end - start).days))]
    known = [values[day] for day in days if day in values]
    return sum(known) / len(known) if 2 * len(known) >= len(days) else None
