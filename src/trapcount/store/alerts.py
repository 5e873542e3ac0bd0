"""The alerts that have fired, and which of them are still to be shown or posted."""

import time
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from trapcount.store.database import Store


class Alert(NamedTuple):
    key: str
    """The same for as long as it is the same alert, whatever is renamed."""
    time: str
    rule: str
    place: str
    message: str


COLUMNS = ", ".join(Alert._fields)


def fired(store: Store) -> list[Alert]:
    rows = store.run(f"SELECT {COLUMNS} FROM alerts WHERE NOT muted ORDER BY time, key")
    return list(map(Alert._make, rows))


def record(store: Store, alerts: Iterable[Alert], to_post: bool) -> None:
    with store.writing():
        store.put("alerts", *(alert._asdict() | {"unsent": to_post} for alert in alerts), keep=True)


def mute(store: Store, alerts: Iterable[Alert]) -> None:
    """These never fire, unless they have already."""
    with store.writing():
        store.put("alerts", *(a._asdict() | {"shown": 1, "muted": 1} for a in alerts), keep=True)


def hand_over(store: Store, kind: Literal["trap", "site"], source: int, target: int) -> None:
    """When two places are merged, what has fired for either does not fire again."""
    old, new = (f'["{kind}", {id_},' for id_ in (source, target))
    store.run(
        "UPDATE OR IGNORE alerts SET key = ?2 || substr(key, length(?1) + 1) "
        "WHERE substr(key, 1, length(?1)) = ?1",
        *(old, new),
    )


def show_new(store: Store, show: Callable[[Alert], None]) -> list[Alert]:
    """Those that nobody has been shown. If showing fails, they are still new."""
    with store.writing():
        rows = store.run(f"SELECT {COLUMNS} FROM alerts WHERE NOT shown ORDER BY time, key")
        new = list(map(Alert._make, rows))
        for alert in new:
            show(alert)
        store.run("UPDATE alerts SET shown = 1 WHERE NOT shown")
    return new


def post_owed(store: Store, post: Callable[[Alert], None], claim_seconds: int) -> None:
    """Each alert is claimed for a while, so that no other program posts it and none must wait."""
    while owed := store.run(
        "UPDATE alerts SET unsent = ? WHERE key = (SELECT key FROM alerts "
        f"WHERE unsent BETWEEN 1 AND ? ORDER BY time, key LIMIT 1) RETURNING {COLUMNS}",
        *(int(time.time()) + claim_seconds, time.time()),
    ):
        alert, unsent = Alert(*owed[0]), 1
        try:
            post(alert)
            unsent = 0
        finally:
            store.run("UPDATE alerts SET unsent = ? WHERE key = ?", unsent, alert.key)
