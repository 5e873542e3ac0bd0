"""New catches: worked out from a trap's whole history, so the order of ingesting cannot matter."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from trapcount.boxes import areas
from trapcount.choices import EventKind
from trapcount.detect.finder import Region
from trapcount.monitor.cards import Followed, spells
from trapcount.monitor.photos import photos_of, shot_of
from trapcount.monitor.store import Store
from trapcount.monitor.surface import Shot
from trapcount.monitor.traps import Trap, all_traps, events_of, key_of, trap_named

DAY = 86_400
FULL_SHARE = 0.35
"""A card with this much of it under boxes catches fewer insects, and hides those that it does."""
REMEMBERED_TRAPS = 200
Status = Literal["ok", "baseline", "full", "unusable", "failed"]


class Catch(NamedTuple):
    """One class in one photo or typed count. Times are seconds since 1970."""

    time: float
    since: float | None
    """When the exposure began. None for a baseline, or a photo that was not counted."""
    class_: str
    """The class's key."""
    on_card: int | None
    new: int | None
    status: Status
    card: int | None = None
    side: str | None = None
    photo: str | None = None
    """The photo's id; None for a typed count."""
    error: float = 0.0
    """The expected error, as a share of the count."""
    fresh: bytes = b""

    @property
    def new_boxes(self) -> list[int]:
        """The numbers, among the photo's boxes, of the new insects."""
        return np.frombuffer(self.fresh, "<i4").tolist()

    @property
    def days(self) -> float | None:
        return (
            None
            if self.since is None or self.since >= self.time
            else (self.time - self.since) / DAY
        )


COLUMNS = [name.rstrip("_") for name in Catch._fields]


@dataclass
class _Memory:
    """What a running program has worked out for a trap: its next photo costs only its own time."""

    shots: dict[Any, Shot] = field(default_factory=dict)
    followed: Followed = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(REMEMBERED_TRAPS)
def _memory(_store: Path, _trap: str) -> _Memory:
    return _Memory()


def catches_of(store: Store, trap: Trap) -> list[Catch]:
    """In order of time, and up to date with everything stored."""
    if _stale_mark(store, trap):
        memory = _memory(store.folder, trap.key)
        with memory.lock:
            _refresh(store, trap, memory)
    stored = store.run(
        f"SELECT {', '.join(COLUMNS)} FROM catches WHERE trap = ? ORDER BY number", trap.key
    )
    return [Catch(*row) for row in stored]


def all_catches(store: Store) -> dict[Trap, list[Catch]]:
    return {trap: catches_of(store, trap) for trap in all_traps(store)}


def _stale_mark(store: Store, trap: Trap) -> int:
    return int(store.run("SELECT stale FROM traps WHERE key = ?", trap.key)[0][0])


def _refresh(store: Store, trap: Trap, memory: _Memory) -> None:
    """The store is not locked while photos are matched, so that new ones can come in."""
    with store.reading():
        if not (mark := _stale_mark(store, trap)):
            return
        trap = trap_named(store, trap.key)
        photos, events = photos_of(store, trap), [event[:2] for event in events_of(store, trap)]
        typed = list(_typed(store, trap, events))
        keys = {
            (p["id"], p["revision"], p["side"], trap.timezone): p
            for p in photos
            if p["status"] == "ok"
        }
        shots = {key: memory.shots.get(key) or shot_of(store, trap, p) for key, p in keys.items()}
    followed, memory.followed = memory.followed, {}  # half-done work must not be remembered
    catches, starts = _from_photos(trap, photos, list(shots.values()), events, followed)
    memory.shots, memory.followed = shots, followed
    catches += typed
    catches.sort(key=lambda row: (row.time, row.side == "back", row.photo or "", row.class_))
    with store.writing():
        if _stale_mark(store, trap):
            for table in ("catches", "cards"):
                store.run(f"DELETE FROM {table} WHERE trap = ?", trap.key)
            store.run_each(
                f"INSERT INTO catches (trap, number, {', '.join(COLUMNS)}) "
                f"VALUES (?, ?{', ?' * len(COLUMNS)})",
                ((trap.key, number, *catch) for number, catch in enumerate(catches)),
            )
            store.run_each(
                "INSERT INTO cards VALUES (?, ?, ?)", ((trap.key, *card) for card in starts.items())
            )
            store.run("UPDATE traps SET stale = 0 WHERE (key, stale) = (?, ?)", trap.key, mark)


