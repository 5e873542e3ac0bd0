"""A sheet of counts by eye, long or wide.

A count belongs to a trap, a class and a time. Each of the three comes from a column of the count's
row, from the header of its own column, or else from the user or the sheet's name.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from trapcount.intake.spreadsheets.columns import SITE, TIME, TRAP, Column, key
from trapcount.intake.spreadsheets.dates import When, is_date, spelled_weeks
from trapcount.intake.spreadsheets.grid import Row
from trapcount.intake.spreadsheets.reading import Kind, Reading, Source, read
from trapcount.intake.spreadsheets.table import Hints, Table, is_dated
from trapcount.intake.spreadsheets.wide import (
    PLAIN_TOTAL,
    Counted,
    Known,
    counted_columns,
    name_the_rows,
)

ROLES = {
    **TRAP,
    **SITE,
    **TIME,
    "class": "species pest insect taxon",
    "count": "new catch number counts catches caught quantity qty n value",
    "on_card": "running_total",
    "days": "nights exposure days_exposed trap_days trap_nights",
    "start": "start_date date_set set put_out placed date_placed from",
}
ANY_INSECT = "insect"
DAYS_IN = {"": 1, "d": 1, "day": 1, "night": 1, "n": 1, "week": 7, "h": 1 / 24, "hour": 1 / 24}
MOST = 1e9


class CountRow(NamedTuple):
    place: str
    """Where it stands in the file."""
    site: str | None
    trap: str
    time: datetime
    class_: str
    insects: int
    days: float | None
    on_card: bool
    """Whether it is all that are on the card, and not only those since the last check."""


def read_counts(source: Source, hints: Hints, traps: Collection[str] = ()) -> Reading[CountRow]:
    """``traps`` are the names that the store knows, and so can head a trap's column."""
    uses = Counter(map(key, traps))
    known = {key(name): name if uses[key(name)] == 1 else "" for name in traps}

    def is_header(roles: dict[str, Column], columns: Sequence[Column]) -> bool:
        across = any(map(is_date, spelled_weeks([column.header for column in columns[1:]])))
        corner = key(columns[0].header)
        unnamed = not corner and any(key(column.header) in known for column in columns)
        return is_dated(roles) or unnamed or (across and bool(roles or not corner))

    needs = "a column date or week, or with dates across it (see --column)"
    kind = Kind("counts", ROLES, needs, is_header, known)
    reading = read(source, kind, hints, lambda table: _counts(table, known))
    reading.check_once(
        lambda row: (key(row.site or ""), row.trap.casefold(), row.time, row.class_.casefold()),
        "trap, time and class",
    )
    return reading


def _counts(table: Table, known: Known) -> Iterator[CountRow]:
    name_the_rows(table, known)
    _drop_totals(table, known)
    counted, total = counted_columns(table, known)
    _fill_down(table)
    table.rows = [row for row in table.rows if _is_counted(table, row, counted, total)]
    dated = [
        (table.header, c.date, table.year_of(r)) for r in table.rows for c in counted if c.date
    ]
    across = iter(table.read_dates(dated))
    times: Sequence[When | None] = [None] * len(table.rows) if dated else table.times()
    starts = _starts(table)
    blanks = 0
    for row, row_time in zip(table.rows, times, strict=True):
        values = [_count(table, row, each.column) for each in counted]
        if _adds_up(table, row, total, values):
            values = _with_zeros(counted, values)
        for each, value in zip(counted, values, strict=True):
            when = row_time or next(across)
            blanks += value is None
            if value is not None:
                yield _record(table, row, each, when, value, starts.get(row.line))
    if blanks:
        table.notes.append(f"Empty cells are taken as not counted, not as 0: there are {blanks}.")


def _is_counted(table: Table, row: Row, counted: Sequence[Counted], total: Column | None) -> bool:
    """A check with a total but no counts stays, to be refused. A formula's 0 is no such total."""
    if any(row.cells[each.column.place] for each in counted):
        return True
    labels = (table.text(row, role) for role in ("trap", "date", "week") if role in table.roles)
    return bool(total and row.cells[total.place].strip("0.,") and all(labels))


