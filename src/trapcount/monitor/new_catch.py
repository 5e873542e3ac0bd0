"""What is newly caught in each photo and typed count of one trap."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from trapcount.core.boxes import areas
from trapcount.core.choices import EventKind
from trapcount.detect.finder import Region
from trapcount.monitor.cards import Spell
from trapcount.monitor.store import Store
from trapcount.monitor.surface import Shot
from trapcount.monitor.traps import Trap, key_of

DAY = 86_400
FULL_SHARE = 0.35
"""A card with this much of it under boxes catches fewer insects, and hides those that it does."""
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


Events = Sequence[tuple[float, EventKind]]


def uncounted(trap: Trap, photos: Sequence[sqlite3.Row]) -> list[Catch]:
    return [
        Catch(trap.seconds(p["time"]), None, key_of(name), None, None, p["status"], photo=p["id"])
        for p in photos
        if p["status"] != "ok"
        for name in json.loads(p["classes"])
    ]


def in_emptied_trap(
    shots: Sequence[Shot], visits: Sequence[float], events: Events
) -> Iterator[Catch]:
    """Each photo is all new since the visit before it, whether or not that one was counted."""
    emptyings = np.sort([*visits, *_cleanings(events)])
    for shot in shots:
        earlier = int(np.searchsorted(emptyings, shot.time))
        boxes = np.flatnonzero(shot.found.scores >= shot.threshold).tolist()
        everything = {box: shot.names[shot.found.classes[box]] for box in boxes}
        yield from _rows(shot, everything, float(emptyings[earlier - 1]) if earlier else None)


def on_cards(spells: Sequence[Spell]) -> Iterator[Catch]:
    for spell in spells:
        for surface in spell.surfaces:
            since, side = spell.start, spell.side_of(surface)
            for shot, new in zip(surface.shots, surface.new_by_shot(), strict=True):
                for row in _rows(shot, new, since):
                    yield row._replace(card=spell.card, side=side)
                since = shot.time


def _cleanings(events: Events) -> list[float]:
    return [time for time, kind in events if kind in ("card-changed", "insects-removed")]


def _rows(shot: Shot, new: dict[int, str], since: float | None) -> Iterator[Catch]:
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
        yield Catch(*head, photo=shot.id, error=shot.error, fresh=fresh.tobytes())


def typed_in(store: Store, trap: Trap, events: Events) -> Iterator[Catch]:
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
