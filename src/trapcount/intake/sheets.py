"""CSV files as people save them: any separator, a title above the header, any date spelling."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime, time
from functools import lru_cache
from pathlib import Path

from dateutil import parser

from trapcount.core.clock import now
from trapcount.core.errors import StoreError
from trapcount.labels.tree import read_lines

END_OF_DAY = time(23, 59, 59)
BLANKS = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})  # noqa: RUF001


def column_key(header: str) -> str:
    """``Card Width (cm)`` as ``card_width``."""
    bare = re.sub(r"[(\[].*", "", unicodedata.normalize("NFKC", header)).casefold()
    return "_".join(re.findall(r"[^\W_]+", bare))


@lru_cache(4096)  # a sheet has the same dates for each trap
def readings(text: str, default: time) -> dict[bool, datetime]:
    """What a typed time can mean, by whether the day comes first. It must give a whole date."""
    text = unicodedata.normalize("NFKC", text).strip().rstrip(".")
    year_first, dotted = re.match(r"\d{4}", text), re.match(r"\d\d?\.\s?\d\d?\.", text)
    found = {}
    for day_first in (False, True):
        try:
            first, second = (
                parser.parse(
                    text, dayfirst=bool(dotted) or (day_first and not year_first), default=fill
                )
                for fill in (datetime(2001, 1, 1), datetime(2004, 3, 3))
            )
            first.utcoffset()  # refuses an offset of a day or more
        except (ValueError, ArithmeticError):
            continue
        # dateutil swaps day and month when the order asked for is impossible.
        leading = re.match(r"(\d\d?)[-/]\d", text)
        obeyed = not leading or int(leading[1]) == (first.day if day_first else first.month)
        if first == second and obeyed and 1990 <= first.year <= 2100:
            clocked = re.search(r"\d:\d|\d\s?[ap]\.?m|\dT\d", text, re.IGNORECASE)
            found[day_first] = first if clocked else datetime.combine(first, default)
    return found


def typed_time(text: str, default: time = time(12)) -> datetime:
    meanings = set(readings(text, default).values())
    if len(meanings) != 1:
        raise StoreError(
            f"{text!r} is {'ambiguous' if meanings else 'not a date'}: write 2026-06-01 14:30."
        )
    return meanings.pop()


def typed_time_or_now(text: str | None, default: time = time(12)) -> datetime:
    return typed_time(text, default) if text else now()


class Sheet:
    """``columns`` maps each known column to its other names; the header has all of ``required``."""

    def __init__(
        self, path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
    ) -> None:
        self.path = path
        known = {alias: name for name, aliases in columns.items() for alias in (name, *aliases)}
        lines = [line + "\n" for line in read_lines(path, strip=False)]
        for start, line in enumerate(lines[:50]):
            for separator in ",;\t|":
                header = [column_key(cell) for cell in self._split([line], separator)[0][1]]
                self.header = [known.get(key, key) for key in header]
                alone = len(header) == 1 and re.search(r"[,;\t|]", line)
                if (
                    set(required) <= set(self.header)
                    and not alone
                    and (len(set(header) - {""}) > 1 or separator == "|")
                ):
                    self._read(self._split(lines[start + 1 :], separator), start + 1)
                    return
        raise StoreError(f"{path} has no header with the columns {' and '.join(required)}.")

    def _split(self, lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise StoreError(f"{self.path}: {error}.") from None

    def _read(self, rows: list[tuple[int, list[str]]], offset: int) -> None:
        named = [name for name in self.header if name]
        if twice := {name for name in named if named.count(name) > 1}:
            raise StoreError(f"{self.path} has two columns for {', '.join(sorted(twice))}.")
        self.rows: list[tuple[int, dict[str, str]]] = []
        for line, cells in rows:
            if any(cells[len(self.header) :]):
                raise self.error(line + offset, "it has more values than the header has columns")
            repeated = [column_key(cell) for cell in cells[:2]] == self.header[:2]
            row = {
                k: v
                for k, v in zip(self.header, cells, strict=False)
                if k and v.casefold() not in BLANKS
            }
            if row and not repeated and not cells[0].startswith(("# ", "```")):
                self.rows.append((line + offset, row))

    def error(self, line: int, message: object) -> StoreError:
        return StoreError(f"{self.path}, line {line}: {str(message).rstrip('.')}.")

    def number(self, line: int, text: str, decimals: bool = False) -> float:
        """``decimals`` says that the column has no thousands, so that 1,234 is not ambiguous."""
        plain = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", text)).replace("−", "-")  # noqa: RUF001
        if not decimals and re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", plain):
            raise self.error(line, f"{text} is ambiguous: write it without a thousands separator")
        if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)?", plain, re.IGNORECASE):
            raise self.error(line, f"{text!r} is not a number")
        return float(plain.replace(",", "."))

    def times(self, column: str) -> dict[int, datetime]:
        """Each row's time. Day and month are in the one order that the whole column allows."""
        meanings = {line: readings(row.get(column, ""), time(12)) for line, row in self.rows}
        orders = {False, True}
        for line, row in self.rows:
            orders &= set(meanings[line])
            if not orders:
                fault = " like those above it" if meanings[line] else ": write 2026-06-01"
                raise self.error(line, f"{row.get(column, '')!r} is not a date{fault}")
        for line, row in self.rows:
            if len({meanings[line][order] for order in orders}) > 1:
                raise self.error(
                    line, f"{row[column]} could be day or month first: write 2026-06-01"
                )
        return {line: meaning[min(orders)] for line, meaning in meanings.items()}
