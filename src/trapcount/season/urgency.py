"""A figure beside its action level and its trend: how urgent it is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from trapcount.core.clock import date_at
from trapcount.season.feeds import Feed
from trapcount.season.figures import Figures, Group
from trapcount.season.rates import Rate
from trapcount.season.rules import Rule
from trapcount.season.trends import Change, Trend
from trapcount.store.alerts import Alert

State = Literal["act", "rising", "near", "look", "calm", "none"]
STATES: tuple[State, ...] = ("none", "calm", "near", "look", "rising", "act")
"""The least urgent first. A trap to ``look`` at has a full card, a question, or no recent check."""
NEAR = 0.75
"""The share of an action level from which a figure is near it."""


class Level(NamedTuple):
    """An action level."""

    weekly: float
    """As a weekly figure, which is only about right for a rule on other spans of time."""
    at_least: float
    rule: Rule

    @property
    def span(self) -> str:
        return f"a {self.rule.per}" if self.rule.per else f"in {self.rule.days:g} days"

    def __str__(self) -> str:
        runs = f", {self.rule.in_a_row} times in a row" * (self.rule.in_a_row > 1)
        mean = " (mean)" * (self.rule.scope == "site")
        return f"{self.at_least:g} {self.span}{mean}{runs}"


class Urgency(NamedTuple):
    """Sorts from the least urgent to the most."""

    state: int
    share: float
    level: float


NOTHING = Urgency(0, 0, 0)


@dataclass(eq=False)
class Row:
    """One group of insects: at one trap, or as the mean of a site's traps."""

    group: Group
    figures: Sequence[Figures]
    change: Change | None
    levels: Sequence[Level]
    """The lowest first."""
    alerts: Sequence[Alert]
    """From these action levels."""
    _rates: dict[int, list[Rate]] = field(default_factory=dict)

    @property
    def trend(self) -> Trend | None:
        return self.change.trend if self.change else None

    @cached_property
    def urgency(self) -> Urgency:
        level = self.change.rate.level if self.change else 0
        share = level / self.levels[0].weekly if self.levels else 0
        signs: dict[State, object] = {
            "act": self.alerts,
            "rising": self.trend == "rising" and self.group.role == "pest",
            "near": share >= NEAR,
            "calm": self.change,
        }
        state = next((state for state, holds in signs.items() if holds), "none")
        return Urgency(STATES.index(state), share, level)

    @property
    def state(self) -> State:
        return STATES[self.urgency.state]

    def rates(self, week: int) -> list[Rate]:
        """Those of the traps that have a figure for this week."""
        if week not in self._rates:
            self._rates[week] = [rate for one in self.figures if (rate := one.weeks[week].rate)]
        return self._rates[week]

    def dated(self, weeks: range) -> date | None:
        """The day of its figure, if that is from before the last of these weeks."""
        return date_at(self.change.rate.end) if self.change and not self.rates(weeks[-1]) else None

    def behind(self, weeks: range) -> int:
        """How many traps are in its mean with an earlier figure, while others have a new one."""
        if self.change and (fresh := self.rates(weeks[-1])):
            return max(0, self.change.traps - len(fresh))
        return 0

    def weekly(self, weeks: range) -> list[float | None]:
        own = ([rate.level for rate in self.rates(week)] for week in weeks)
        return [sum(levels) / len(levels) if levels else None for levels in own]


def watched(rows: Collection[Row]) -> list[Row]:
    """Each pest; and all pests together, if they have an action level that no class has."""
    named = [row for row in rows if row.group.name]
    taken = [level for row in named for level in row.levels]
    whole = [row for row in rows if any(level not in taken for level in row.levels)]
    return [row for row in named if row.group.role == "pest" or row.alerts] + whole


def levels_of(feeds: Sequence[Feed], scope: str) -> list[Level]:
    """Those for single traps, or for a site's mean."""
    rules = {feed.rule.name: feed.rule for feed in feeds if feed.rule.scope == scope}
    levels = (
        Level(band.at_least * 7 / rule.days, band.at_least, rule)
        for rule in rules.values()
        for band in rule.levels
    )
    return sorted(levels, key=lambda level: level.weekly)