def _with_zeros(counted: Sequence[Counted], values: list[int | None]) -> list[int | None]:
    """For a row that adds up. It does so too if a trap or a week was skipped, and that is no 0."""
    pairs = [((each.trap, each.date), value) for each, value in zip(counted, values, strict=True)]
    made = {check for check, value in pairs if value is not None}
    return [(value or 0) if check in made else None for check, value in pairs]


def _record(
    table: Table, row: Row, counted: Counted, when: When, value: int, start: When | None
) -> CountRow:
    trap = counted.trap or table.text(row, "trap")
    class_ = counted.class_ or table.text(row, "class")
    if not trap or (not class_ and "class" in table.roles):
        raise table.error(row, f"the {'class' if trap else 'trap'} is empty")
    days = 7.0 if when.is_week or counted.column.unit.endswith("week") else None
    if table.text(row, "days"):
        column = table.roles["days"]
        if (unit := column.unit.removesuffix("s")) not in DAYS_IN:
            raise table.error(row, f"{str(column)!r} must be in days")
        days = table.number(row, column, small=True) * DAYS_IN[unit]
    elif start:
        days = (when.at().replace(tzinfo=None) - start.at().replace(tzinfo=None)) / timedelta(1)
    site = table.text(row, "site") or table.hints.site
    on_card = counted.column.role == "on_card"
    return CountRow(
        table.place(row), site, trap, when.at(), class_ or ANY_INSECT, value, days, on_card
    )


def _count(table: Table, row: Row, column: Column) -> int | None:
    if not row.cells[column.place]:
        return None
    value = table.number(row, column)
    if not 0 <= value < MOST or value % 1:
        raise table.error(row, f"under {str(column)!r}, {value:g} is not a whole number from 0")
    return int(value)


def _starts(table: Table) -> dict[int, When]:
    rows = [row for row in table.rows if table.text(row, "start")]
    texts = [(row, table.text(row, "start"), table.year_of(row)) for row in rows]
    return dict(zip((row.line for row in rows), table.read_dates(texts), strict=True))


def _adds_up(table: Table, row: Row, total: Column | None, values: list[int | None]) -> bool:
    """Whether the row has a total, which must then be the sum of its counts."""
    if total is None or not row.cells[total.place]:
        return False
    if table.number(row, total) != (added := sum(filter(None, values))):
        raise table.error(
            row,
            f"the counts add up to {added}, but {str(total)!r} says {row.cells[total.place]}. "
            "Correct it, or leave out with --ignore the column that does not belong",
        )
    return True


def _drop_totals(table: Table, known: Known) -> None:
    """Rows that add up others. A total of species that are not listed is a count of insects."""
    checks = [column for column in table.columns if column.role in ("site", "trap", *TIME)]
    labels = [*checks, table.columns[0]]
    if classes := table.roles.get("class"):
        labels.append(classes)
        by_check = defaultdict(list)
        for row in table.rows:
            by_check[tuple(row.cells[column.place] for column in checks)].append(row)
        for check, (row, *others) in by_check.items():
            if all(check) and not others and PLAIN_TOTAL.fullmatch(key(row.cells[classes.place])):
                row.cells[classes.place] = ANY_INSECT
    table.drop_totals(labels, known)


def _fill_down(table: Table) -> None:
    """A label that is written only where it changes. A few gaps are slips, and stay."""
    roles = [
        role for role in ("site", "trap", "year", "date", "week", "class") if role in table.roles
    ]
    rows = [row for row in table.rows if any(table.text(row, role) for role in roles)]
    for column in (table.roles[role] for role in roles):
        written = [row.cells[column.place] for row in rows]
        labels = list(filter(None, written))
        only_changes = all(one != other for one, other in pairwise(labels))
        if only_changes and written.count("") >= max(2, len(rows) / 3) and written[0]:
            table.notes.append(f"An empty {str(column)!r} is taken to be the one above it.")
            for above, row in pairwise(rows):
                row.cells[column.place] = row.cells[column.place] or above.cells[column.place]
