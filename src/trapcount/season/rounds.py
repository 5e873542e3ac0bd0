"""A scout's round: what has been done at each trap, and what is noted beside the photos."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from trapcount.core.clock import DAY, time_at
from trapcount.store import entries, latest, names
from trapcount.store.database import Store
from trapcount.store.entries import Count
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import UNNAMED, all_taxa
from trapcount.store.traps import Trap

HABIT = 28 * DAY
"""How a site is scouted is told from this long before its last check."""
REPLACED = "card-changed"


class Stop(NamedTuple):
    """One trap on a round, with what was entered for it lately, the latest first."""

    trap: Trap
    last: int
    """When it was last checked; 0 if never."""
    photos: list[StoredPhoto]
    counts: list[Count]
    replaced: list[int]


class Round(NamedTuple):
    stops: list[Stop]
    both_sides: bool
    """Whether most of its cards were photographed from both sides."""
    classes: list[str]
    """Those that were counted by eye."""
    on_card: bool
    """Whether most counts were running totals."""


def round_of(store: Store, traps: Sequence[Trap], days: int) -> Round:
    """What was entered in the last ``days``."""
    with store.reading():
        last, taxa = latest.last_times(store), all_taxa(store)
        stops = {trap.id: Stop(trap, last[trap.id], [], [], []) for trap in traps}
        start = min((trap.now() for trap in traps), default=0) - days * DAY
        habit = latest.Page(since=min(start, max((last[t.id] for t in traps), default=0) - HABIT))
        photos, counts = latest.photos(store, traps, habit), latest.counts(store, traps, habit)
        events = latest.events(store, traps, latest.Page(since=start))
    for photo in (photo for photo in photos if photo.time >= start):
        stops[photo.trap or 0].photos.append(photo)
    for count in (count for count in counts if count.time >= start):
        stops[count.trap].counts.append(count)
    for event in (event for event in events if event.kind == REPLACED):
        stops[event.trap or 0].replaced.append(event.time)
    visits = Counter((photo.trap, photo.time // DAY) for photo in photos)
    counted = {count.taxon for count in counts}
    return Round(
        list(stops.values()),
        2 * sum(number in (2, 3) for number in visits.values()) > len(visits),
        [taxon.name for taxon in taxa.values() if taxon.id in counted] or [UNNAMED],
        2 * sum(count.on_card for count in counts) > len(counts),
    )


def note_replaced(store: Store, trap: Trap, time: datetime, replaced: bool) -> None:
    """Say whether the card was replaced at that day's check, however often that is said.

    The change is put at the day's last photo, since cards may be photographed hours after they
    were taken down, and their insects were caught before.
    """
    with store.writing():
        seconds = trap.past(time)
        day = latest.Page(since=seconds // DAY * DAY)
        for event in latest.events(store, [trap], day):
            if event.kind == REPLACED and event.time < day.since + DAY:
                entries.remove_event(store, event.id)
        if replaced:
            times = (p.time for p in latest.photos(store, [trap], day) if p.time < day.since + DAY)
            entries.log_event(store, trap, "card-changed", time_at(max(times, default=seconds)))


def note_counts(
    store: Store, trap: Trap, time: datetime, counts: Mapping[str, int | None], on_card: bool
) -> None:
    """Each is that day's count of its class, in place of any other. None takes it back."""
    with store.writing():
        day = trap.past(time) // DAY
        stored = latest.counts(store, [trap], latest.Page(since=day * DAY))
        for name, number in counts.items():
            taxon = names.id_named(store, "taxa", name)
            same = [count for count in stored if (count.time // DAY, count.taxon) == (day, taxon)]
            for count in same:
                entries.remove_count(store, count.id)
            if number is not None:
                days = same[0].days if same else None
                entries.add_count(store, trap, time, name, number, days, on_card)
