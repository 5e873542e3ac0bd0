"""A CSV file or an Excel workbook as rows of text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine

from trapcount.core.errors import SheetError

MAX_BYTES = 50_000_000
MAX_UNPACKED = 10 * MAX_BYTES
MAX_CELLS = 5_000_000
SEPARATORS = ",;\t|"
TITLE_ROWS = 50
"""The most rows that may stand above a header."""
PLAIN_LETTERS = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff")) | {
    wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)
}
"""Drops what cannot be seen, and narrows the full-width forms of East Asian keyboards."""
CELL_NAME = re.compile(rb"<(?:\w+:)?c [^>]*?\br=.([A-Z]+)(\d+)[^>]*[^/]>")
"""The column and row of a workbook's cell that holds something."""
FIGURES = re.compile(r"\d[-\d./:]*")


class Exact(str):
    """A number that a workbook holds as a number, so that its point is a decimal point."""


class Merged(Exact):
    """A further cell of a merged range. It repeats a label, but must not count a number again."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Grid(NamedTuple):
    file: str
    sheet: str
    """Empty for a CSV file."""
    rows: list[Row]
    separator: str = ""

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.sheet!r}" if self.sheet else self.file


def grids(name: str, content: bytes, fit: Callable[[Grid], int]) -> list[Grid]:
    """Each visible sheet. A CSV file is split at the separator with which its start fits best."""
    if len(content) > MAX_BYTES:
        raise SheetError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise SheetError(f"{name} is an old or locked workbook: save it as .xlsx with no password.")
    if content.startswith(b"PK\x03\x04"):
        try:
            return list(_workbook(name, content))
        except (BadZipFile, calamine.CalamineError) as error:
            raise SheetError(f"{name} is not an .xlsx workbook, or is damaged ({error}).") from None
    try:
        lines = io.StringIO(content.decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError:
        raise SheetError(
            f"{name} is not UTF-8 text: save it as UTF-8 (in Excel, 'CSV UTF-8') or as .xlsx."
        ) from None
    starts = [_split(name, lines[: 2 * TITLE_ROWS], separator) for separator in SEPARATORS]
    separator = max(starts, key=fit).separator
    check_cells(name, len(lines) + content.count(separator.encode()))
    return [_split(name, lines, separator, whole=True)]


def _split(name: str, lines: list[str], separator: str, whole: bool = False) -> Grid:
    """Quotes are checked only in the ``whole`` file, whose separator is known."""
    # Only a quote that is never closed takes both of these empty lines into its cell.
    reader = csv.reader([*lines, "\n", "\n"], delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            unclosed = reader.line_num == len(lines) + 2
            if whole and reader.line_num > start and _swallows_rows(cells, separator, unclosed):
                raise _open_quote(name, start)
            rows.append(Row(min(reader.line_num, len(lines)), list(map(_tidy, cells))))
            start = reader.line_num + 1
    except csv.Error as error:
        if reader.line_num > start:
            raise _open_quote(name, start) from None
        raise SheetError(f"{name}, line {start}: {error}.") from None
    return Grid(name, "", [row for row in rows if any(row.cells)], separator)


def _swallows_rows(cells: list[str], separator: str, unclosed: bool) -> bool:
    """Whether a cell's further lines are rows of the table, and not the rest of a remark."""
    further = [line.split(separator) for cell in cells for line in cell.split("\n")[1:]]
    if unclosed:
        return any(map(any, further))
    return any(len(line) >= len(cells) and any(map(FIGURES.fullmatch, line)) for line in further)


def _open_quote(name: str, line: int) -> SheetError:
    return SheetError(
        f'{name}, line {line}: a quotation mark (") takes the rows below into its cell. '
        "Close it or remove it."
    )


def _tidy(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell).translate(PLAIN_LETTERS)
    if cell.startswith('="') and cell.endswith('"'):  # how programs keep Excel from changing it
        cell = cell[2:-1]
    return " ".join(cell.split())


def _workbook(name: str, content: bytes) -> Iterator[Grid]:
    _check_size(name, ZipFile(io.BytesIO(content)))
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    for about in book.sheets_metadata:
        if about.visible != calamine.SheetVisibleEnum.Visible:
            continue
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        cells = [list(map(_as_text, row)) for row in values]
        # A merged cell stands for every row and column that it spans.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            for row in cells[top : bottom + 1]:
                for column in range(left, min(right + 1, len(row))):
                    row[column] = row[column] or Merged(cells[top][left])
        if rows := [Row(line, row) for line, row in enumerate(cells, 1) if any(row)]:
            yield Grid(name, about.name, rows)


def _check_size(name: str, archive: ZipFile) -> None:
    """The reader makes room for every cell up to the last, and ends the program if it cannot."""
    if "xl/workbook.xml" not in archive.namelist():
        raise BadZipFile("it has no Excel sheets")
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise SheetError(f"{name} unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB.")
    cells = 0
    for member in (member for member in archive.namelist() if member.endswith(".xml")):
        columns, height = set(), 0
        for found in CELL_NAME.finditer(archive.read(member)):
            columns.add(found[1][:4])
            height = max(height, int(found[2][:9]))
        widths = (sum((c - 64) * 26**n for n, c in enumerate(each[::-1])) for each in columns)
        cells += height * max(widths, default=0)
    check_cells(name, cells)


def check_cells(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise SheetError(
            f"{name} spans more than the limit of {MAX_CELLS // 10**6} million cells: "
            "split it, or delete any stray cells far below or to the right of the table."
        )


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return _tidy(value)
    if isinstance(value, calamine.CellError):
        return value.value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Exact(f"{value:.15g}")
    if isinstance(value, timedelta):
        value = (datetime.min + value % timedelta(1)).time()
    return value.isoformat(timespec="seconds") if isinstance(value, datetime | time) else str(value)
