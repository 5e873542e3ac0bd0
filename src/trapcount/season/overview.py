"""How each site and trap stands: what the pages, the report and the workbook all show."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property

from trapcount.core.clock import seconds_of
from trapcount.season.current import findings_at
from trapcount.season.feeds import Feed, feeds_of
from trapcount.season.figures import Figures, Group, TrapFigures, figures_of, groups_of
from trapcount.season.findings import Finding
from trapcount.season.plan import natural
from trapcount.season.rates import Rate, last_check, period_of
from trapcount.season.trends import mean_change
from trapcount.season.urgency import (
    NOTHING,
    STATES,
    Level,
    Row,
    State,
    Urgency,
    levels_of,
    watched,
)
from trapcount.store.alerts import Alert
from trapcount.store.database import RULES_FILE, Store
from trapcount.store.sites import all_sites, site_named
from trapcount.store.traps import Trap

WORKING = threading.Lock()
"""Held while figures are worked out, so that a second thread waits for them and finds them done."""


@dataclass
class TrapSummary:
    trap: Trap
    figures: TrapFigures
    groups: Sequence[Group]
    feeds: list[Feed] = field(default_factory=list)
    """The rules with an action level that cover it."""
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def last_check(self) -> int | None:
        return last_check(self.figures.catches)

    @property
    def last(self) -> datetime | None:
        return None if self.last_check is None else self.trap.clock(self.last_check)

    @property
    def alerts(self) -> list[Alert]:
        """Those that hold at its latest check, with its site's."""
        return [finding.alert for finding in self.findings]

    @property
    def unsure(self) -> int:
        return len(self.figures.unsure)

    @property
    def warnings(self) -> list[Alert]:
        """Of a full card, or a check that is overdue."""
        return [finding.alert for finding in self.findings if not finding.days]

    def passed(self, feeds: Sequence[Feed], scope: str) -> list[Alert]:
        rules = {feed.rule.name for feed in feeds if feed.rule.scope == scope}
        return [alert for alert in self.alerts if alert.rule in rules]

    def feeds_on(self, figures: Figures) -> list[Feed]:
        """The rules that count the very same catches."""
        whole = (feed for feed in self.feeds if not feed.rule.lengths)
        return [feed for feed in whole if feed.catches[self.trap] == figures.catches]

    @cached_property
    def rows(self) -> dict[Group, Row]:
        rows = {}
        for group in self.groups:
            if figures := self.figures.of(group.taxa):
                feeds, change = self.feeds_on(figures), figures.change(self.last_check)
                levels, alerts = levels_of(feeds, "trap"), self.passed(feeds, "trap")
                rows[group] = Row(group, [figures], change, levels, alerts)
        return rows

    @property
    def pests(self) -> Rate | None:
        """Today's figure for all pests."""
        row = self.rows.get(self.groups[0]) if self.groups else None
        return row.change.rate if row and row.change and row.group.role == "pest" else None

    @cached_property
    def watched(self) -> list[Row]:
        return watched(self.rows.values())

    @cached_property
    def lead(self) -> Row | None:
        """Its most urgent pest."""
        return max(self.watched, key=lambda row: row.urgency, default=None)

    @property
    def is_starting(self) -> bool:
        """Whether it was checked, but has no figure for want of the day when its card went out."""
        figures = any(row.change for row in self.rows.values())
        return self.last_check is not None and not self.unsure and not figures

    @property
    def needs_look(self) -> bool:
        return bool(self.warnings or self.unsure)

    def urgency_by(self, row: Row | None) -> Urgency:
        """With only this row's group in mind."""
        own = row.urgency if row else NOTHING
        return own._replace(state=max(own.state, STATES.index("look") * self.needs_look))

    def state_by(self, row: Row | None) -> State:
        return STATES[self.urgency_by(row).state]

    @cached_property
    def urgency(self) -> Urgency:
        """Also by the rules that are about no one group, such as those on a size."""
        own = self.urgency_by(self.lead)
        return own._replace(state=STATES.index("act")) if self.passed(self.feeds, "trap") else own

    @property
    def state(self) -> State:
        return STATES[self.urgency.state]

    def reasons(self, shown: Row | None) -> list[str]:
        """In a few words, what the row that is shown does not tell."""
        told = shown.alerts if shown else ()
        found = [f"Act: {a.rule}" for a in self.passed(self.feeds, "trap") if a not in told]
        found += ["Site at action level"] * bool(self.passed(self.feeds, "site"))
        others = (row for row in self.watched if row is not shown)
        found += [f"Rising: {row.group.title}" for row in others if row.state == "rising"]
        found += [alert.rule for alert in self.warnings]
        return found + ["A check needs your answer"] * bool(self.unsure)


