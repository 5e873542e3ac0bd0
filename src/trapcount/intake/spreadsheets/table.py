"""One sheet as a table: its header, its rows of values, and an account of its columns."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from trapcount.core.choices import DateOrder
from trapcount.core.errors import SheetError
from trapcount.intake.spreadsheets import dates, numbers
from trapcount.intake.spreadsheets.columns import (
    REMARKS,
    TIME,
    Column,
    Roles,
    is_total,
    is_unit,
    key,
    names_of,
    unit_of,
)
from trapcount.intake.spreadsheets.dates import When
from trapcount.intake.spreadsheets.grid import Grid, Merged, Row, check_cells

IGNORE = "ignore"
SITE_LIKE = ("farm", "grower", "orchard", "location", "greenhouse", "house", "field", "block")


@dataclass(frozen=True)
class Hints:
    """What the user says about a file, where it does not say so itself."""

    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """A role, or ``ignore``, by header."""
    year: int | None = None
    date_order: DateOrder | None = None
    site: str | None = None
    trap: str | None = None
    class_: str | None = None
    add_traps: bool = False
    """Whether a name that is no trap of the store may be a new one."""


def assign(found: Sequence[Column], roles: Roles, hints: Hints) -> dict[str, Column]:
    """The column for each role. Of two that could have it, the better name does."""
    told = {key(header): role for header, role in hints.columns.items()}
    taken: dict[str, Column] = {}
    for column in found:
        column.role = told.get(key(str(column)), told.get(column.key, ""))
        if column.role in roles:
            taken.setdefault(column.role, column)
    by_name: dict[str, Column] = {}
    for column in found:
        by_name.setdefault(column.stem.replace("_", ""), column)
    for name, role in names_of(roles):
        named = by_name.get(name.replace("_", ""))
        if named and not named.role and role not in taken:
            named.role, taken[role] = role, named
    for role in ("time", "day"):  # Alone, either holds the dates.
        if role in taken and not {"date", "week", "month"} & taken.keys():
            taken["date"] = taken.pop(role)
            taken["date"].role = "date"
    return taken


class Table:
    def __init__(
        self, grid: Grid, start: int, roles: Roles, hints: Hints, traps: Container[str] = ()
    ) -> None:
        """``start`` is the header's place among the grid's rows; ``traps`` are known ones' keys."""
        self.grid, self.hints = grid, hints
        self.notes: list[str] = []
        self.title, self.header = grid.rows[:start], grid.rows[start]
        width = max(len(row.cells) for row in grid.rows[start:])
        check_cells(str(grid), width * len(grid.rows))
        self.columns = [Column(n, text) for n, text in enumerate(_padded(self.header, width))]
        self.roles = assign(self.columns, roles, hints)
        rows = (self._values(r, traps) for r in grid.rows[start + 1 :] if not self._is_aside(r))
        self.rows = [row for row in rows if any(row.cells)]
        self._marks: dict[Column, str | None] = {}
        self._read_second_header()
        if "trap" in self.roles and "site" not in self.roles:
            self._find_site()
        for role, column in self.roles.items():
            repeats = "date" in self.roles and role in ("week", "month", "day")
            column.use = "part of the date, not stored" if repeats else role
            others = (other for other in self.columns if other is not column)
            if any(o.role == role or (o.header == column.header and not o.role) for o in others):
                raise SheetError(f"{grid} has two columns for {role}.")

    def _values(self, row: Row, traps: Container[str]) -> Row:
        """With nothing for each mark of no value, such as ``NA``, unless it is a trap's name."""
        cells = [
            "" if _is_blank(cell) and not (column.role == "trap" and key(cell) in traps) else cell
            for column, cell in zip(self.columns, _padded(row, len(self.columns)), strict=True)
        ]
        return Row(row.line, cells)

    def _is_aside(self, row: Row) -> bool:
        """A comment, or the header again."""
        first, header = row.cells[:2], self.header.cells
        numbered = re.fullmatch(r"# \d+\w?", first[0]) and any(row.cells[1:])  # trap "# 1"
        if first[0].startswith(("# ", "```")) and not numbered:
            return True
        return first == header[:2] and list(filter(None, row.cells)) == list(filter(None, header))

    def _read_second_header(self) -> None:
        """A row of units under the header, or labels of groups of columns over or under it."""
        first = self.rows[0] if self.rows else Row(0, [""] * len(self.columns))
        cells = zip(self.columns, first.cells, strict=True)
        said = {column: cell for column, cell in cells if cell and cell != column.header}
        labels = [cell for column, cell in said.items() if column.role in (*TIME, "trap", "class")]
        wordy = bool(said) and not any(map(numbers.NUMERIC.fullmatch, first.cells))
        free = [column.key for column in self.columns if column.key and not column.role]
        if wordy and all(map(is_unit, labels)) and self._are_units(said):
            for column, cell in said.items():
                column.unit = unit_of(cell)
            del self.rows[0]
        elif wordy and not labels:
            self._group(self.header.cells, self.rows.pop(0).cells)
        elif self.title and len(set(free)) < len(free):
            self._group(self.title[-1].cells, [column.header for column in self.columns])

    def _are_units(self, said: Mapping[Column, str]) -> bool:
        """The traps ``N`` and ``east/1``, and the date ``13/6/2026``, only look like units."""
        if any(column.role in TIME and dates.is_date(cell) for column, cell in said.items()):
            return False
        named = any(column.role == "trap" for column in said)
        return any(
            not named or (c.role not in ("trap", "site") and self.holds_numbers(c))
            for c, cell in said.items()
            if is_unit(cell)
        )

    def _find_site(self) -> None:
        """A column such as "Farm" is the site if it tells apart traps of one name."""
        for column in (c for c in self.columns if not c.role and c.key in SITE_LIKE):
            pairs = {(self.text(row, "trap"), row.cells[column.place]) for row in self.rows}
            traps = [trap for trap, site in {(key(a), key(b)) for a, b in pairs} if trap and site]
            if len(set(traps)) < len(traps):
                column.role, self.roles["site"] = "site", column
                return

    def _group(self, upper: list[str], lower: list[str]) -> None:
        above = ""
        for place, (column, text) in enumerate(zip(self.columns, lower, strict=True)):
            if not column.role:
                above = "".join(upper[place : place + 1]) or above
                self.columns[place] = Column(place, text, above) if text else column

    def error(self, row: Row, message: object) -> SheetError:
        return SheetError(f"{self.place(row)}: {str(message).rstrip('.')}.")

    def place(self, row: Row) -> str:
        return f"{self.grid}, line {row.line}"

    def text(self, row: Row, role: str) -> str:
        return row.cells[self.roles[role].place] if role in self.roles else ""

    def cells(self, column: Column) -> Iterator[str]:
        return filter(None, (row.cells[column.place] for row in self.rows))

    def holds_numbers(self, column: Column) -> bool:
        numeric = any(map(numbers.NUMERIC.fullmatch, self.cells(column)))
        return numeric and not REMARKS.search(column.key)

    @cached_property
    def free_columns(self) -> list[Column]:
        """The columns of numbers that have no role, less any that only numbers the rows."""
        free = [c for c in self.columns if not c.role and self.holds_numbers(c)]
        for column in free:
            if column.place == 0 and column.key in ("", "no", "nr", "n", "id", "row", "index"):
                own = list(self.cells(column))
                if all(map(str.isdecimal, own)) and len(set(own)) == len(self.rows):
                    column.role, column.use = "row", "row numbers, not stored"
            elif not column.header:
                row = next(row for row in self.rows if row.cells[column.place])
                raise self.error(
                    row, f"{row.cells[column.place]!r} stands in a column with no header"
                )
        return [column for column in free if not column.role]

    def drop_totals(self, labels: Sequence[Column], names: Container[str] = ()) -> None:
        """Leave out the rows that these columns call a total, unless its key is in ``names``."""
        texts = {text for column in labels for text in self.cells(column)}
        totals = {text for text in texts if is_total(text) and key(text) not in names}
        lines = {r.line: r for r in self.rows if any(r.cells[c.place] in totals for c in labels)}
        if lines:
            self.notes.append(f"Left out as totals: line {listed(list(map(str, lines)))}.")
            self.rows = [row for row in self.rows if row.line not in lines]

    def number(self, row: Row, column: Column, small: bool = False, text: str = "") -> float:
        """The number in a cell, or in ``text`` if that is the cell less its unit."""
        cell = row.cells[column.place]
        if isinstance(cell, Merged):
            raise self.error(row, f"{cell} is in a merged cell: give each row and column its own")
        if column not in self._marks:
            self._marks[column] = numbers.decimal_mark(self.cells(column)) or self._mark
        try:
            return numbers.number(text or cell, self._marks[column], small)
        except ValueError as error:
            raise self.error(row, f"under {str(column)!r}, {error}") from None

    @cached_property
    def _mark(self) -> str | None:
        named = (*TIME, "trap", "site")
        values = (c for c in self.columns if c.role not in named and not REMARKS.search(c.key))
        return numbers.decimal_mark(cell for column in values for cell in self.cells(column))

    @cached_property
    def year(self) -> int | None:
        """For dates and weeks that have none: the user's, the sheet's name's, or the title's."""
        for text in (self.grid.sheet, " ".join(c for row in self.title for c in row.cells)):
            years = set(re.findall(r"(?<![-/.\d])(?:199|20\d)\d(?![-/.]?\d)", text))
            if len(years) == 1 and not self.hints.year:
                return int(years.pop())
        return self.hints.year

    def year_of(self, row: Row) -> int | None:
        text = self.text(row, "year")
        if text and not re.fullmatch(r"\d{4}(\.0)?", text):
            raise self.error(row, f"{text!r} is not a year: write 2026")
        return int(text[:4]) if text else self.year

    def read_dates(self, texts: Sequence[tuple[Row, str, int | None]]) -> list[When]:
        """Each text with its year. The row is named if it is unclear."""
        places = [self.roles[role].place for role in ("date", "start") if role in self.roles]
        others = (cell for row in self.grid.rows for n in places for cell in row.cells[n : n + 1])
        try:
            wanted = ((text, year) for _, text, year in texts)
            found = dates.read_all(wanted, self.hints.date_order, others)
        except dates.Unclear as error:
            row = next(row for row, text, _ in texts if text == error.text)
            raise self.error(row, error if error.text else "the date is empty") from None
        return [found[text, year] for _, text, year in texts]

    def times(self) -> list[When]:
        """Each row's date and time, from one column or several."""
        found = self.read_dates([(row, self._date(row), self.year_of(row)) for row in self.rows])
        for number, row in enumerate(self.rows):
            # A workbook may hold a time of day with a date of its own.
            if text := re.sub(r"^\d{4}-\d\d-\d\d[T ]", "", self.text(row, "time")):
                try:
                    found[number] = found[number]._replace(clock=dates.clock(text))
                except dates.Unclear as error:
                    raise self.error(row, error) from None
        return found

    def _date(self, row: Row) -> str:
        if "date" in self.roles:
            return self.text(row, "date")
        if "week" in self.roles:
            [week] = dates.spelled_weeks([self.text(row, "week")], are_weeks=True)
            return re.sub(r"^(\d{4})?(\d\d?)$", r"\1W\2", week)
        return (
            f"{self.year_of(row) or ''} {self.text(row, 'month')} {self.text(row, 'day')}".strip()
        )


def is_dated(roles: Mapping[str, Column]) -> bool:
    return "date" in roles or "week" in roles or {"month", "day"} <= roles.keys()


def listed(items: Sequence[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def _padded(row: Row, width: int) -> list[str]:
    return row.cells + [""] * (width - len(row.cells))


def _is_blank(cell: str) -> bool:
    return not cell[:1].isdecimal() and bool(numbers.BLANK.fullmatch(cell))
