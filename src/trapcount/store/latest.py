"""What was entered at some traps, the latest first, a page at a time."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from trapcount.core.clock import DAY
from trapcount.store.database import AMONG, Store
from trapcount.store.entries import Count, Event
from trapcount.store.photos import StoredPhoto
from trapcount.store.traps import Trap


class Page(NamedTuple):
    most: int = -1
    skip: int = 0
    since: int = -(2**63)
    """Nothing before this time. A mistyped year may lie before 1970."""


def _rows(store: Store, table: str, where: str, page: Page, *ids: Collection[object]) -> list[Any]:
    wanted = f"SELECT rowid FROM {table} WHERE ({where}) AND time >= ?"
    return store.run(
        f"SELECT * FROM {table} WHERE rowid IN "
        f"({wanted} ORDER BY time DESC, rowid DESC LIMIT ? OFFSET ?) "
        "ORDER BY time DESC, rowid DESC",
        *(json.dumps(list(some)) for some in ids),
        *(page.since, page.most, page.skip),
    )


def photos(store: Store, traps: Sequence[Trap], page: Page) -> list[StoredPhoto]:
    rows = _rows(store, "photos", f"trap {AMONG}", page, [trap.id for trap in traps])
    return list(map(StoredPhoto._make, rows))


def counts(store: Store, traps: Sequence[Trap], page: Page) -> list[Count]:
    rows = _rows(store, "counts", f"trap {AMONG}", page, [trap.id for trap in traps])
    return list(map(Count._make, rows))


def events(
    store: Store, traps: Sequence[Trap], page: Page, sites: Collection[int | None] = ()
) -> list[Event]:
    """With the treatments of these whole ``sites``."""
    where, ids = f"trap {AMONG} OR site {AMONG}", [trap.id for trap in traps]
    return list(map(Event._make, _rows(store, "events", where, page, ids, sites)))


def days_checked(store: Store, traps: Sequence[Trap], page: Page) -> list[tuple[int, int]]:
    """Each trap's id with each day, counted from 1970, on which it has a photo or a count."""
    ids = json.dumps([trap.id for trap in traps])
    days = " UNION ".join(
        f"SELECT DISTINCT trap, time / {DAY} FROM {table} WHERE trap {AMONG}"
        for table in ("photos", "counts")
    )
    return store.run(f"{days} ORDER BY 2 DESC, 1 LIMIT ? OFFSET ?", ids, ids, page.most, page.skip)


def days_asking(
    store: Store, traps: Sequence[Trap], questions: Collection[str | None]
) -> list[tuple[int, int]]:
    """The same, but every day on which a check began that has one of these questions."""
    return store.run(
        f"SELECT DISTINCT trap, check_time / {DAY} FROM views "
        f"WHERE question {AMONG} AND +trap {AMONG} ORDER BY 2 DESC, 1",
        *(json.dumps(list(questions)), json.dumps([trap.id for trap in traps])),
    )


def photo_before(store: Store, trap: Trap, id_: str) -> StoredPhoto | None:
    """The trap's last counted photo before this one."""
    rows = store.run(
        "SELECT * FROM photos WHERE trap = ? AND status = 'ok' "
        "AND time < (SELECT time FROM photos WHERE id = ?) ORDER BY time DESC LIMIT 1",
        *(trap.id, id_),
    )
    return StoredPhoto._make(rows[0]) if rows else None


def last_times(store: Store) -> dict[int, int]:
    """By trap, the time of its last usable photo or count; 0 if it has none."""
    photo = "SELECT time FROM photos WHERE trap = traps.id AND status = 'ok' ORDER BY time DESC"
    count = "SELECT max(time) FROM counts WHERE trap = traps.id"
    return dict(
        store.run(f"SELECT id, max(coalesce(({photo}), 0), coalesce(({count}), 0)) FROM traps")
    )


def insects_shown(store: Store, shown: Sequence[StoredPhoto]) -> dict[str, int | None]:
    """By photo, with people's rulings, as of the last time that its trap was followed."""
    ids = json.dumps([photo.id for photo in shown])
    rows = store.run(f"SELECT photo, totals FROM views WHERE photo {AMONG}", ids)
    followed = {id_: sum(row[1] for row in json.loads(totals)) for id_, totals in rows}
    return {photo.id: followed.get(photo.id, photo.found) for photo in shown}
