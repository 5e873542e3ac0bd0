"""Traps, typed counts and measurements from CSV. A file is stored whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from trapcount.core.errors import StoreError, TrapcountError
from trapcount.intake.sheets import Sheet
from trapcount.season.alerts import current_keys, mute_history
from trapcount.store.database import Store
from trapcount.store.entries import add_count
from trapcount.store.names import key_of
from trapcount.store.sites import add_site, put_measurements
from trapcount.store.taxa import UNNAMED
from trapcount.store.traps import add_trap, change_trap, find_trap, set_trap, trap_named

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
def _on_line(sheet: Sheet, line: int) -> Iterator[None]:
    try:
        yield
    except TrapcountError as error:
        raise sheet.error(line, error) from None


def import_traps(store: Store, path: Path) -> int:
    sheet = Sheet(path, TRAP | TRAP_NUMBERS | TRAP_TEXTS, ["trap"])
    with store.writing():
        for line, row in sheet.rows:
            fields: dict[str, Any] = {name: row[name] for name in TRAP_TEXTS if name in row}
            fields |= {
                name: sheet.number(line, row[name], True) for name in TRAP_NUMBERS if name in row
            }
            fields |= {"kind": key_of(row["kind"])} if "kind" in row else {}
            with _on_line(sheet, line):
                name, site = _needed(row, "trap"), row.get("site")
                if site:  # a trap of that name at another site is another trap
                    trap = find_trap(store, name, site) or add_trap(store, name, site)
                    change_trap(store, trap, **fields)
                else:
                    set_trap(store, name, **fields)
    return len(sheet.rows)


def import_counts(store: Store, path: Path) -> int:
    """A row with no count is a check that was not made, and is passed over."""
    sheet = Sheet(path, TRAP | DATE | COUNTS | {"site": ()}, ["trap", "date"])
    column = next((name for name in ("count", "on_card") if name in sheet.header), None)
    if column is None:
        raise StoreError(f"{path} has no column count (since the last check) or on_card.")
    times, seen = sheet.times("date"), dict[object, int]()
    trap_in = cache(partial(trap_named, store))
    with store.writing():
        alerts_before = current_keys(store)
        for line, row in sheet.rows:
            if column in row:
                count = sheet.number(line, row[column])
                days = sheet.number(line, row["days"], True) if "days" in row else None
                with _on_line(sheet, line):
                    trap = trap_in(_needed(row, "trap"), row.get("site"))
                    class_ = _needed(row, "class") if "class" in sheet.header else UNNAMED
                    if (
                        first := seen.setdefault((trap.id, times[line], key_of(class_)), line)
                    ) != line:
                        raise StoreError(f"line {first} has the same trap, time and class")
                    add_count(store, trap, times[line], class_, count, days, column == "on_card")
        mute_history(store, alerts_before)
    return len(seen)


def import_measurements(store: Store, path: Path, site: str | None = None) -> int:
    """A row per day; every column but the date and the site that holds numbers is a measurement."""
    sheet = Sheet(path, DATE | TEMPERATURES | {"site": ()}, ["date"])
    times = sheet.times("date")
    rows: dict[tuple[str, date], dict[str, float]] = {}
    names = [
        name
        for name in sheet.header
        if name not in ("date", "site")
        and any(row.get(name, "x").strip("+-., ")[:1].isdecimal() for _, row in sheet.rows)
    ]
    with store.writing():
        for line, row in sheet.rows:
            place = row.get("site") or site
            key = add_site(store, place).name if place else "", times[line].date()
            values = {name: sheet.number(line, row[name], True) for name in names if name in row}
            if rows.setdefault(key, values) != values:
                raise sheet.error(line, f"{key[1]} has two rows, and only daily values are read")
            put_measurements(store, *key, values)
    return len(rows)


def _needed(row: dict[str, str], column: str) -> str:
    if column not in row:
        raise StoreError(f"the {column} is empty")
    return row[column]
