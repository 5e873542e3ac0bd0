"""An Excel workbook of traps by weeks, with a sheet for each class."""

import io
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import xlsxwriter

from trapcount.core.errors import StoreError
from trapcount.export.selection import Selection
from trapcount.season.overview import TrapSummary, weeks_of
from trapcount.season.plan import natural
from trapcount.season.rates import SLACK, start_of
from trapcount.season.urgency import Row
from trapcount.store.database import Store

HEADINGS = ("Site", "Trap", "Action level")
HEAD = {"bold": True, "font_color": "white", "bg_color": "#12352a"}
OVER = {"bold": True, "font_color": "#b3261e", "bg_color": "#fdebe9"}
LONGEST_SHEET_NAME = 31
NOTES = (
    "Each cell has the new insects of one trap in one week. A column's date is the week's Monday.",
    "A catch over several weeks with no check is shared out equally over them.",
    "An empty cell has no figure: it is not 0.",
    "Bold red: at or over the trap's action level, which is given per week.",
    "40 (2 d): caught in 2 days, not in a week. It is not scaled.",
    "40 (first): a first count, of insects that came in an unknown time.",
    "40+: the trap was full, so there may be more.",
    "?: a check is unsure, and waits for an answer in trapcount.",
    "A class's sheet includes the classes that lie under it.",
)


def workbook_of(store: Store, selection: Selection) -> bytes:
    with store.reading():
        overview, group = selection.read(store)
    traps = sorted(overview.traps, key=lambda t: (natural(t.trap.site or ""), natural(t.trap.name)))
    weeks = selection.within(weeks_of(traps))
    groups = [one for one in overview.groups if group in (None, one)]
    if not weeks or not groups:
        raise StoreError("There are no counts for this site, pest and time.")
    stream, taken = io.BytesIO(), {"notes", "history"}  # Excel keeps the second for itself
    plain = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(stream, plain) as book:
        style = cache(lambda **parts: book.add_format(parts))
        for one in groups:
            sheet = book.add_worksheet(_sheet_name(one.title, taken))
            _fill(sheet, style, [(t, t.rows[one]) for t in traps if one in t.rows], weeks)
        book.add_worksheet("Notes").write_column(0, 0, NOTES)
    return stream.getvalue()


def _fill(sheet: Any, style: Any, rows: Sequence[tuple[TrapSummary, Row]], weeks: range) -> None:
    left = len(HEADINGS)
    sheet.write_row(0, 0, HEADINGS, style(**HEAD))
    sheet.write_row(
        0, left, [start_of(w, 7) for w in weeks], style(**HEAD, num_format="d mmm yyyy")
    )
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, left + len(weeks) - 1, 14)
    sheet.freeze_panes(1, left)
    sheet.autofilter(0, 0, len(rows), left + len(weeks) - 1)
    shown = cache(lambda over, *week: style(**OVER if over else {}, num_format=_format(*week)))
    for line, (trap, row) in enumerate(rows, 1):
        level = row.levels[0].weekly if row.levels else None
        sheet.write_string(line, 0, trap.trap.site or "")
        sheet.write_string(line, 1, trap.trap.name)
        sheet.write(line, 2, level)
        for column, week in enumerate((row.figures[0].weeks[week] for week in weeks), left):
            if week.caught is not None:
                over = level and week.rate and week.rate.level >= level
                look = shown(over, week.status, week.days)
                sheet.write_number(line, column, round(week.caught, 2), look)
            elif week.status == "unsure":
                sheet.write_string(line, column, "?", style(align="right"))


def _format(status: str, days: float) -> str:
    """Notes lie in the format, so that the cell stays a number."""
    note = {"full": "+", "unsure": " ?"}.get(status, "")
    if abs(days - 7) > 7 * SLACK:
        note += f" ({max(1, round(days))} d)" if days else " (first)"
    return f'General"{note}"' if note else "General"


def _sheet_name(title: str, taken: set[str]) -> str:
    """Within Excel's limits, and unlike those that are ``taken``, which it joins."""
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).strip() or "Class"
    name, number = stem[:LONGEST_SHEET_NAME], 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem[: LONGEST_SHEET_NAME - 5]} {number}"
    taken.add(name.casefold())
    return name
