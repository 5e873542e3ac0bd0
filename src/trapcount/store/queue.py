"""The order in which photos are reviewed: those with the most doubtful boxes first."""

from typing import NamedTuple

from trapcount.store.boxes import DOUBT_PRIOR
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto, photo_with

WAITING = "status = 'ok' AND NOT reviewed AND trap IS NOT NULL"
ORDER = "-doubt, id"
"""Reviewing a photo leaves its place as it is, so there is always one that comes after it."""


class Place(NamedTuple):
    number: int | None
    """From 1; None for a photo that is not waiting."""
    total: int
    following: str | None


def totals(store: Store) -> tuple[int, int]:
    """The photos that wait, and those that are reviewed."""
    query = (
        f"SELECT count(*) FILTER (WHERE {WAITING}), count(*) FILTER (WHERE reviewed) FROM photos"
    )
    return store.run(query)[0]


def listed(store: Store, reviewed: bool, skip: int, most: int) -> list[StoredPhoto]:
    """Those that wait, in order; or the ``reviewed``, the latest first."""
    which = "reviewed ORDER BY time DESC, id" if reviewed else f"{WAITING} ORDER BY {ORDER}"
    rows = store.run(f"SELECT id FROM photos WHERE {which} LIMIT ? OFFSET ?", most, skip)
    return [photo_with(store, id_) for (id_,) in rows]


def place_of(store: Store, photo: StoredPhoto) -> Place:
    own = -photo.doubt, photo.id
    [(total, before, waits)] = store.run(
        f"SELECT count(*), total(({ORDER}) < (?, ?)), max(id = ?) FROM photos WHERE {WAITING}",
        *(*own, photo.id),
    )
    later = store.run(
        f"SELECT id FROM photos WHERE {WAITING} AND ({ORDER}) > (?, ?) ORDER BY {ORDER} LIMIT 1",
        *own,
    )
    return Place(int(before) + 1 if waits else None, total, later[0][0] if later else None)


def close_calls(photo: StoredPhoto) -> int:
    """About how many of its boxes score near the least score, on either side of it."""
    return round(photo.doubt * ((photo.found or 0) + DOUBT_PRIOR))
