"""Finding the tables of one kind in a file, and accounting for all that they hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from trapcount.core.errors import SheetError
from trapcount.intake.spreadsheets.columns import TOTAL, Column, Roles, key
from trapcount.intake.spreadsheets.grid import MAX_BYTES, TITLE_ROWS, Grid, grids
from trapcount.intake.spreadsheets.table import IGNORE, Hints, Table, assign, listed


class Placed(Protocol):
    @property
    def place(self) -> str: ...

    def _asdict(self) -> dict[str, Any]: ...


Record = TypeVar("Record", bound=Placed)
LONGEST_HEADER = 500
SHEET_NAMES = {
    "traps": re.compile("traps|trap_list|sites|locations"),
    "counts": re.compile("(trap_)?(counts|catches)"),
    "measurements": re.compile("weather|climate|measurements|temperatures?"),
    "summary": re.compile("summary|overview|pivot.*|charts?"),
}
"""In a workbook of several sheets, one with such a name holds that and nothing else."""


Source = str | Path | tuple[str, bytes]
"""A file's path, or its name and content."""


class ColumnUse(NamedTuple):
    sheet: str
    """Empty for a CSV file."""
    header: str
    use: str
    """What it was taken for. Empty if it was left unread."""


@dataclass
class Reading(Generic[Record]):
    """What a file holds, and how that was made out."""

    records: list[Record] = field(default_factory=list)
    columns: list[ColumnUse] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What else was left out or assumed, in sentences."""
    added: dict[str, list[str]] = field(default_factory=dict)
    """The ``sites``, ``traps`` and ``classes`` that are new to the store."""

    def preview(self, most: int) -> list[dict[str, object]]:
        """The first records as flat rows of text and numbers, for a table or for JSON."""
        rows = []
        for record in self.records[:most]:
            row: dict[str, object] = {}
            for name, value in record._asdict().items():
                plain = str(value) if isinstance(value, date) else value
                row |= value if isinstance(value, dict) else {name.rstrip("_"): plain}
            rows.append(row | {"place": _in_file(record)})
        return rows

    def check_once(self, identity: Callable[[Record], Hashable], what: str) -> None:
        first: dict[Hashable, Record] = {}
        for record in self.records:
            if (other := first.setdefault(identity(record), record)) is not record:
                earlier = _in_file(other)
                raise SheetError(f"{record.place}: {earlier} has the same {what}.")


def _in_file(record: Placed) -> str:
    return re.split(", (?=sheet ['\"]|line \\d+$)", record.place, maxsplit=1)[-1]


class Kind(NamedTuple):
    name: str
    roles: Roles
    needs: str
    """What its header must have, in words."""
    is_header: Callable[[dict[str, Column], Sequence[Column]], bool]
    traps: Container[str] = ()
    """The keys of the store's traps."""


def read(
    source: Source, kind: Kind, hints: Hints, records: Callable[[Table], Iterable[Record]]
) -> Reading[Record]:
    """Raises `SheetError` rather than leave a column of numbers unread."""
    if wrong := set(hints.columns.values()) - {*kind.roles, IGNORE}:
        raise SheetError(f"A column can be {', '.join(kind.roles)} or ignore, not {min(wrong)!r}.")
    name, content = _loaded(source)
    sheets = grids(name, content, lambda grid: _header(grid, kind, hints)[0])
    reading: Reading[Record] = Reading()
    headers: set[str] = set()
    for grid in _chosen(sheets, hints):
        fit, start = _header(grid, kind, hints)
        if not fit or (len(sheets) > 1 and not hints.sheet and _holds_other(grid, kind)):
            reading.notes.append(f"The sheet {grid.sheet!r} is not read as {kind.name}.")
            continue
        table = Table(grid, start, kind.roles, hints, kind.traps)
        try:
            reading.records += records(table)
            reading.columns += _account(table)
        except SheetError as error:
            advice = " --sheet reads only one sheet." if len(sheets) > 1 and not hints.sheet else ""
            raise SheetError(f"{error}{advice}") from None
        reading.notes += [f"{grid.sheet}: {note}" if sheets[1:] else note for note in table.notes]
        headers |= {text for column in table.columns for text in (column.key, key(str(column)))}
    if not reading.columns:
        raise SheetError(f"{name} has no header with {kind.needs}.")
    if unknown := [header for header in hints.columns if key(header) not in headers]:
        raise SheetError(f"{name} has no column {unknown[0]!r}.")
    return reading


def _loaded(source: Source) -> tuple[str, bytes]:
    if isinstance(source, tuple):
        return source
    with Path(source).open("rb") as stream:
        return str(source), stream.read(MAX_BYTES + 1)


def _chosen(sheets: list[Grid], hints: Hints) -> list[Grid]:
    named = [grid for grid in sheets if not hints.sheet or key(grid.sheet) == key(hints.sheet)]
    if sheets and not named:
        known = listed([grid.sheet for grid in sheets]) or "none"
        raise SheetError(f"{sheets[0].file} has no sheet {hints.sheet!r}; its sheets: {known}.")
    return named


def _holds_other(grid: Grid, kind: Kind) -> bool:
    name = key(grid.sheet)
    others = (pattern for other, pattern in SHEET_NAMES.items() if other != kind.name)
    return bool(TOTAL.fullmatch(name)) or any(pattern.fullmatch(name) for pattern in others)


def _header(grid: Grid, kind: Kind, hints: Hints) -> tuple[int, int]:
    """How well the likeliest header fits, which is 0 if there is none, and its place."""
    best = 0, 0
    for place, row in enumerate(grid.rows[:TITLE_ROWS]):
        unsplit = len(row.cells) == 1 and re.search("[,;\t|]", row.cells[0])
        if unsplit or max(map(len, row.cells)) > LONGEST_HEADER:
            continue
        found = [Column(number, cell) for number, cell in enumerate(row.cells)]
        roles = assign(found, kind.roles, hints)
        if kind.is_header(roles, found):
            # A line such as "Date: 1 June" in a title has fewer cells than the header under it.
            fit = len(roles) + len(set(filter(None, row.cells)))
            best = (fit, place) if fit > best[0] else best
            if roles and len(set(filter(None, row.cells))) > 2:
                break
    return best


def _account(table: Table) -> Iterable[ColumnUse]:
    for column in table.free_columns:
        if not column.use:
            raise SheetError(
                f"{table.grid}: the column {str(column)!r} holds numbers that would be left "
                f'unread. Say what it is with --column, or leave it out with --ignore "{column}".'
            )
    for column in table.columns:
        if column.header or any(table.cells(column)):
            yield ColumnUse(table.grid.sheet, str(column), column.use)
