"""Choosing among all of a store's insects. There may be hundreds of thousands."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trapcount.core.boxes import Ints
from trapcount.store.database import AMONG, Store
from trapcount.store.looks import GIVEN

OWN = "iif(state IN ('refused', 'dismissed'), -1, taxon)"
"""What an insect is counted as."""
SUGGESTED = "(SELECT nullif(suggested, 0) FROM looks WHERE id = look)"
PIXELS = "max(x2 - x1, y2 - y1)"


class Filters(NamedTuple):
    site: int | None = None
    trap: int | None = None
    start: int | None = None
    end: int | None = None
    """The times are of its first photo."""
    name: int | None = None
    """The taxon that was given or is suggested, or -1 for not an insect."""
    given: bool | None = None
    shortest: float | None = None
    longest: float | None = None
    unit: Literal["mm", "px"] = "mm"


class Entry(NamedTuple):
    id: int
    look: int
    taxon: int
    """-1 if it is not counted as an insect."""
    given: bool
    trap: int
    time: int
    photo: str
    pixels: float
    length: float | None


def looks_where(store: Store, filters: Filters) -> Ints:
    """The looks of the insects that pass, in order."""
    size = "length" if filters.unit == "mm" else PIXELS
    tests = {
        "trap IN (SELECT id FROM traps WHERE site = ?)": filters.site,
        "trap = ?": filters.trap,
        "time >= ?": filters.start,
        "time < ?": filters.end,
        f"{GIVEN} = ?": filters.given,
        f"{size} >= ?": filters.shortest,
        f"{size} <= ?": filters.longest,
        f"iif({GIVEN}, {OWN}, coalesce({SUGGESTED}, {OWN})) = ?": filters.name,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    query = f"SELECT json_group_array(look) FROM insects WHERE {' AND '.join(['+look', *given])}"
    return np.sort(np.array(json.loads(store.run(query, *given.values())[0][0]), int))


def looks_of(store: Store, insects: Sequence[int]) -> list[int]:
    query = f"SELECT look FROM insects WHERE id {AMONG} AND +look NOT NULL"
    return [look for (look,) in store.run(query, json.dumps(insects))]


def least_sure(store: Store, looks: Ints, most: int) -> list[int]:
    """Those of these looks whose stored suggestions score lowest."""
    rows = store.run(
        "SELECT value FROM json_each(?) JOIN looks ON looks.id = value ORDER BY score LIMIT ?",
        *(json.dumps(looks.tolist()), most),
    )
    return [row[0] for row in rows]


def entries(store: Store, looks: Sequence[int]) -> list[Entry]:
    """The insects that have these looks, in their order."""
    rows = store.run(
        f"SELECT insects.id, look, {OWN}, {GIVEN}, trap, time, photo, {PIXELS}, length "
        "FROM json_each(?) JOIN insects ON look = value GROUP BY key ORDER BY key",
        json.dumps(looks),
    )
    return list(map(Entry._make, rows))


def sketches_after(store: Store, look: int, width: int) -> tuple[Ints, NDArray[np.int8]]:
    """Those of all later looks. Ids only grow, and a look never changes."""
    rows = store.run("SELECT look, sketch FROM sketches WHERE look > ? ORDER BY look", look)
    values = np.frombuffer(b"".join([row[1] for row in rows]), np.int8)
    return np.array([row[0] for row in rows], int), values.reshape(len(rows), width)


def totals(store: Store) -> dict[int, tuple[int, int]]:
    """By what they are counted as: the insects that a person has named, and the others."""
    rows = store.run(f"SELECT {OWN} AS own, sum({GIVEN}), count(*) FROM insects GROUP BY own")
    return {taxon: (given, all_ - given) for taxon, given, all_ in rows}


def unseen(store: Store) -> int:
    """How many insects have no look."""
    return int(store.run("SELECT count(*) FROM insects WHERE look IS NULL")[0][0])


def has_lengths(store: Store) -> bool:
    return bool(store.run("SELECT 1 FROM insects WHERE length NOT NULL LIMIT 1"))


def has_insects(store: Store) -> bool:
    return bool(store.run("SELECT 1 FROM insects LIMIT 1"))