@dataclass
class SiteSummary:
    id: int | None
    name: str
    """Empty for the traps that have no site."""
    traps: list[TrapSummary]
    """The most urgent first."""
    groups: Sequence[Group]

    @property
    def title(self) -> str:
        return self.name or "Traps with no site"

    @cached_property
    def alerts(self) -> list[Alert]:
        """From rules on the site's mean."""
        return list({a: None for trap in self.traps for a in trap.passed(trap.feeds, "site")})

    @cached_property
    def rows(self) -> dict[Group, Row]:
        rows = {}
        for group in self.groups:
            own = [(trap, trap.rows[group]) for trap in self.traps if group in trap.rows]
            figures = [row.figures[0] for _, row in own]
            feeds = [
                feed
                for trap, row in own
                if any(feed.rule.scope == "site" for feed in trap.feeds)
                for feed in trap.feeds_on(row.figures[0])
            ]
            alerts = [a for a in self.alerts if any(a.rule == feed.rule.name for feed in feeds)]
            change = mean_change([row.change for _, row in own if row.change])
            if own:
                levels = levels_of([feed for feed in feeds if not feed.rule.traps], "site")
                rows[group] = Row(group, figures, change, levels, alerts)
        return rows

    def levels(self, group: Group) -> list[Level]:
        """Those on its mean, and those that all its traps share."""
        own = [trap.rows[group].levels for trap in self.traps if group in trap.rows]
        shared = [level for level in own[0] if all(level in levels for levels in own)]
        return sorted([*self.rows[group].levels, *shared], key=lambda level: level.weekly)

    def count(self, state: State, group: Group | None = None) -> int:
        """The traps in this state."""
        own = self.traps if group is None else (trap.rows.get(group) for trap in self.traps)
        return sum(one is not None and one.state == state for one in own)

    def urgency_of(self, group: Group) -> Urgency:
        own = (trap.rows[group].urgency for trap in self.traps if group in trap.rows)
        return max([self.rows[group].urgency, *own])

    @cached_property
    def pests(self) -> list[Row]:
        """The most urgent first. All pests together are among them only if they have a rule."""
        own = watched(self.rows.values()) + [row for trap in self.traps for row in trap.watched]
        groups = {row.group for row in own}
        rows = [row for group, row in self.rows.items() if group in groups]
        return sorted(rows, key=lambda row: self.urgency_of(row.group), reverse=True)

    @cached_property
    def urgency(self) -> Urgency:
        own = [Urgency(STATES.index("act" if self.alerts else "none"), 0, 0)]
        return max(own + [trap.urgency for trap in self.traps])

    @property
    def state(self) -> State:
        return STATES[self.urgency.state]

    @cached_property
    def weeks(self) -> range:
        return weeks_of(self.traps)

    @property
    def last(self) -> datetime | None:
        return _last(self.traps)


