"""A trap's weekly figures for each class. They are remembered until its catches change."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence, Set
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Role
from trapcount.core.clock import DAY
from trapcount.season.catches import Catch
from trapcount.season.history import REMEMBERED_TRAPS
from trapcount.season.rates import SLACK, STANDS, Periods, Rate
from trapcount.season.trends import WEEKS_COMPARED, Change
from trapcount.store import names
from trapcount.store.database import Store
from trapcount.store.taxa import UNNAMED, Taxa, all_taxa, ancestors, taxon_named

ALL_PESTS = "All pests"
NEAR_TREATMENT = 14
"""Days. A catch from further before or after a treatment says nothing about it."""


class Group(NamedTuple):
    """What one figure counts: a class with those of its role under it, or all pests."""

    name: str
    """The class's. Empty for all pests."""
    title: str
    role: Role
    taxa: frozenset[int]


def groups_of(taxa: Taxa, unnamed: int | None) -> list[Group]:
    """All pests first, then each pest, then beneficials and by-catch."""
    pests = frozenset(taxon.id for taxon in taxa.values() if taxon.role == "pest")
    groups = [Group("", ALL_PESTS, "pest", pests)]
    order = "pest", "beneficial", "neither"
    for taxon in sorted(taxa.values(), key=lambda t: (order.index(t.role), t.id == unnamed)):
        under = {
            t.id
            for t in taxa.values()
            if t.role == taxon.role and taxon.id in ancestors(taxa, t.id)
        }
        title = taxon.name[:1].upper() + taxon.name[1:]
        if taxon.id == unnamed:
            title = "Unnamed insects" if len(taxa) > 1 and not under else "Insects"
        groups.append(Group(taxon.name, title, taxon.role, frozenset({taxon.id, *under})))
    return groups


def all_groups(store: Store) -> list[Group]:
    return groups_of(all_taxa(store), names.id_named(store, "taxa", UNNAMED))


def group_named(store: Store, name: str) -> Group:
    """By any name that the class answers to. With no name, all pests."""
    name = taxon_named(store, name).name if name else ""
    return next(group for group in all_groups(store) if group.name == name)


class Figures:
    """One trap's, for one group."""

    def __init__(self, catches: Sequence[Catch], unnamed: int | None) -> None:
        self.catches, self._unnamed = catches, unnamed
        self._full = [catch.time for catch in catches if catch.status == "full" and catch.days]
        self._changes: dict[int | None, Change | None] = {}

    @cached_property
    def weeks(self) -> Periods:
        return Periods(self.catches, "week")

    def change(self, last_check: int | None) -> Change | None:
        """As of the trap's check at this time."""
        if last_check not in self._changes:
            self._changes[last_check] = self._change(last_check)
        return self._changes[last_check]

    def _change(self, last_check: int | None) -> Change | None:
        series = self.weeks.series
        if not (rate := series.current(last_check, self._unnamed)):
            return None
        chain = [rate]
        while len(chain) <= WEEKS_COMPARED:
            start, end = chain[-1].start, chain[-1].end
            before = series.rate(start + min(SLACK * DAY, (end - start) / 2), True, self._unnamed)
            if not before or start - before.end > STANDS:
                break
            chain.append(before)
        return Change(rate, chain[1:], any(rate.start < time <= rate.end for time in self._full))

    def around(self, time: int) -> tuple[Rate, Rate] | None:
        """The last figure caught up to that day, and the first caught from that day on."""
        series, day = self.weeks.series, time // DAY
        before = series.rate((day + 1) * DAY - 1)
        if not before or day - before.end // DAY > NEAR_TREATMENT:
            return None
        for end in series.ends[bisect_left(series.ends, (day + 1) * DAY) :]:
            after = series.rate((end // DAY + 1) * DAY - 1)
            if after and after.start // DAY >= day:
                return (before, after) if after.start // DAY - day <= NEAR_TREATMENT else None
        return None


class TrapFigures:
    def __init__(self, catches: Sequence[Catch], unnamed: int | None) -> None:
        self.catches, self.unnamed = catches, unnamed
        self.taxa = frozenset(catch.taxon for catch in catches)
        self.unsure = sorted({catch.check for catch in catches if catch.status == "unsure"})
        """The times of the checks that wait for an answer."""
        self._known: dict[frozenset[int], Figures] = {}

    def of(self, taxa: Set[int]) -> Figures | None:
        """None if none of these has been counted in this trap, not even as 0."""
        if (own := self.taxa & taxa) and own not in self._known:
            self._known[own] = Figures([c for c in self.catches if c.taxon in own], self.unnamed)
        return self._known.get(own)


@lru_cache(REMEMBERED_TRAPS)
def _memory(_store: Path, _trap: int) -> list[TrapFigures]:
    return [TrapFigures((), None)]


def figures_of(
    store: Path, trap: int, catches: Sequence[Catch], unnamed: int | None
) -> TrapFigures:
    """``catches`` are those of `history.catches_of`, which gives new ones only after a change."""
    memory = _memory(store, trap)
    known = memory[0]
    if known.catches is not catches or known.unnamed != unnamed:
        known = memory[0] = TrapFigures(catches, unnamed)
    return known
