"""How each trap stands: what the report and the web app both show."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import takewhile

from trapcount.core.choices import Role
from trapcount.core.clock import DAY, date_at
from trapcount.season.catches import Catch
from trapcount.season.feeds import Feed, Feeds, feeds_of, with_role
from trapcount.season.findings import findings_of, series_for
from trapcount.season.rates import STANDS, PeriodCatch, Rate, Series, by_period, last_check
from trapcount.store.alerts import Alert
from trapcount.store.database import Store
from trapcount.store.traps import Trap


@dataclass
class TrapSummary:
    trap: Trap
    known: Feeds
    alerts: Sequence[Alert]
    """Those that hold at its latest check."""
    since: int = 0
    """`weeks` begins with the one that holds this time."""

    @property
    def catches(self) -> Sequence[Catch]:
        return self.known.catches[self.trap]

    @cached_property
    def thresholds(self) -> list[Feed]:
        return [f for f in self.known.feeds if f.rule.levels and self.trap in f.catches]

    @property
    def last(self) -> datetime | None:
        time = last_check(self.catches)
        return None if time is None else self.trap.clock(time)

    @cached_property
    def pests(self) -> Rate | None:
        return self._current(self._series("pest"))

    @cached_property
    def beneficials(self) -> Rate | None:
        return self._current(self._series("beneficial"))

    @cached_property
    def is_lower_bound(self) -> bool:
        """Whether the figure for pests rests on a photo of a full trap."""
        start = self.pests.start if self.pests else float("inf")
        recent = takewhile(lambda catch: catch.time > start, reversed(self.catches))
        return any(catch.status == "full" and catch.days for catch in recent)

    @cached_property
    def unsure(self) -> int:
        """The checks that wait for an answer."""
        return len({catch.check for catch in self.catches if catch.status == "unsure"})

    @cached_property
    def weeks(self) -> dict[date, PeriodCatch]:
        pests = with_role(_deciding(self.catches, self.since), self.known.taxa, "pest")
        first = date_at(self.since - 6 * DAY)
        return {week.start: week for week in by_period(pests, "week") if week.start >= first}

    @cached_property
    def urgency(self) -> tuple[bool, bool, float, float]:
        """A passed threshold, then any other alert, then the nearness to a threshold."""
        shares = [
            rate.level / feed.rule.levels[0].at_least
            for feed in self.thresholds
            if (rate := self._current(series_for(feed, self.trap)))
        ]
        passed = {feed.rule.name for feed in self.thresholds} & {a.rule for a in self.alerts}
        level = self.pests.level if self.pests else 0
        return bool(passed), bool(self.alerts or self.unsure), max(shares, default=0), level

    def _series(self, role: Role) -> Series:
        recent = _deciding(self.catches, last_check(self.catches) or 0)
        return Series(with_role(recent, self.known.taxa, role), "week")

    def _current(self, series: Series) -> Rate | None:
        return series.current(last_check(self.catches), self.known.unnamed)


def _deciding(catches: Sequence[Catch], time: int) -> Sequence[Catch]:
    """Those on which any weekly figure from this time on can rest."""
    return catches[bisect_left(catches, time - 3 * STANDS, key=lambda catch: catch.time) :]


@dataclass
class Overview:
    traps: list[TrapSummary]
    """The most urgent first."""
    problems: list[str]
    """Why a rule is not applied. The catches and the other rules are still right."""

    @classmethod
    def of(cls, store: Store, only: Trap | None = None, weeks: int | None = None) -> "Overview":
        """With ``weeks``, only that many up to the store's latest check are worked out."""
        feeds, alerts = feeds_of(store, only), dict[int, list[Alert]]()
        for finding in findings_of(feeds):
            for trap in finding.traps:
                alerts.setdefault(trap.id, []).append(finding.alert)
        wanted = (trap for trap in feeds.catches if not only or trap.id == only.id)
        latest = max((last_check(own) or 0 for own in feeds.catches.values()), default=0)
        since = max(0, latest - (weeks - 1) * 7 * DAY) if weeks else 0
        traps = [TrapSummary(trap, feeds, alerts.get(trap.id, []), since) for trap in wanted]
        return cls(sorted(traps, key=lambda trap: trap.urgency, reverse=True), feeds.problems)

    @property
    def weeks(self) -> list[date]:
        """Those in which any trap has a check or a share of one."""
        own = (week for trap in self.traps for week in trap.weeks.values())
        return sorted({w.start for w in own if w.caught is not None or w.status != "no photo"})

    @cached_property
    def hottest(self) -> float:
        rates = (week.rate for trap in self.traps for week in trap.weeks.values())
        return max([1, *(rate.level for rate in rates if rate)])