@dataclass
class Overview:
    sites: list[SiteSummary]
    """The most urgent first."""
    groups: list[Group]
    """Those that are counted here."""
    problems: list[str]
    """Why a rule is not applied. The catches and the other rules are still right."""

    @classmethod
    def of(
        cls,
        store: Store,
        only: Trap | None = None,
        site: str | None = None,
        until: date | None = None,
    ) -> Overview:
        """Of one trap, of one site, or of all; as it stands now, or stood at the end of a day."""
        with WORKING:
            return cls._of(store, only, site, until)

    @classmethod
    def _of(cls, store: Store, only: Trap | None, site: str | None, until: date | None) -> Overview:
        with store.reading():
            feeds, sites = feeds_of(store, only), dict(all_sites(store))
            places = [only.site_id] if only else [*sites, None]
            if site is not None:
                places = [site_named(store, site).id if site else None]
        end = seconds_of(datetime.combine(until, time.max)) if until else math.inf
        feeds = feeds.until(end) if until else feeds
        figures = {
            # Only today's figures are remembered.
            trap: TrapFigures(catches, feeds.unnamed)
            if until
            else figures_of(store.folder, trap.id, catches, feeds.unnamed)
            for trap, catches in feeds.catches.items()
            if trap.site_id in places and (not only or trap.id == only.id)
        }
        groups = _counted(groups_of(feeds.taxa, feeds.unnamed), list(figures.values()))
        traps = {t.id: TrapSummary(t, own, groups) for t, own in figures.items()}
        for feed in (feed for feed in feeds.feeds if feed.rule.levels):
            for trap in (trap for trap in feed.catches if trap.id in traps):
                traps[trap.id].feeds.append(feed)
        for finding in findings_at(feeds, places, end):
            for trap in finding.traps:
                if trap.id in traps:
                    traps[trap.id].findings.append(finding)
        ranked = by_urgency(list(traps.values()))
        found = [
            SiteSummary(id_, sites.get(id_ or 0, ""), own, groups)
            for id_ in places
            if (own := [t for t in ranked if t.trap.site_id == id_]) or id_ or site == ""
        ]
        # A report is sent to others, who need not learn where the store lies.
        problems = [
            one.replace(str(store.folder / RULES_FILE), RULES_FILE) for one in feeds.problems
        ]
        return cls(sorted(found, key=lambda one: one.urgency, reverse=True), groups, problems)

    @cached_property
    def traps(self) -> list[TrapSummary]:
        return by_urgency([trap for site in self.sites for trap in site.traps])

    @property
    def last(self) -> datetime | None:
        return _last(self.traps)

    @property
    def has_levels(self) -> bool:
        return any(trap.feeds for trap in self.traps)


def _last(traps: Sequence[TrapSummary]) -> datetime | None:
    return max(traps, key=lambda trap: trap.last_check or 0).last if traps else None


def by_urgency(traps: Sequence[TrapSummary]) -> list[TrapSummary]:
    by_name = sorted(traps, key=lambda trap: natural(trap.trap.name))
    return sorted(by_name, key=lambda trap: trap.urgency, reverse=True)


def listed(
    traps: Sequence[TrapSummary], group: Group | None
) -> list[tuple[TrapSummary, Row | None]]:
    """Each with its row of this group, or else with its most urgent one; the most urgent first."""
    if group is None:
        return [(trap, trap.lead) for trap in traps]
    pairs = [(trap, trap.rows.get(group)) for trap in traps]
    return sorted(pairs, key=lambda pair: pair[0].urgency_by(pair[1]), reverse=True)


def weeks_of(traps: Sequence[TrapSummary]) -> range:
    """From the first week in which any has a catch to that of their last check."""
    firsts, lasts = [], []
    for trap in (trap for trap in traps if trap.last_check is not None):
        catch = next(c for c in reversed(trap.figures.catches) if c.time == trap.last_check)
        lasts.append(period_of(catch.time, 7) + catch.shift)
        firsts += [row.figures[0].weeks.numbers.start for row in trap.rows.values()]
    return range(min(firsts), max(lasts) + 1) if lasts else range(0)


def _counted(groups: Sequence[Group], figures: Sequence[TrapFigures]) -> list[Group]:
    """Where one class is all the pests, it stands for them."""
    seen = frozenset[int]().union(*(own.taxa for own in figures))
    named = [group for group in groups[1:] if group.taxa & seen]
    whole = [group for group in named if group.taxa & seen == groups[0].taxa & seen]
    first = whole[:1] or [group for group in groups[:1] if group.taxa & seen]
    return first + [group for group in named if group not in first]
