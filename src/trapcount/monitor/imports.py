"""Traps, typed counts and measurements from CSV. A file is stored whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from trapcount.core.errors import StoreError, TrapcountError
from trapcount.monitor.store import Store
from trapcount.monitor.tables import Table
from trapcount.monitor.traps import key_of, mark_stale, set_class, set_trap, site_named, trap_named

TRAP = {"trap": ("trap_id", "trap_name", "id", "name")}
DATE = {"date": ("time", "day", "datetime", "date_time", "timestamp")}
TRAP_NUMBERS = {
    "latitude": ("lat",),
    "longitude": ("lon", "lng", "long"),
    "card_width": ("width", "card_width_cm"),
    "card_height": ("height", "card_height_cm"),
    "threshold": (),
}
TRAP_TEXTS = {"site": (), "timezone": ("time_zone", "tz"), "kind": ("type",), "lure": ("target",)}
COUNTS = {
    "class": ("species", "pest", "insect"),
    "count": ("new", "catch", "number"),
    "on_card": ("total",),
    "days": (),
}
TEMPERATURES = {
    "tmin": ("t_min", "min", "min_temp", "temp_min", "min_temperature", "low"),
    "tmax": ("t_max", "max", "max_temp", "temp_max", "max_temperature", "high"),
}


@contextmanager
def _on_line(table: Table, line: int) -> Iterator[None]:
    try:
        yield
    except TrapcountError as error:
        raise table.error(line, error) from None


def add_count(
    store: Store,
    trap: str,
    time: datetime,
    class_: str,
    count: float,
    days: float | None = None,
    running: bool = False,
) -> None:
    """Insects since the last check; or, if ``running``, all that are on the card."""
    if not 0 <= count < 1e9 or count % 1:
        raise StoreError(f"A count must be a whole number from 0, not {count:g}.")
    if days is not None and not 0 < days <= 3660:
        raise StoreError(f"The days must be above 0 and at most 3660, not {days:g}.")
    with store.writing():
        key = trap_named(store, trap).key
        row = {"trap": key, "time": time.isoformat(), "class": set_class(store, class_).key}
        store.put("typed_counts", row | {"count": int(count), "days": days, "running": running})
        mark_stale(store, key)


def import_traps(store: Store, path: Path) -> int:
    table = Table(path, TRAP | TRAP_NUMBERS | TRAP_TEXTS, ["trap"])
    with store.writing():
        for line, row in table.rows:
            fields: dict[str, Any] = {name: row[name] for name in TRAP_TEXTS if name in row}
            fields |= {
                name: table.number(line, row[name], True) for name in TRAP_NUMBERS if name in row
            }
            fields |= {"kind": key_of(row["kind"])} if "kind" in row else {}
            with _on_line(table, line):
                set_trap(store, _needed(row, "trap"), **fields)
    return len(table.rows)


def import_counts(store: Store, path: Path) -> int:
    """A row with no count is a check that was not made, and is passed over."""
    table = Table(path, TRAP | DATE | COUNTS, ["trap", "date"])
    column = next((name for name in ("count", "on_card") if name in table.header), None)
    if column is None:
        raise StoreError(f"{path} has no column count (since the last check) or on_card.")
    times, seen = table.times("date"), dict[object, int]()
    with store.writing():
        for line, row in table.rows:
            if column in row:
                count = table.number(line, row[column])
                days = table.number(line, row["days"], True) if "days" in row else None
                with _on_line(table, line):
                    trap = _needed(row, "trap")
                    class_ = _needed(row, "class") if "class" in table.header else "insect"
                    if (
                        first := seen.setdefault((key_of(trap), times[line], key_of(class_)), line)
                    ) != line:
                        raise StoreError(f"line {first} has the same trap, time and class")
                    add_count(store, trap, times[line], class_, count, days, column == "on_card")
    return len(seen)


def import_measurements(store: Store, path: Path, site: str | None = None) -> int:
    """A row per day; every column but the date and the site that holds numbers is a measurement."""
    table = Table(path, DATE | TEMPERATURES | {"site": ()}, ["date"])
    times = table.times("date")
    rows: dict[tuple[str, str], dict[str, float]] = {}
    names = [
        name
        for name in table.header
        if name not in ("date", "site")
        and any(row.get(name, "x").strip("+-., ")[:1].isdecimal() for _, row in table.rows)
    ]
    with store.writing():
        for line, row in table.rows:
            place = row.get("site") or site
            key = site_named(store, place) if place else "", times[line].date().isoformat()
            values = {name: table.number(line, row[name], True) for name in names if name in row}
            if rows.setdefault(key, values) != values:
                raise table.error(line, f"{key[1]} has two rows, and only daily values are read")
            store.put(
                "measurements",
                *(
                    {"site": key[0], "day": key[1], "name": n, "value": v}
                    for n, v in values.items()
                ),
            )
    return len(rows)


def _needed(row: dict[str, str], column: str) -> str:
    if column not in row:
        raise StoreError(f"the {column} is empty")
    return row[column]
