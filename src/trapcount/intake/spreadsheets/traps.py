"""A sheet with a row for each trap."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trapcount.intake.spreadsheets.columns import SITE, TRAP, Column, Roles, key, unit_of
from trapcount.intake.spreadsheets.grid import Row
from trapcount.intake.spreadsheets.reading import Kind, Reading, Source, read
from trapcount.intake.spreadsheets.table import Hints, Table

TEXTS: Roles = {"timezone": "time_zone tz", "kind": "type trap_type", "lure": "target"}
NUMBERS: Roles = {
    "latitude": "lat",
    "longitude": "lon lng long",
    "card_width": "width",
    "card_height": "height",
    "threshold": "weekly_threshold action_level action_threshold",
}
TRAPS = Kind(
    "traps", {**TRAP, **SITE, **TEXTS, **NUMBERS}, "a column trap", lambda roles, _: "trap" in roles
)
CENTIMETRES = {
    "": 1,
    "cm": 1,
    "mm": 0.1,
    "m": 100,
    "in": 2.54,
    "inch": 2.54,
    "inches": 2.54,
    '"': 2.54,
}
PER_WEEK = {"": 1, "week": 1, "wk": 1, "day": 7, "d": 7, "night": 7}
BARE_TOTAL = re.compile(r"(grand_|sub_)?[^_]+|total_traps|all_traps")
HEMISPHERES = {"latitude": "ns", "longitude": "ew"}
DEGREES = re.compile(
    r"""(?P<before>[nsew])? \s? (?P<degrees>[-+\u2212]?[\d.,]+) \s? °? \s?
    (?: (?P<minutes>[\d.,]+) ['\u2032\u2019] \s?
        (?: (?P<seconds>[\d.,]+) (?:["\u2033\u201d]|'') )? )?
    \s? (?P<after>[nsew])?""",
    re.VERBOSE,
)


class TrapRow(NamedTuple):
    place: str
    """Where it stands in the file."""
    site: str | None
    trap: str
    fields: dict[str, str | float]
    """Only those that the row gives: sizes in centimetres, the threshold per week."""


def read_traps(source: Source, hints: Hints) -> Reading[TrapRow]:
    reading = read(source, TRAPS, hints, _rows)
    reading.check_once(lambda row: (key(row.site or ""), row.trap.casefold()), "site and trap")
    return reading


def _rows(table: Table) -> Iterator[TrapRow]:
    # Only a bare word such as "Total": "Total Farms 1" may be a new trap's name.
    labels = [table.roles[role] for role in ("trap", "site") if role in table.roles]
    texts = {key(text) for column in labels for text in table.cells(column)}
    table.drop_totals(labels, {text for text in texts if not BARE_TOTAL.fullmatch(text)})
    for role in NUMBERS.keys() & table.roles.keys():
        if unit := table.roles[role].unit:
            table.roles[role].use += f", from {unit}"
    for row in table.rows:
        if not (trap := table.text(row, "trap")):
            raise table.error(row, "the trap is empty")
        fields: dict[str, str | float] = {}
        for role in (role for role in (*TEXTS, *NUMBERS) if table.text(row, role)):
            column = table.roles[role]
            if role in TEXTS:
                fields[role] = table.text(row, role)
            elif role in HEMISPHERES:
                fields[role] = _degrees(table, row, column)
            else:
                factors = PER_WEEK if role == "threshold" else CENTIMETRES
                fields[role] = _converted(table, row, column, factors)
        yield TrapRow(table.place(row), table.text(row, "site") or table.hints.site, trap, fields)


def _converted(table: Table, row: Row, column: Column, factors: Mapping[str, float]) -> float:
    """The unit may be in the cell, in the header or in a row of units."""
    cell = row.cells[column.place]
    found = re.fullmatch(r"(.*\d) ?([^\d.,]+)", cell)
    text, unit = (found[1], unit_of(found[2])) if found else (cell, column.unit or column.remark)
    last = re.sub(r".*(/|\bper )", "", unit).strip()
    last = "" if last in ("card", "trap") else last
    if last not in factors:
        raise table.error(row, f"the unit {unit!r} of {str(column)!r} is not one that can be read")
    return round(table.number(row, column, text=text) * factors[last], 6)


def _degrees(table: Table, row: Row, column: Column) -> float:
    """52.1, 52,1 N or 52°06'00"N."""
    found = DEGREES.fullmatch(row.cells[column.place].casefold())
    if not found:
        return table.number(row, column, small=True)
    degrees, minutes, seconds = (
        table.number(row, column, True, found[part] or "0")
        for part in ("degrees", "minutes", "seconds")
    )
    if minutes >= 60 or seconds > 60:  # seconds may be rounded up
        raise table.error(row, f"{found[0].upper()} has too many minutes or seconds")
    side = found["before"] or found["after"]
    if side and side not in HEMISPHERES[column.role]:
        raise table.error(row, f"{found[0].upper()} is not a {column.role}")
    side = side or re.sub(r"°|deg\w*| ", "", column.unit or column.remark)
    negative = found["degrees"][0] in "-\u2212" or side in ("s", "w", "south", "west")
    return (abs(degrees) + minutes / 60 + seconds / 3600) * (-1 if negative else 1)
