"""New catches: worked out from a trap's whole history, so the order of ingesting cannot matter."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import cv2
import numpy as np

from trapcount.boxes import Detections, areas
from trapcount.choices import EventKind
from trapcount.detect.finder import Region
from trapcount.monitor.cards import spells
from trapcount.monitor.store import Store
from trapcount.monitor.surface import Shot
from trapcount.monitor.traps import Trap, all_traps, events_of, key_of, trap_named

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

    @property
    def days(self) -> float | None:
        return (
            None
            if self.since is None or self.since >= self.time
            else (self.time - self.since) / DAY
        )


def catches_of(store: Store, trap: Trap) -> list[Catch]:
    """In order of time, and up to date with everything stored."""
    columns = [name.rstrip("_") for name in Catch._fields]
    if _is_stale(store, trap):
        with store.writing():
            if _is_stale(store, trap):
                catches, starts = _work_out(store, trap_named(store, trap.key))
                for table in ("catches", "cards"):
                    store.run(f"DELETE FROM {table} WHERE trap = ?", trap.key)
                rows = (dict(zip(columns, catch, strict=True)) for catch in catches)
                store.put(
                    "catches",
                    *({"trap": trap.key, "number": n, **row} for n, row in enumerate(rows)),
                )
                store.put(
                    "cards",
                    *({"trap": trap.key, "number": n, "start": s} for n, s in starts.items()),
                )
                store.run("UPDATE traps SET stale = 0 WHERE key = ?", trap.key)
    stored = store.run(
        f"SELECT {', '.join(columns)} FROM catches WHERE trap = ? ORDER BY number", trap.key
    )
    return [Catch(*row) for row in stored]


def all_catches(store: Store) -> dict[Trap, list[Catch]]:
    return {trap: catches_of(store, trap) for trap in all_traps(store)}


def _is_stale(store: Store, trap: Trap) -> bool:
    return bool(store.run("SELECT stale FROM traps WHERE key = ?", trap.key)[0][0])


def photos_of(store: Store, trap: Trap) -> list[sqlite3.Row]:
    rows = store.run(
        "SELECT photos.*, models.name AS model_name, classes, min_score, count_error "
        "FROM photos JOIN models ON model = models.id WHERE trap = ?",
        trap.key,
    )
    return sorted(
        rows, key=lambda row: (trap.seconds(row["time"]), row["side"] == "back", row["id"])
    )


def shot_of(store: Store, trap: Trap, photo: sqlite3.Row) -> Shot:
    rows = store.run(
        "SELECT x1, y1, x2, y2, score, class FROM detections WHERE photo = ?", photo["id"]
    )
    names = tuple(
        dict.fromkeys([*map(key_of, json.loads(photo["classes"])), *(row[5] for row in rows)])
    )
    found = Detections.of(
        [row[:4] for row in rows], [row[4] for row in rows], [names.index(row[5]) for row in rows]
    )
    corners = [point for outline in json.loads(photo["outlines"]) for point in outline]
    frame = Region.of((0, 0, photo["width"], photo["height"])).outline
    outline = cv2.convexHull(np.array(corners, np.float32)).reshape(-1, 2) if corners else frame
    threshold = float(np.float32(photo["min_score"]))
    time = trap.seconds(photo["time"])
    return Shot(
        photo["id"],
        time,
        photo["side"],
        found,
        names,
        threshold,
        outline.astype(float),
        photo["corrected"],
    )


def _work_out(store: Store, trap: Trap) -> tuple[list[Catch], dict[int, float | None]]:
    """The trap's catches, and when each card was put out."""
    photos, events = photos_of(store, trap), [event[:2] for event in events_of(store, trap)]
    shots = [shot_of(store, trap, photo) for photo in photos if photo["status"] == "ok"]
    errors = {
        photo["id"]: 0.0 if photo["corrected"] else photo["count_error"] or 0.0 for photo in photos
    }
    catches = [
        Catch(
            trap.seconds(photo["time"]),
            None,
            key_of(name),
            None,
            None,
            photo["status"],
            photo=photo["id"],
        )
        for photo in photos
        if photo["status"] != "ok"
        for name in json.loads(photo["classes"])
    ]
    starts: dict[int, float | None] = {}
    if trap.kind == "emptied":
        emptyings = np.sort(
            [*(trap.seconds(photo["time"]) for photo in photos), *_cleanings(events)]
        )
        for shot in shots:
            earlier = int(np.searchsorted(emptyings, shot.time))
            since = float(emptyings[earlier - 1]) if earlier else None
            catches += _rows(shot, _on_card(shot), since, errors[shot.id])
    else:
        for spell in spells(shots, events):
            starts.setdefault(spell.card, spell.start)
            for surface in spell.surfaces:
                since = spell.start
                for shot, new in zip(surface.shots, surface.new_by_shot(), strict=True):
                    rows = _rows(shot, new, since, errors[shot.id])
                    catches += [
                        row._replace(card=spell.card, side=spell.side_of(surface)) for row in rows
                    ]
                    since = shot.time
    catches += _typed(store, trap, events)
    return sorted(
        catches, key=lambda row: (row.time, row.side == "back", row.photo or "", row.class_)
    ), starts


def _cleanings(events: Sequence[tuple[float, EventKind]]) -> list[float]:
    return [time for time, kind in events if kind in ("card-changed", "insects-removed")]


def _on_card(shot: Shot) -> Counter[str]:
    return Counter(
        shot.names[index] for index in shot.found.classes[shot.found.scores >= shot.threshold]
    )


def _rows(shot: Shot, new: Counter[str], since: float | None, error: float) -> list[Catch]:
    covered = areas(shot.found.boxes[shot.found.scores >= shot.threshold]).sum()
    on_card = _on_card(shot)
    full = covered > FULL_SHARE * shot.pattern.extent**2 and on_card.total() >= 50
    status: Status = "full" if full else "baseline" if since is None else "ok"
    return [
        Catch(shot.time, since, name, on_card[name], new[name], status, photo=shot.id, error=error)
        for name in dict.fromkeys([*shot.names, *new])
    ]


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
