"""A sheet of measurements, by the day or more often, as a value of each for each day."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import date, time
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from trapcount.core.errors import SheetError
from trapcount.intake.spreadsheets.columns import SITE, TIME, Column, key
from trapcount.intake.spreadsheets.grid import Row
from trapcount.intake.spreadsheets.reading import Kind, Reading, Source, read
from trapcount.intake.spreadsheets.table import Hints, Table, is_dated, listed

ROLES = {
    **TIME,
    **SITE,
    "tmin": "tn",
    "tmax": "tx",
    "temp": "",
    "name": "measurement variable parameter",
    "value": "",
}
MEASUREMENTS = Kind("measurements", ROLES, "a column date", lambda roles, _: is_dated(roles))
AIR_WORDS = {"t", "temp", "temperature", "air", "daily", "outside", "outdoor", "out", "2m"}
EXTREMES = {"min": "tmin", "low": "tmin", "max": "tmax", "high": "tmax"}
RAIN = re.compile(r"(^|_)(rain(fall)?|precip\w*?|prcp|ppt|irrigation|snow(fall)?)(_(sum|total))?$")
WIND = re.compile(r"(^|_)(wind(speed)?|gusts?)(_|$)")
HUMIDITY = re.compile(r"^(rh|(relative_)?humidity)(_|$)")
AIR = {"c": (-60, 60), "f": (-76, 140), "": (-76, 140)}
"""The temperatures that can be true, by their unit."""
WIDEST_SWING = 75
"""Within a day, in either unit."""
NINES = re.compile(r"-?9{2,}(\.9+)?")
"""Stations write such numbers where they measured nothing."""
LONGEST_GAP = 6
"""In hours. A day with a longer gap between readings may lack its lowest or highest."""


class Day(NamedTuple):
    place: str
    """Where its first row stands in the file."""
    site: str | None
    day: date
    values: dict[str, float]


class _Value(NamedTuple):
    row: Row
    clock: time | None
    value: float


def read_measurements(source: Source, hints: Hints) -> Reading[Day]:
    """Every column of numbers is a measurement. Temperatures stay in their own unit."""
    reading = read(source, MEASUREMENTS, hints, _days)
    first: dict[tuple[str, date, str], Day] = {}
    for day in reading.records:  # of two sheets, or of a site that is spelled in two ways
        for name, value in day.values.items():
            other = first.setdefault(((day.site or "").casefold(), day.day, name), day)
            if other.values[name] != value:
                raise SheetError(
                    f"{day.place}: {other.place} has another value for {name} on {day.day}."
                )
    return reading


def _days(table: Table) -> Iterator[Day]:
    table.drop_totals([c for c in table.columns if c.role in TIME or (c.place, c.role) == (0, "")])
    names = _measured(table)
    table.rows = [row for row in table.rows if any(row.cells[column.place] for column in names)]
    days: dict[tuple[str | None, date], dict[str, list[_Value]]] = defaultdict(
        lambda: defaultdict(list)
    )
    codes = []
    for row, when in zip(table.rows, table.times(), strict=True):
        if when.is_week:
            raise table.error(row, "measurements need a row for each day, not for each week")
        site = table.text(row, "site") or table.hints.site
        for column, name in names.items():
            name = name or _name(Column(0, table.text(row, "name")))
            if not row.cells[column.place]:
                continue
            if (value := _value(table, row, column, name)) is None:
                codes.append(str(row.line))
            else:
                days[site, when.day][name].append(_Value(row, when.clock, value))
    if codes:
        lines = listed(list(dict.fromkeys(codes)))
        table.notes.append(f"Codes such as -9999 are taken as not measured: line {lines}.")
    hourly = any(len({v.clock for v in own}) > 1 for day in days.values() for own in day.values())
    if hourly:
        _drop_partial(table, [(day, values) for (_, day), values in days.items()])
    for (site, day), values in days.items():
        if values:
            yield _day(table, site, day, values, hourly)


def _name(column: Column) -> str:
    """``Temp (min)`` and ``Min air temperature`` are ``tmin``; ``Soil min`` is not."""
    rest = set(re.sub("(min|max)(imum)?", r"_\1_", column.key).split("_")) - AIR_WORDS - {""}
    return EXTREMES.get("_".join(rest)) or column.stem or column.header


@lru_cache
def _is_air(name: str) -> bool:
    words = set(name.split("_")) - {"mean", "avg", "average"}
    return name in ("tmin", "tmax") or (
        words <= AIR_WORDS and bool(words & {"t", "temp", "temperature"})
    )


def _measured(table: Table) -> dict[Column, str]:
    """Each column's measurement; empty where each row names its own."""
    if {"name", "value"} <= table.roles.keys():
        return {table.roles["value"]: ""}
    names: dict[Column, str] = {
        table.roles[role]: role for role in ("tmin", "tmax", "temp", "value") if role in table.roles
    }
    traces = [c for c in table.columns if not c.role and set(table.cells(c)) == {"T"}]
    free = {column: _name(column) for column in (*table.free_columns, *traces)}
    uses = Counter(free.values())
    for column, name in free.items():  # "Soil (10 cm)" and "Soil (20 cm)" keep their remarks.
        names[column] = name if uses[name] == 1 or _is_air(name) else key(str(column))
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise SheetError(f"{table.grid} has two columns for {twice[0]}: --ignore one.")
    if not names:
        raise SheetError(f"{table.grid} has no column of numbers beside its dates.")
    units = {_scale(column) for column, name in names.items() if _is_air(name)} - {""}
    if units - AIR.keys() or len(units) > 1:
        raise SheetError(f"{table.grid}: its temperatures must all be in °C, or all in °F.")
    for column, name in names.items():
        column.use = f"{name}, in °{min(units).upper()}" if _is_air(name) and units else name
    return names


