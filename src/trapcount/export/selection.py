"""The site, pest and dates that a report or a workbook is about."""

from datetime import date
from typing import NamedTuple

from trapcount.core.errors import StoreError
from trapcount.intake.typed import typed_time
from trapcount.season.figures import Group, group_named
from trapcount.season.overview import Overview
from trapcount.season.rates import week_of
from trapcount.store.database import Store


class Selection(NamedTuple):
    """None stands for all. An empty site stands for the traps that have none."""

    site: str | None = None
    pest: str | None = None
    since: date | None = None
    until: date | None = None

    @classmethod
    def typed(
        cls, site: str | None, pest: str | None, since: str | None, until: str | None
    ) -> "Selection":
        first, last = (typed_time(day).date() if day else None for day in (since, until))
        return cls(site, pest or None, first, last)

    def read(self, store: Store) -> tuple[Overview, Group | None]:
        if self.since and self.until and self.since > self.until:
            raise StoreError(f"The first day, {self.since}, lies after the last, {self.until}.")
        group = group_named(store, self.pest) if self.pest else None
        return Overview.of(store, site=self.site, until=self.until), group

    def within(self, weeks: range) -> range:
        """``weeks`` must end by ``until`` already, as an overview's do."""
        return range(max(weeks.start, week_of(self.since)), weeks.stop) if self.since else weeks
