"""What people type in: counts by eye, card events and treatments."""

from __future__ import annotations

from datetime import datetime
from typing import Any, NamedTuple, get_args

from trapcount.core.choices import CardEvent, EventKind
from trapcount.core.clock import DAY, seconds_of, time_at
from trapcount.core.errors import Conflict, Missing, StoreError
from trapcount.store import names
from trapcount.store.database import Store
from trapcount.store.sites import Site, site_named
from trapcount.store.traps import Trap, touch, trap_named, trap_with

MOST_INSECTS, MOST_DAYS = 10**9, 3660
CARD_EVENTS = get_args(CardEvent)


class Count(NamedTuple):
    id: int
    trap: int
    time: int
    taxon: int
    count: int  # type: ignore[assignment]
    days: float | None
    on_card: bool
    """Whether it is of all insects on the card, and not only of those since the last check."""


class Event(NamedTuple):
    """A card event, or a treatment of a trap or a whole site."""

    id: int
    trap: int | None
    site: int | None
    time: int
    kind: EventKind
    product: str
    note: str


def counts_of(store: Store, trap: Trap) -> list[Count]:
    rows = store.run("SELECT * FROM counts WHERE trap = ? ORDER BY time, taxon", trap.id)
    return list(map(Count._make, rows))


def count_with(store: Store, id_: int) -> Count:
    if not (rows := store.run("SELECT * FROM counts WHERE id = ?", id_)):
        raise Missing(f"No count {id_}; 'trapcount counts' lists them.")
    return Count(*rows[0])


def add_count(
    store: Store,
    trap: Trap,
    time: datetime,
    taxon: str,
    count: float,
    days: float | None = None,
    on_card: bool = False,
) -> int:
    """Returns its id. It replaces a count of the same trap, time and taxon."""
    _check(count, days)
    with store.writing():
        rows = store.run(
            "INSERT INTO counts VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) "
            "ON CONFLICT DO UPDATE SET (count, days, on_card) = (?4, ?5, ?6) RETURNING id",
            *(trap.id, trap.past(time), names.id_or_new(store, "taxa", taxon)),
            *(int(count), days, on_card),
        )
        touch(store, trap.id, photos=False)
    return int(rows[0][0])


def change_count(store: Store, id_: int, **fields: Any) -> None:
    """``fields`` are arguments of `add_count`."""
    with store.writing():
        old = count_with(store, id_)
        trap = fields.pop("trap", None) or trap_with(store, old.trap)
        if "time" in fields:
            fields["time"] = trap.past(fields["time"])
        if "taxon" in fields:
            fields["taxon"] = names.id_or_new(store, "taxa", fields["taxon"])
        new = old._replace(trap=trap.id, **fields)
        _check(new.count, new.days)
        if any(c.id != id_ and c[1:4] == new[1:4] for c in counts_of(store, trap)):
            raise Conflict(f"{trap.label} has a count of that class at that time already.")
        store.update("counts", id_, new._asdict())
        for changed in (old.trap, new.trap):
            touch(store, changed, photos=False)


def remove_count(store: Store, id_: int) -> None:
    with store.writing():
        touch(store, count_with(store, id_).trap, photos=False)
        store.run("DELETE FROM counts WHERE id = ?", id_)


def _check(count: float, days: float | None) -> None:
    if not 0 <= count < MOST_INSECTS or count % 1:
        raise StoreError(
            f"A count must be a whole number from 0 to {MOST_INSECTS - 1}, not {count}."
        )
    if days is not None and not 0 < days <= MOST_DAYS:
        raise StoreError(f"The days must be above 0 and at most {MOST_DAYS}, not {days:g}.")


def all_events(store: Store) -> list[Event]:
    return list(map(Event._make, store.run("SELECT * FROM events ORDER BY time, id")))


def events_of(store: Store, trap: Trap) -> list[Event]:
    """Its own, and the treatments of its whole site."""
    rows = store.run(
        "SELECT * FROM events WHERE trap = ? UNION ALL "
        "SELECT * FROM events WHERE trap IS NULL AND site = ? ORDER BY time, kind",
        *(trap.id, trap.site_id),
    )
    return list(map(Event._make, rows))


def event_with(store: Store, id_: int) -> Event:
    if not (rows := store.run("SELECT * FROM events WHERE id = ?", id_)):
        raise Missing(f"No event or treatment {id_}; 'trapcount events' lists them.")
    return Event(*rows[0])


def place_named(store: Store, trap: str | None, site: str | None) -> Trap | Site:
    """A trap, which may be given with its site; or else a whole site."""
    if not trap and not site:
        raise StoreError("Say which trap or site it is for.")
    return trap_named(store, trap, site) if trap else site_named(store, site or "")


def log_event(
    store: Store,
    place: Trap | Site,
    kind: EventKind,
    time: datetime,
    note: str = "",
    product: str = "",
) -> int:
    """Returns its id. Logging the same again changes only the note."""
    event = _placed(Event(0, None, None, 0, kind, product.strip(), note), place, time)
    with store.writing():
        same = "(trap, site, time, kind, product) IS (?, ?, ?, ?, ?)"
        rows = store.run(f"UPDATE events SET note = ? WHERE {same} RETURNING id", note, *event[1:6])
        insert = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id"
        rows = rows or store.run(insert, *event[1:])
        _touch(store, event)
    return int(rows[0][0])


def change_event(
    store: Store,
    id_: int,
    place: Trap | Site | None = None,
    time: datetime | None = None,
    **fields: Any,
) -> None:
    """``fields`` are ``kind``, ``product`` and ``note``."""
    with store.writing():
        old = event_with(store, id_)
        place = place or (trap_with(store, old.trap) if old.trap else Site(old.site or 0, ""))
        new = _placed(old._replace(**fields), place, time or time_at(old.time))
        store.update("events", id_, new._asdict())
        _touch(store, old)
        _touch(store, new)


def remove_event(store: Store, id_: int) -> None:
    with store.writing():
        _touch(store, event_with(store, id_))
        store.run("DELETE FROM events WHERE id = ?", id_)


def remove_event_at(store: Store, trap: Trap, kind: EventKind, time: datetime) -> None:
    """The event at that time, or else the only one of its kind on that day."""
    with store.writing():
        at = trap.seconds(time)
        own = [e for e in events_of(store, trap) if e.kind == kind and e.trap]
        exact, near = ([e for e in own if e.time // unit == at // unit] for unit in (1, DAY))
        if not exact and len(near) != 1:
            raise Missing(f"{trap.label} has no {kind} event at {time.isoformat()}.")
        for event in exact or near:
            remove_event(store, event.id)


def _placed(event: Event, place: Trap | Site, time: datetime) -> Event:
    if event.kind not in get_args(EventKind):
        raise StoreError(f"An event is one of: {', '.join(get_args(EventKind))}.")
    if isinstance(place, Site):
        if event.kind in CARD_EVENTS:
            raise StoreError(f"{event.kind} is logged for a trap, not for a site.")
        return event._replace(trap=None, site=place.id, time=seconds_of(time))
    # A treatment may be planned; it changes no figure.
    seconds = place.past(time) if event.kind in CARD_EVENTS else place.seconds(time)
    return event._replace(trap=place.id, site=None, time=seconds)


def _touch(store: Store, event: Event) -> None:
    if event.kind in CARD_EVENTS:
        touch(store, event.trap)
