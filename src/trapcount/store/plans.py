"""A site's plan: its drawing, and where its traps are on it."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from trapcount.store.database import Store

Spot = tuple[float, float]
"""Shares of the plan's width and height, from its top left."""


class Drawing(NamedTuple):
    digest: str
    width: int
    height: int


def drawing_of(store: Store, site: int) -> Drawing | None:
    rows = store.run("SELECT digest, width, height FROM plans WHERE site = ?", site)
    return Drawing(*rows[0]) if rows else None


def picture_of_drawing(store: Store, site: int) -> bytes | None:
    """As WebP."""
    rows = store.run("SELECT picture FROM plans WHERE site = ?", site)
    return rows[0][0] if rows else None


def put_drawing(store: Store, site: int, picture: bytes, width: int, height: int) -> None:
    drawing = Drawing(hashlib.sha256(picture).hexdigest()[:16], width, height)
    store.put("plans", {"site": site, "picture": picture, **drawing._asdict()})


def remove_drawing(store: Store, site: int) -> None:
    store.run("DELETE FROM plans WHERE site = ?", site)


def spots_of(store: Store, site: int) -> dict[int, Spot]:
    """By trap. One that has moved to another site has left its spot."""
    rows = store.run(
        "SELECT trap, x, y FROM spots JOIN traps ON (trap, spots.site) = (id, traps.site) "
        "WHERE spots.site = ?",
        site,
    )
    return {trap: (x, y) for trap, x, y in rows}


def hand_over(store: Store, source: int, target: int) -> None:
    """Give a site's plan to one that has none. Spots mean nothing on another plan."""
    if not drawing_of(store, target) and not spots_of(store, target):
        for table in ("plans", "spots"):
            store.run(f"UPDATE {table} SET site = ? WHERE site = ?", target, source)


def put_spots(store: Store, site: int, spots: Mapping[int, Spot | None]) -> None:
    """None takes a trap off the plan."""
    with store.writing():
        for trap, spot in spots.items():
            if spot:
                store.put("spots", {"trap": trap, "site": site, "x": spot[0], "y": spot[1]})
            else:
                store.run("DELETE FROM spots WHERE trap = ?", trap)
