"""What a trap's or a site's chart shows: catches, last year, treatments and degree-days."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from trapcount.core.errors import StoreError
from trapcount.export.chart import Mark, Point, SeasonChart, spark
from trapcount.pages import day, many
from trapcount.season.field import LONGEST_GAP, development
from trapcount.season.rates import amount, start_of
from trapcount.season.treatments import Treatment
from trapcount.season.urgency import Level, Row
from trapcount.store.database import Store
from trapcount.store.sites import measurements

YEAR = 52
FEWEST_WEEKS, SPARK_WEEKS = 6, 10
MOST_LANES = 5
ENOUGH_TRAPS = 0.75
"""A mean of a smaller share of the traps is marked: it may differ only by which were checked."""
USUAL_BASE = {"°C": 10, "°F": 50}
WARMEST_CELSIUS = 45
"""A usual day that is warmer than this was measured in Fahrenheit."""


class Warmth(NamedTuple):
    """Degree-days over a chart's weeks."""

    biofix: date
    base: float
    totals: dict[date, float]
    problem: str = ""


def shown_weeks(known: range, most: int, last: int | None = None) -> range:
    """Up to ``most`` weeks that end with ``last``, but few from before the first catch."""
    stop = known.stop if last is None else min(known.stop, max(last, known.start) + 1)
    return range(max(stop - most, min(known.start, stop - FEWEST_WEEKS)), stop)


def spark_of(row: Row, weeks: range) -> tuple[str, float | None]:
    """The small trend of the last few of these weeks."""
    level = row.levels[0].weekly if row.levels else None
    return spark(row.weekly(range(weeks.stop - SPARK_WEEKS, weeks.stop)), level)


def warmth_in(
    store: Store, site: str | None, weeks: range, biofix: date | None, base: float | None
) -> Warmth | None:
    """None if there is no weather. By default they run from the first of these weeks."""
    known, first, end = measurements(store, site), start_of(weeks.start, 7), start_of(weeks.stop, 7)
    highs = known.get("tmax", {})
    days = sorted(one for one in known.get("tmin", {}).keys() & highs.keys() if one < end)
    if not days or days[-1] < first:
        return None
    if base is None:
        base = USUAL_BASE["°F" if median(highs.values()) > WARMEST_CELSIUS else "°C"]
    if biofix is None:  # after the last gap that is too long to fill in
        gaps = [later for one, later in pairwise(days) if (later - one).days > LONGEST_GAP + 1]
        biofix = max(first, days[0], *gaps)
    try:
        totals = development(store, biofix, base, None, site, days[-1]).totals
    except StoreError as error:
        return Warmth(biofix, base, {}, str(error))
    return Warmth(biofix, base, {one: n for one, n in totals.items() if one >= first})


def chart_of(
    row: Row,
    levels: Sequence[Level],
    weeks: range,
    treatments: Sequence[Treatment],
    warmth: Warmth | None = None,
) -> SeasonChart | None:
    """None if no week has a figure."""
    values = row.weekly(weeks)
    if all(value is None for value in values):
        return None
    days = [start_of(week, 7) for week in weeks]
    before = row.weekly(range(weeks.start - YEAR, weeks.stop - YEAR))
    highest = (max((rate.level for rate in row.rates(week)), default=None) for week in weeks)
    traps = max(len(row.rates(week)) for week in weeks)
    return SeasonChart(
        f"{row.group.title} by week, from {day(days[0])} to {day(days[-1] + timedelta(6))}",
        [_point(row, week, value, traps) for week, value in zip(weeks, values, strict=True)],
        list(map(Point, days, before)),
        list(map(Point, days, highest)) if len(row.figures) > 1 else [],
        [(level.weekly, f"Action level: {level}") for level in levels],
        _lanes(treatments),
        [Point(*pair) for pair in warmth.totals.items()] if warmth else [],
    )


def _point(row: Row, week: int, value: float | None, traps: int) -> Point:
    monday, rates = start_of(week, 7), row.rates(week)
    if len(row.figures) == 1 and rates:
        status = row.figures[0].weeks[week].status
        note = {"full": " or more", "no photo": ", as a share of a later check"}.get(status, "")
        words, is_rough = f"{rates[0]}{note}", bool(note) or not rates[0].is_whole
    else:
        words = f"a mean of {amount(value or 0)} in {many(len(rates), 'trap')}"
        words += f", and at most {amount(max((rate.level for rate in rates), default=0))}"
        is_rough = len(rates) < ENOUGH_TRAPS * traps
    return Point(monday, value, f"Week of {day(monday)}: {words}", is_rough)


def _lanes(treatments: Sequence[Treatment]) -> dict[str, list[Mark]]:
    """A lane for each product; or, where they are many, for each kind of treatment."""
    few, lanes = len({one.title for one in treatments}) <= MOST_LANES, dict[str, list[Mark]]()
    for one in treatments:
        name = one.title if few else one.done
        lanes.setdefault(name, []).append(Mark(one.day, one.kind, one.title))
    return dict(sorted(lanes.items(), reverse=True))
