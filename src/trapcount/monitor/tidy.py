"""The store as tidy tables."""

from pathlib import Path
from typing import Any

from trapcount.core.choices import Period
from trapcount.monitor.catches import all_catches
from trapcount.monitor.photos import path_of
from trapcount.monitor.series import by_period
from trapcount.monitor.store import Store
from trapcount.monitor.traps import Trap, all_classes, all_traps, events_of
from trapcount.outputs import write_csv

Table = tuple[tuple[str, ...], list[tuple[Any, ...]]]


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _per_area(trap: Trap, rate: float | None) -> float | None:
    known = rate is not None and trap.card_width and trap.card_height
    return _round(100 * rate / trap.card_width / trap.card_height) if known else None  # type: ignore[operator]


def catch_table(store: Store, with_paths: bool = True) -> Table:
    """A row per photo or typed count, and class. A photo is named by its path, or else its id."""
    catches, classes = all_catches(store), all_classes(store)
    paths = {
        row["id"]: str(path_of(store, row)) if with_paths else row["id"]
        for row in store.run("SELECT id, path FROM photos")
    }
    header = "trap time class on_card new status days per_day per_day_100cm2 role card side photo"
    rows = []
    for trap, own in catches.items():
        for c in own:
            rate = (c.new or 0) / c.days if c.days else None
            insect = classes[c.class_]
            head = (
                trap.name,
                trap.clock(c.time).isoformat(),
                insect.name,
                c.on_card,
                c.new,
                c.status,
            )
            rates = _round(c.days), _round(rate), _per_area(trap, rate)
            rows.append((*head, *rates, insect.role, c.card, c.side, paths.get(c.photo)))
    return tuple(header.split()), rows


def period_table(store: Store, period: Period) -> Table:
    """A row per day or week, trap and class. ``new`` is empty where no exposure covers it."""
    catches, classes, rows = all_catches(store), all_classes(store), []
    for trap, own in catches.items():
        for key in sorted({catch.class_ for catch in own}):
            for start, status, window in by_period(
                trap, [c for c in own if c.class_ == key], period
            ):
                new, rate = _round(window.caught) if window.days else None, window.rate(1)
                head = trap.name, start.isoformat(), classes[key].name, new, status
                rows.append(
                    (
                        *head,
                        _round(window.days),
                        _round(rate),
                        _per_area(trap, rate),
                        classes[key].role,
                    )
                )
    return (
        "trap",
        period,
        "class",
        "new",
        "status",
        "days",
        "per_day",
        "per_day_100cm2",
        "role",
    ), rows


def trap_table(store: Store) -> Table:
    fields = list(Trap.model_fields)[1:]
    return ("trap", *fields[1:]), [
        tuple(getattr(trap, name) for name in fields) for trap in all_traps(store)
    ]


def class_table(store: Store) -> Table:
    rows = [
        (insect.name, insect.scientific_name, insect.role) for insect in all_classes(store).values()
    ]
    return ("class", "scientific_name", "role"), rows


def event_table(store: Store) -> Table:
    rows = [
        (trap.name, trap.clock(time).isoformat(), kind, note)
        for trap in all_traps(store)
        for time, kind, note in events_of(store, trap)
    ]
    return ("trap", "time", "event", "note"), rows


def export_tables(store: Store, folder: Path) -> None:
    measurements = list(
        map(tuple, store.run("SELECT * FROM measurements ORDER BY site, day, name"))
    )
    tables = {
        "catches": catch_table(store),
        "days": period_table(store, "day"),
        "weeks": period_table(store, "week"),
        "traps": trap_table(store),
        "classes": class_table(store),
        "events": event_table(store),
        "measurements": (("site", "date", "name", "value"), measurements),
    }
    for name, (header, rows) in tables.items():
        write_csv(folder / f"{name}.csv", header, rows)
