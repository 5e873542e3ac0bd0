"""What has been worked out from a trap's photos: views, insects, and where to go on from."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from trapcount.core.choices import Question, Side
from trapcount.core.errors import Missing
from trapcount.store.database import AMONG, Store


class StoredView(NamedTuple):
    """What one counted photo shows. `trapcount.track.follower.Placed` explains the fields."""

    photo: str
    trap: int
    check_time: int
    card: int
    side: int
    label: Side | None
    role: Literal["main", "other"]
    since: int | None
    question: Question | None
    inferred: bool
    full: bool
    totals: list[list[int]]
    """Rows of taxon, insects and new insects."""


class StoredInsect(NamedTuple):
    id: int | None
    """It lasts through later photos, earlier ones that arrive late, and recounts."""
    trap: int
    card: int
    track: int
    state: Literal["tentative", "confirmed", "refused", "dismissed"]
    taxon: int
    named: bool
    """Whether a person gave the taxon."""
    new: bool
    time: int
    photo: str
    """The first in which it counts; the box is in its upright pixels."""
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2

    @property
    def size(self) -> float:
        """Its box's longer side, in pixels."""
        return max(self.x2 - self.x1, self.y2 - self.y1)


class Checkpoint(NamedTuple):
    checks: int
    digest: str
    follower: str


def views_of(store: Store, trap: int) -> dict[str, StoredView]:
    rows = store.run(f"SELECT {', '.join(StoredView._fields)} FROM views WHERE trap = ?", trap)
    totals = json.loads(f"[{','.join(row[-1] for row in rows)}]")
    return {r[0]: StoredView._make((*r[:-1], own)) for r, own in zip(rows, totals, strict=True)}


def sightings_on(store: Store, trap: int, card: int) -> dict[str, bytes]:
    query = "SELECT photo, rows FROM sightings JOIN views USING (photo) WHERE (trap, card) = (?, ?)"
    return dict(store.run(query, trap, card))


def put_views(
    store: Store,
    views: Iterable[StoredView],
    sightings: dict[str, bytes],
    gone: Iterable[StoredView],
) -> None:
    store.run_each("DELETE FROM views WHERE (photo, trap) = (?, ?)", (view[:2] for view in gone))
    store.put("views", *(view._asdict() | {"totals": json.dumps(view.totals)} for view in views))
    store.put("sightings", *({"photo": photo, "rows": rows} for photo, rows in sightings.items()))


def checkpoint_digests(store: Store, trap: int) -> dict[int, str]:
    return dict(store.run("SELECT checks, digest FROM checkpoints WHERE trap = ?", trap))


def checkpoint(store: Store, trap: int, checks: int) -> str:
    query = "SELECT follower FROM checkpoints WHERE (trap, checks) = (?, ?)"
    return str(store.run(query, trap, checks)[0][0])


def put_checkpoints(
    store: Store, trap: int, new: Sequence[Checkpoint], kept: Iterable[int]
) -> None:
    store.run(
        f"DELETE FROM checkpoints WHERE trap = ? AND checks NOT {AMONG}",
        *(trap, json.dumps(list(kept))),
    )
    store.put("checkpoints", *(point._asdict() | {"trap": trap} for point in new))


def mark_followed(store: Store, trap: int) -> None:
    store.run("UPDATE traps SET stale = 0 WHERE id = ?", trap)


def insects_from(store: Store, trap: int, card: int) -> list[StoredInsect]:
    """Those on this card and on all later ones."""
    return _insects(store, "trap = ? AND card >= ?", trap, card)


def insects_on(store: Store, trap: int, card: int) -> list[StoredInsect]:
    return _insects(store, "(trap, card) = (?, ?)", trap, card)


def insect_ids(store: Store, trap: int, card: int) -> dict[int, int]:
    """By track."""
    return dict(store.run("SELECT track, id FROM insects WHERE (trap, card) = (?, ?)", trap, card))


def insect_with(store: Store, id_: int) -> StoredInsect:
    if not (found := _insects(store, "id = ?", id_)):
        raise Missing(f"No insect {id_} in the store.")
    return found[0]


def find_insects(
    store: Store,
    *,
    site: int | None = None,
    trap: int | None = None,
    taxon: int | None = None,
    start: int | None = None,
    end: int | None = None,
    refused: bool = False,
    after: int = 0,
    most: int = 1000,
) -> list[StoredInsect]:
    """A page in order of id, from the id ``after`` on. The times are of its first photo."""
    filters: dict[str, Any] = {
        "trap IN (SELECT id FROM traps WHERE site = ?)": site,
        "trap = ?": trap,
        "taxon = ?": taxon,
        "time >= ?": start,
        "time < ?": end,
        "(state IN ('refused', 'dismissed')) = ?": refused,
        "id > ?": after,
    }
    given = {test: value for test, value in filters.items() if value is not None}
    return _insects(store, f"{' AND '.join(given)} ORDER BY id LIMIT ?", *given.values(), most)


def put_insects(store: Store, insects: Sequence[StoredInsect], gone: Iterable[int | None]) -> None:
    store.run_each("DELETE FROM insects WHERE id = ?", ((id_,) for id_ in gone))
    store.put("insects", *(insect._asdict() for insect in insects))


def _insects(store: Store, where: str, *values: object) -> list[StoredInsect]:
    query = f"SELECT {', '.join(StoredInsect._fields)} FROM insects WHERE {where}"
    return list(map(StoredInsect._make, store.run(query, *values)))