def _from_photos(
    trap: Trap,
    photos: Sequence[sqlite3.Row],
    shots: Sequence[Shot],
    events: Sequence[tuple[float, EventKind]],
    followed: Followed,
) -> tuple[list[Catch], dict[int, float | None]]:
    """The catches, and when each card was put out."""
    errors = {p["id"]: 0.0 if p["corrected"] else p["count_error"] or 0.0 for p in photos}
    catches = [
        Catch(trap.seconds(p["time"]), None, key_of(name), None, None, p["status"], photo=p["id"])
        for p in photos
        if p["status"] != "ok"
        for name in json.loads(p["classes"])
    ]
    starts: dict[int, float | None] = {}
    if trap.kind == "emptied":
        emptyings = np.sort([*(trap.seconds(p["time"]) for p in photos), *_cleanings(events)])
        for shot in shots:
            earlier = int(np.searchsorted(emptyings, shot.time))
            since = float(emptyings[earlier - 1]) if earlier else None
            boxes = np.flatnonzero(shot.found.scores >= shot.threshold).tolist()
            everything = {box: shot.names[shot.found.classes[box]] for box in boxes}
            catches += _rows(shot, everything, since, errors[shot.id])
        return catches, starts
    for spell in spells(shots, events, followed):
        starts.setdefault(spell.card, spell.start)
        for surface in spell.surfaces:
            since, side = spell.start, spell.side_of(surface)
            for shot, new in zip(surface.shots, surface.new_by_shot(), strict=True):
                rows = _rows(shot, new, since, errors[shot.id])
                catches += [row._replace(card=spell.card, side=side) for row in rows]
                since = shot.time
    return catches, starts


def _cleanings(events: Sequence[tuple[float, EventKind]]) -> list[float]:
    return [time for time, kind in events if kind in ("card-changed", "insects-removed")]


def _rows(shot: Shot, new: dict[int, str], since: float | None, error: float) -> Iterator[Catch]:
    counted = shot.counted
    on_card = dict(zip(shot.names, np.bincount(counted.classes).tolist(), strict=False))
    full = (
        len(counted) >= 50
        and areas(counted.boxes).sum() > FULL_SHARE * Region(shot.outline.astype(np.float32)).area
    )
    status: Status = "full" if full else "baseline" if since is None else "ok"
    for name in dict.fromkeys([*shot.names, *new.values()]):
        fresh = np.array(sorted(box for box in new if new[box] == name), "<i4")
        head = shot.time, since, name, on_card.get(name, 0), len(fresh), status
        yield Catch(*head, photo=shot.id, error=error, fresh=fresh.tobytes())


def _typed(store: Store, trap: Trap, events: Sequence[tuple[float, EventKind]]) -> Iterator[Catch]:
    """A running total that dips is a miscount; one that more than halves is a new card."""
    rows = store.run("SELECT * FROM typed_counts WHERE trap = ?", trap.key)
    rows.sort(key=lambda row: (row["class"], trap.seconds(row["time"])))
    cleanings = _cleanings(events)
    for class_, series in groupby(rows, lambda row: row["class"]):
        last, most = None, 0
        for row in series:
            time, count = trap.seconds(row["time"]), row["count"]
            cleaned = [
                moment for moment in cleanings if moment < time and (last is None or moment >= last)
            ]
            if cleaned or not row["running"] or count < most / 2:
                most = 0
            since = time - row["days"] * DAY if row["days"] else max(cleaned, default=last)
            status: Status = "baseline" if since is None else "ok"
            yield Catch(time, since, class_, count, max(0, count - most), status)
            last, most = time, max(most, count)
