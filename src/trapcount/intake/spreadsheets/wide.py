"""Which columns of a sheet hold counts, and what their headers say of them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from trapcount.core.errors import SheetError
from trapcount.intake.spreadsheets.columns import SUMS, TOTAL, Column, is_total, key
from trapcount.intake.spreadsheets.dates import is_date, spelled_weeks
from trapcount.intake.spreadsheets.table import Table, is_dated

Known = Mapping[str, str]
"""The names of the store's traps, by their keys; empty where two share one, as A+ and A- do."""
MEASURES = re.compile(
    r"(^|_)(temp\w*?|t_?min|t_?max|humidity|rh|rain\w*?|precip\w*?|wind|radiation|degrees?|g?dd"
    r"|lat|latitude|lon|lng|longitude|altitude|elevation|height|width|area|acres|hectares|ha"
    r"|threshold|stage|bbch|age|dose|rate|percent|damage|yield|id|code|days?|doy|julian|hours?"
    r"|nights?|weeks?|cards|traps|plants|leaves|cost|price|index|score|size|weight)(_|$)"
    r"|^(min|max|low|high|t|air)(_[cf])?$"
)
"""Numbers that are kept beside counts."""
PLACES = re.compile(
    r"(row|block|bay|bench|zone|house|greenhouse|field|plot|section|location|station|farm|orchard"
    r"|side|rep|replicate|treatment|sample|visit|check|lure|spray|sprayed|x|y|no|nr|card|trap|site"
    r"|count|[\d_]*)(_(no|nr|number|\d+))?"
)
"""Headers that could name a trap, but no insect."""
COUNTING_UNITS = re.compile(
    r"(n|no\.?|#|insects|moths|adults|counts?|number)? ?((per |/ ?)(card|trap))? ?((per |/ ?)week)?"
)
PLAIN_TOTAL = re.compile(rf"(grand_|row_)?({SUMS})(_(insects|catch|count))?")
"""The sum of its row. Others may be running totals or means."""
OF_ALL = {
    "", "grand", "row", "running", "season", "year", "week", "weekly", "day", "daily", "per", "of",
    "trap", "traps", "card", "catch", "count", "insects", "pests", "moths", "all",
}  # fmt: skip
"""Words that can go with a total of any columns."""
FEWEST_SUMS = 3
"""In fewer rows, a column can be the sum of the others by chance."""


class Counted(NamedTuple):
    """A column of counts. What it leaves empty, each row says."""

    column: Column
    trap: str = ""
    class_: str = ""
    date: str = ""


def name_the_rows(table: Table, known: Known) -> None:
    """Set right the roles that headers alone get wrong in a wide sheet."""
    first, *others = [c for c in table.columns if c.header or any(table.cells(c))]
    labels = set(table.cells(first))
    classes = table.roles.get("class")
    if classes and "count" not in table.roles and all(map(str.isdecimal, table.cells(classes))):
        del table.roles["class"]  # "Insect" heads its counts.
        classes.role = classes.use = ""
    # "Week" may head the numbers across, and not the rows below.
    weeks = first.role == "week" and not any(
        text.isdecimal() or is_date(text) for text in spelled_weeks(list(labels), True)
    )
    headers = [re.sub(r"^(\d\d?)$", r"W\1", c.header) if weeks else c.header for c in others]
    # Beside a column of dates, W1 is the store's trap of that name, and not week 1.
    dated = not weeks and (first.role == "week" or any(map(is_date, labels)))
    traps = known if dated and "trap" not in table.roles else {}
    across = False
    for column, header in zip(others, spelled_weeks(headers, weeks), strict=True):
        if is_date(header) and key(header) not in traps:
            column.name, column.unit, across = header, "", True
    if across and (first.role in ("date", "week") or not first.header):
        table.roles.pop(first.role, None)
        given = table.hints.trap or key(table.grid.sheet) in known
        role = "class" if given and known.keys().isdisjoint(map(key, labels)) else "trap"
    elif not first.header and not is_dated(table.roles):
        role = "date"
    else:
        return
    if table.roles.setdefault(role, first) is first:
        first.role = first.use = role