def _scale(column: Column) -> str:
    return re.sub(r"°|deg(rees?)?|[. ]", "", column.unit)[:1]


@lru_cache
def _limits(name: str) -> tuple[float, float]:
    if RAIN.search(name):
        return 0, 2000
    return (0, 105) if HUMIDITY.search(name) else (-1e15, 1e15)


def _value(table: Table, row: Row, column: Column, name: str) -> float | None:
    """None for a code that says that nothing was measured."""
    cell = row.cells[column.place]
    if cell.casefold() in ("t", "tr", "trace") and RAIN.search(name):
        return 0
    if cell == "M":
        return None
    air = _is_air(name)
    low, high = AIR.get(_scale(column), AIR[""]) if air else _limits(name)
    bare = (
        cell if cell[-1].isdecimal() else re.sub(r"(?i)(?<=\d) ?(%|°|°?[cf]|[cm]m|in)$", "", cell)
    )
    value = table.number(row, column, air, bare)
    possible = low <= value <= high
    if NINES.fullmatch(f"{value:g}"):
        least = 999 if RAIN.search(name) or WIND.search(name) else 9999  # 999.9 hPa can be true
        if not possible or value <= -99 or value >= least:
            return None
    if not possible:
        raise table.error(
            row, f"{cell} is impossible for {str(column)!r}: correct it or leave it empty"
        )
    return value


def _drop_partial(table: Table, days: list[tuple[date, dict[str, list[_Value]]]]) -> None:
    """Take out the measurements of days that their readings cover only in part."""

    def covers(values: list[_Value]) -> bool:
        hours = sorted(v.clock.hour + v.clock.minute / 60 for v in values if v.clock is not None)
        return max(late - early for early, late in pairwise([0, *hours, 24])) <= LONGEST_GAP

    table.notes.append(
        "Readings are joined by day: the lowest and highest temperature, the sum of rain, "
        "and the mean of the rest."
    )
    covered = {name for _, values in days for name, own in values.items() if covers(own)}
    partial = [
        (day, values, name)
        for day, values in days
        for name in values
        if name in covered and not covers(values[name])
    ]
    for _, values, name in partial:
        del values[name]
    if dates := list(dict.fromkeys(str(day) for day, _, _ in partial)):
        table.notes.append(f"Left out for a gap of over {LONGEST_GAP} hours: {listed(dates)}.")
    if not covered:
        table.notes.append("No day has readings around the clock, so its extremes may be missing.")


def _day(
    table: Table, site: str | None, day: date, values: dict[str, list[_Value]], hourly: bool
) -> Day:
    found: dict[str, float] = {}
    for name, own in values.items():
        by_clock: dict[time | None, float] = {}
        for each in own:
            # The night on which summer time ends has one hour twice.
            twice = hourly and each.clock is not None and 1 <= each.clock.hour <= 3
            if by_clock.setdefault(each.clock, each.value) != each.value and not twice:
                raise table.error(each.row, f"{day} has two different values for {name}")
        readings = list(by_clock.values())
        found[name] = round(_joiner(name)(readings), 6)
        if hourly and _is_air(name) and not {"tmin", "tmax"} & values.keys():
            found |= {"tmin": min(readings), "tmax": max(readings)}
    row = next(iter(values.values()))[0].row
    swing = found["tmax"] - found["tmin"] if {"tmin", "tmax"} <= found.keys() else 0
    if not 0 <= swing <= WIDEST_SWING:
        fault = "above" if swing < 0 else "impossibly far below"
        raise table.error(row, f"on {day}, tmin is {fault} tmax")
    return Day(table.place(row), site, day, found)


def _joiner(name: str) -> Callable[[list[float]], float]:
    if name == "tmin" or "min" in name.split("_"):
        return min
    if name == "tmax" or "max" in name.split("_"):
        return max
    return sum if RAIN.search(name) else fmean
