"""A sheet that gives each photo's trap."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from trapcount.core.choices import Side
from trapcount.intake.spreadsheets.columns import SITE, TIME, TRAP
from trapcount.intake.spreadsheets.reading import Kind, Reading, Source, read
from trapcount.intake.spreadsheets.table import Hints, Table

ROLES = {**TRAP, **SITE, **TIME, "photo": "file file_name image path", "side": ""}
MAP = Kind(
    "photos", ROLES, "the columns photo and trap", lambda roles, _: {"photo", "trap"} <= set(roles)
)
SIDES: dict[str, Side | None] = {"": None, "front": "front", "back": "back"}


class MapRow(NamedTuple):
    place: str
    """Where it stands in the file."""
    photo: str
    site: str | None
    trap: str
    side: Side | None
    time: datetime | None


def read_map(source: Source) -> Reading[MapRow]:
    """A row with no trap is passed over."""
    return read(source, MAP, Hints(), _rows)


def _rows(table: Table) -> Iterator[MapRow]:
    for column in table.free_columns:
        column.use = "not needed"
    rows = [row for row in table.rows if table.text(row, "trap")]
    table.rows = [row for row in rows if table.text(row, "date")]
    times = {row.line: when.at() for row, when in zip(table.rows, table.times(), strict=True)}
    for row in rows:
        photo, site, trap, side = (table.text(row, role) for role in MapRow._fields[1:5])
        if not photo or side.casefold() not in SIDES:
            raise table.error(row, "it needs a photo, and its side can be front or back")
        said = site or None, trap, SIDES[side.casefold()], times.get(row.line)
        yield MapRow(table.place(row), photo, *said)
