"""How each trap stands: what the report and the web app both show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np

from trapcount.charts import COLOURS, time_chart
from trapcount.core.choices import Role
from trapcount.core.errors import StoreFault, TrapcountError
from trapcount.monitor.alerts import Alert, findings_of
from trapcount.monitor.catches import all_catches
from trapcount.monitor.new_catch import DAY, Catch
from trapcount.monitor.rules import Rule, rules_with_feeds
from trapcount.monitor.series import PeriodCatch, Series, by_period
from trapcount.monitor.store import Store
from trapcount.monitor.traps import InsectClass, Trap, all_classes, events_of

CHART_SIZES = {"wide": (590, 6), "narrow": (280, 3)}
"""The width of a chart and its number of dates, for a desk and for a phone."""


@dataclass
class Standing:
    trap: Trap
    catches: Sequence[Catch]
    classes: Mapping[str, InsectClass]
    rules: Sequence[tuple[Rule, Sequence[Catch]]]
    """The thresholds that apply to it, each with the catches that it is about."""
    alerts: Sequence[Alert]
    """Those that hold at its latest check."""

    @cached_property
    def _last(self) -> float | None:
        return max((catch.time for catch in self.catches if catch.new is not None), default=None)

    @property
    def last(self) -> datetime | None:
        return None if self._last is None else self.trap.clock(self._last)

    @cached_property
    def pests(self) -> float | None:
        """Per week, in the week up to the last check."""
        return self._weekly(self._of("pest"))

    @cached_property
    def beneficials(self) -> float | None:
        return self._weekly(self._of("beneficial"))

    @cached_property
    def weeks(self) -> dict[date, PeriodCatch]:
        return {week.start: week for week in by_period(self.trap, self._of("pest"), "week")}

    @property
    def urgency(self) -> tuple[bool, bool, float, float]:
        """A passed threshold, then any other alert, then the nearness to a threshold."""
        shares = [
            (self._weekly(fed) or 0) * rule.days / 7 / rule.levels[0].at_least
            for rule, fed in self.rules
        ]
        passed = {rule.name for rule, _ in self.rules} & {alert.rule for alert in self.alerts}
        return bool(passed), bool(self.alerts), max(shares, default=0), self.pests or 0

    def _of(self, role: Role) -> list[Catch]:
        return [catch for catch in self.catches if self.classes[catch.class_].role == role]

    def _weekly(self, catches: Sequence[Catch]) -> float | None:
        if self._last is None:
            return None
        start = self._last - 7 * DAY
        return Series([c for c in catches if c.time > start]).between(start, self._last).rate(7)

    def charts(self, store: Store) -> list[tuple[InsectClass, dict[str, str]]]:
        """A chart of the weekly rate, in each size, for each class that has one; pests first."""
        if not self.catches:
            return []
        trap = self.trap
        start, end = min(c.since or c.time for c in self.catches), self.catches[-1].time
        events = [e for e in events_of(store, trap) if start <= e[0] <= end + 7 * DAY]
        marks = {time: kind.replace("-", " ") for time, kind, _ in events}
        found = store.run("SELECT start FROM cards WHERE trap = ? AND start > ?", trap.key, start)
        marks = {time: "new card" for (time,) in found} | marks
        end = max([end, *marks])
        charts = []
        for insect in sorted(self.classes.values(), key=lambda insect: insect.role != "pest"):
            series = Series([c for c in self.catches if c.class_ == insect.key])
            windows = [(last, series.between(first, last)) for first, last in series.visits(trap)]
            bars = [(last - w.days * DAY, last, w.rate(7) or 0) for last, w in windows if w.days]
            levels = [
                (band.at_least * 7 / rule.days, rule.name)
                for rule, fed in self.rules
                if any(catch.class_ == insect.key for catch in fed)
                for band in rule.levels
            ]
            colour, drawn = COLOURS[0 if insect.role == "pest" else 2], {}
            for size, (width, dates) in CHART_SIZES.items():
                times = np.linspace(start, end, dates).tolist()
                ticks = [(time, f"{trap.clock(time):%d %b}") for time in times]
                drawn[size] = time_chart(bars, ticks, levels, sorted(marks.items()), colour, width)
            charts += [(insect, drawn)] if bars else []
        return charts


@dataclass
class Overview:
    traps: list[Standing]
    """The most urgent first."""
    problem: str
    """Why the rules could not be applied, if so. The catches are still right."""

    @classmethod
    def of(cls, store: Store) -> "Overview":
        catches, classes, problem = all_catches(store), all_classes(store), ""
        try:
            feeds = rules_with_feeds(store, catches, classes)
        except StoreFault:
            raise
        except TrapcountError as error:
            feeds, problem = [], str(error)
        current = [finding for finding in findings_of(feeds) if finding.current]
        traps = [
            Standing(
                trap,
                rows,
                classes,
                [(rule, feed[trap]) for rule, feed in feeds if rule.levels and trap in feed],
                list({f.alert.rule: f.alert for f in current if trap in f.traps}.values()),
            )
            for trap, rows in catches.items()
        ]
        return cls(sorted(traps, key=lambda standing: standing.urgency, reverse=True), problem)

    @property
    def weeks(self) -> list[date]:
        starts = [start for standing in self.traps for start in standing.weeks]
        days = range(0, (max(starts) - min(starts)).days + 1, 7) if starts else ()
        return [min(starts) + timedelta(day) for day in days]

    @cached_property
    def hottest(self) -> float:
        return max([1, *(w.window.rate(7) or 0 for s in self.traps for w in s.weeks.values())])