def counted_columns(table: Table, known: Known) -> tuple[list[Counted], Column | None]:
    """The columns of counts, and the one that should be their sum."""
    totals = [c for c in table.free_columns if key(c.header) not in known and _is_derived(table, c)]
    free = [column for column in table.free_columns if column not in totals]
    own_trap = table.hints.trap or (table.grid.sheet if key(table.grid.sheet) in known else "")
    default = Counted(
        table.columns[0],
        "" if "trap" in table.roles else own_trap,
        "" if "class" in table.roles else table.hints.class_ or "",
    )
    if long := table.roles.get("count") or table.roles.get("on_card"):
        counted = [default._replace(column=long)]
        if long.role == "count" and "on_card" in table.roles:
            table.roles["on_card"].use = "a total, not stored"
    else:
        wide = (_from_header(table, default._replace(column=c), known) for c in free)
        counted = list(filter(None, wide))
    if not counted and totals:
        raise SheetError(
            f"{table.grid}: {str(totals[0])!r} could be the catch since the last check, or all "
            f'that is on the card. Give --column "{totals[0]}=count" or "{totals[0]}=on_card".'
        )
    if not counted and not free:
        raise SheetError(f"{table.grid} has no column count (since the last check) or on_card.")
    for each in counted:
        _check(table, each)
    for column in totals:
        column.use = "a total, not stored"
    sums = [c for c in totals if not c.above and PLAIN_TOTAL.fullmatch(c.key) and not long]
    return counted, sums[0] if len(sums) == 1 else None


def _is_derived(table: Table, column: Column) -> bool:
    """Whether it only repeats other columns. "Total thrips" does not, if it alone has thrips."""
    others = [other for other in table.free_columns if other is not column]
    if is_total(str(column)):
        about = set(TOTAL.sub("_", key(str(column))).split("_")) - OF_ALL
        return about <= {word for other in others for word in key(str(other)).split("_")}
    if column is not table.free_columns[-1] or len(others) < 2:
        return False
    # A last column that is the sum of the others is their total, in whatever language.
    rows = [[row.cells[c.place] or "0" for c in (column, *others)] for row in table.rows]
    if not all(cell.isdecimal() for row in rows for cell in row):
        return False
    sums = [(int(own), list(map(int, rest))) for own, *rest in rows]
    telling = sum(own > max(rest) for own, rest in sums)
    return telling >= FEWEST_SUMS and all(own == sum(rest) for own, rest in sums)


def _from_header(table: Table, counted: Counted, known: Known) -> Counted | None:
    """None if the header names something that is not counted, or that the rows already say."""
    column = counted.column
    if key(column.header) in known or column.unit in ("c", "f", "m"):  # "Trap C", "Moths (F)"
        column.name, column.unit = column.header, ""
    for label in filter(None, (column.above, column.name)):
        lacks_trap = "trap" not in table.roles and not counted.trap
        trap = known.get(key(label), known.get(key(label).removeprefix("trap_")))
        if trap is not None and "trap" not in table.roles:
            counted = counted._replace(trap=trap or label)
        elif is_date(label):
            counted = counted._replace(date=label)
        elif MEASURES.search(key(label)) or is_total(re.sub("(?i)^total ", "", label)):
            return None
        elif lacks_trap and table.hints.add_traps:
            counted = counted._replace(trap=label)
        elif "class" in table.roles or PLACES.fullmatch(key(label)):
            return None
        else:
            counted = counted._replace(
                class_=re.sub(r"(?i)[ _]counts?$|^(no\.?|number|#) of |^total ", "", label)
            )
    if bool(counted.date) == is_dated(table.roles):
        return None
    parts = {"of": counted.class_, "at": counted.trap, "on": counted.date}
    column.use = "counts" + "".join(f" {word} {part}" for word, part in parts.items() if part)
    return counted


def _check(table: Table, counted: Counted) -> None:
    column = counted.column
    if not counted.trap and "trap" not in table.roles:
        raise SheetError(
            f"{table.grid} has no column trap, and {str(column)!r} is not a trap of the store. "
            "If the columns are traps, give --add-traps; if the sheet is one trap's, give --trap."
        )
    if not COUNTING_UNITS.fullmatch(column.unit):
        raise SheetError(
            f"{table.grid}: the column {str(column)!r} is in {column.unit!r}, and a count must be "
            f'the insects that were seen. --ignore "{column}" leaves it out.'
        )
