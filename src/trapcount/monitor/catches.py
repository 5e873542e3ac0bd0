"""Keeping the store's catches up to date.

They are always what the trap's whole history gives, so the order of ingesting cannot matter.
To spare matching it all again, the store notes where the closed cards end, and a running
program remembers how far it has followed the open ones.
"""

from __future__ import annotations

import hashlib
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from trapcount.core.errors import StoreFault
from trapcount.monitor import new_catch
from trapcount.monitor.cards import Followed, Spell, resumable, spells
from trapcount.monitor.new_catch import Catch, Events
from trapcount.monitor.photos import photos_of, shot_of
from trapcount.monitor.store import Store
from trapcount.monitor.surface import Shot
from trapcount.monitor.traps import Trap, all_traps, events_of, trap_named

COLUMNS = ", ".join(name.rstrip("_") for name in Catch._fields)
REMEMBERED_TRAPS = 200


@dataclass
class _Memory:
    shots: dict[Any, Shot] = field(default_factory=dict)
    followed: Followed = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(REMEMBERED_TRAPS)
def _memory(_store: Path, _trap: str) -> _Memory:
    return _Memory()


class _History(NamedTuple):
    trap: Trap
    photos: Sequence[sqlite3.Row]
    times: Sequence[float]
    events: Events

    def digest(self, until: float) -> str:
        """Of all that catches up to a time depend on."""
        photos = [
            (row["id"], row["revision"], row["side"], time)
            for row, time in zip(self.photos, self.times, strict=True)
            if time <= until
        ]
        events = [event for event in self.events if event[0] <= until]
        return hashlib.sha256(repr((self.trap.kind, photos, events)).encode()).hexdigest()


def catches_of(store: Store, trap: Trap) -> list[Catch]:
    """In order of time, and up to date with everything stored."""
    if not _stale_mark(store, trap):
        return _stored(store, trap)
    memory = _memory(store.folder, trap.key)
    with memory.lock:
        return _refreshed(store, trap, memory)


def all_catches(store: Store) -> dict[Trap, list[Catch]]:
    return {trap: catches_of(store, trap) for trap in all_traps(store)}


def _stored(store: Store, trap: Trap) -> list[Catch]:
    rows = store.run(f"SELECT {COLUMNS} FROM catches WHERE trap = ? ORDER BY number", trap.key)
    return [Catch(*row) for row in rows]


def _stale_mark(store: Store, trap: Trap) -> int:
    return int(store.run("SELECT stale FROM traps WHERE key = ?", trap.key)[0][0])


def _refreshed(store: Store, trap: Trap, memory: _Memory) -> list[Catch]:
    """The store is not locked while photos are matched, so that new ones can come in."""
    with store.reading():
        if not (mark := _stale_mark(store, trap)):
            return _stored(store, trap)
        trap = trap_named(store, trap.key)
        photos, events = photos_of(store, trap), [event[:2] for event in events_of(store, trap)]
        history = _History(trap, photos, [trap.seconds(row["time"]) for row in photos], events)
        cards, first = _closed_cards(store, history)
        catches = [
            *(catch for catch in _stored(store, trap) if catch.card in cards),
            *new_catch.typed_in(store, trap, events),
            *new_catch.uncounted(trap, photos),
        ]
        open_photos = {
            (row["id"], row["revision"], row["side"], time): row
            for row, time in zip(photos, history.times, strict=True)
            if row["status"] == "ok" and (first.start is None or time > first.start)
        }
        shots = {k: memory.shots.get(k) or shot_of(store, trap, p) for k, p in open_photos.items()}
    followed, memory.followed = memory.followed, {}  # half-done work must not be remembered
    if trap.kind == "emptied":
        catches += new_catch.in_emptied_trap(list(shots.values()), history.times, events)
    else:
        found = spells(list(shots.values()), events, followed, first)
        catches += new_catch.on_cards(found)
        for spell, until in zip(found, resumable(found), strict=True):
            seal = until and history.digest(until)
            cards.setdefault(spell.card, (spell.card, spell.start, until, seal))
    memory.shots, memory.followed = shots, followed
    catches.sort(key=lambda row: (row.time, row.side == "back", row.photo or "", row.class_))
    with suppress(StoreFault):  # a store on a full or read-only disk can still be read
        _save(store, trap, mark, catches, cards.values())
    return catches


def _save(
    store: Store, trap: Trap, mark: int, catches: Sequence[Catch], cards: Iterable[Sequence[Any]]
) -> None:
    with store.writing():
        if _stale_mark(store, trap):
            for table in ("catches", "cards"):
                store.run(f"DELETE FROM {table} WHERE trap = ?", trap.key)
            store.run_each(
                f"INSERT INTO catches (trap, number, {COLUMNS}) "
                f"VALUES (?, ?{', ?' * len(Catch._fields)})",
                ((trap.key, number, *catch) for number, catch in enumerate(catches)),
            )
            rows = ((trap.key, *card) for card in cards)
            store.run_each("INSERT INTO cards VALUES (?, ?, ?, ?, ?)", rows)
            store.run("UPDATE traps SET stale = 0 WHERE (key, stale) = (?, ?)", trap.key, mark)


def _closed_cards(store: Store, history: _History) -> tuple[dict[int, Sequence[Any]], Spell]:
    """The stored rows of the cards that nothing has changed, and the card to go on from."""
    rows = store.run(
        "SELECT number, start, until, seal FROM cards WHERE trap = ? ORDER BY number",
        history.trap.key,
    )
    for index, (number, start, until, seal) in reversed(list(enumerate(rows))):
        if seal and seal == history.digest(until):
            return {row[0]: row for row in rows[:index]}, Spell(number, start)
    return {}, Spell(1, None)
