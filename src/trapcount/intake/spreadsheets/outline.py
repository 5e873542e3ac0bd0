"""A file's sheets and likely headers, to offer as choices where it could not be read."""

from typing import NamedTuple

from trapcount.intake.spreadsheets.grid import TITLE_ROWS, Grid, grids


class Outline(NamedTuple):
    sheets: list[str]
    headers: list[str]


def outline_of(name: str, content: bytes, sheet: str | None) -> Outline:
    found = grids(name, content, lambda grid: len(_widest(grid)))
    headers = (cell for grid in found if sheet in (None, grid.sheet) for cell in _widest(grid))
    return Outline([grid.sheet for grid in found if grid.sheet], list(dict.fromkeys(headers)))


def _widest(grid: Grid) -> list[str]:
    """The first row with the most cells filled. A table's corner may be empty."""
    rows = [list(filter(None, row.cells)) for row in grid.rows[:TITLE_ROWS]]
    most = max(map(len, rows), default=0)
    return next((row for row in rows if len(row) >= max(min(most, 2), most - 1)), [])
