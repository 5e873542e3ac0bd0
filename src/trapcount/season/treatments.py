"""The catch before and after each treatment: a comparison, and no proof that it worked."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from trapcount.core.choices import EventKind
from trapcount.core.clock import DAY, date_at
from trapcount.season.figures import Group
from trapcount.season.overview import TrapSummary
from trapcount.season.rates import Rate, period_of
from trapcount.season.trends import CLEAR, mean_rate, surprise
from trapcount.store.database import Store
from trapcount.store.entries import CARD_EVENTS, Event, all_events

DONE = {"sprayed": "Sprayed", "released": "Released", "lure-changed": "Lure changed"}


class Comparison(NamedTuple):
    before: Rate
    after: Rate
    traps: int
    """Those that have both figures. The two are their means."""

    @property
    def ratio(self) -> float | None:
        """Of the catches per week, as they are shown; None if there were none before."""
        before, after = (
            float(rate.number) if rate.is_whole else rate.caught * rate.span / rate.days
            for rate in (self.before, self.after)
        )
        return after / before if before else None

    @property
    def may_be_chance(self) -> bool:
        """Whether the chance of counting alone could give this difference."""
        return abs(surprise([self.after], [self.before], self.traps, wobble=0)) < CLEAR


class Treatment(NamedTuple):
    """All that was done with one product on one day."""

    day: date
    kind: EventKind
    product: str
    notes: str
    traps: Sequence[TrapSummary]
    time: int

    @property
    def done(self) -> str:
        return DONE[self.kind]

    @property
    def title(self) -> str:
        return f"{self.done}: {self.product}" if self.product else self.done

    def compared(self, group: Group) -> Comparison | None:
        pairs = [
            pair
            for trap in self.traps
            if (row := trap.rows.get(group)) and (pair := row.figures[0].around(self.time))
        ]
        if not pairs:
            return None
        before, after = map(mean_rate, zip(*pairs, strict=True))
        return Comparison(before, after, len(pairs))


def treatments_of(store: Store, traps: Sequence[TrapSummary], weeks: range) -> list[Treatment]:
    """Those of some traps of one site in these weeks, the latest first."""
    by_id, site = {trap.trap.id: trap for trap in traps}, traps[0].trap.site_id if traps else None
    days: dict[tuple[int, EventKind, str], list[Event]] = {}
    for event in all_events(store):
        here = event.trap in by_id or (site and event.site == site)
        if here and event.kind not in CARD_EVENTS and period_of(event.time, 7) in weeks:
            days.setdefault((event.time // DAY, event.kind, event.product), []).append(event)
    found = []
    for (_, kind, product), events in reversed(days.items()):
        ids, time = {event.trap for event in events}, events[0].time
        treated = [trap for trap in traps if None in ids or trap.trap.id in ids]
        notes = "; ".join(dict.fromkeys(event.note for event in events if event.note))
        found.append(Treatment(date_at(time), kind, product, notes, treated, time))
    return found
