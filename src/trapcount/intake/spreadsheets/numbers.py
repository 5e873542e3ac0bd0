"""Numbers as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from trapcount.intake.spreadsheets.grid import Exact

BLANK = re.compile(r"[-–—:.?]*|#?n/?a|n\.a\.|nan|null|none|\\n|nd|missing", re.IGNORECASE)  # noqa: RUF001
"""What stands for no value."""
NUMERIC = re.compile(
    r"[<>~≈±≥≤]?\s?[-+\u2212]?[.,]?\d[\d\s.,'\u2019]*+(e[-+]?\d+)?\s?(\+|%|°?[a-z]{0,2})",
    re.IGNORECASE,
)
"""A number, perhaps a rough one or with a unit."""
PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?", re.IGNORECASE)
GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d\d\d?)*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
"""A number with its thousands set off, by its decimal mark."""


def _bare(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("−", "-").lstrip("'")  # noqa: RUF001
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text)  # noqa: RUF001


def _readings(text: str) -> dict[str, float]:
    """What a number is with each decimal mark that it can have."""
    found = {}
    for mark, other in (".,", ",."):
        plain = text.replace(other, "") if GROUPED[mark].fullmatch(text) else text
        if other not in plain and PLAIN.fullmatch(plain := plain.replace(mark, ".")):
            found[mark] = float(plain)
    return found


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one mark that these cells show to be theirs, if there is one."""
    marks: set[str] = set()
    for cell in {cell for cell in cells if not isinstance(cell, Exact) and not cell.isdecimal()}:
        if len(found := _readings(_bare(cell))) == 1:
            marks |= found.keys()
    return marks.pop() if len(marks) == 1 else None


@lru_cache(maxsize=8192, typed=True)
def number(text: str, mark: str | None, small: bool = False) -> float:
    """``small`` says that it cannot be a thousand or more. Raises ValueError with the cause."""
    if text.isdecimal() or (isinstance(text, Exact) and PLAIN.fullmatch(text)):
        return float(text)
    found = _readings(_bare(text))
    if not found:
        raise ValueError(f"{text!r} is not a number")
    if small or len(set(found.values())) == 1:
        return min(found.values(), key=abs)
    if mark is None:
        raise ValueError(f"{text} is ambiguous: write it without a thousands separator")
    return found[mark]
