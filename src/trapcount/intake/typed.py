"""Times and lists of names that are typed into an option or a form."""

import re
from datetime import datetime, time

from trapcount.core.clock import now
from trapcount.core.errors import StoreError
from trapcount.intake.spreadsheets.dates import END_OF_DAY as END_OF_DAY
from trapcount.intake.spreadsheets.dates import NOON, readings

MOST_NAMES = 1000
RUN = re.compile(r"(.*?)(\d{1,9}) to (?:\1)?(\d{1,9})", re.IGNORECASE)
DASHED_RUN = re.compile(r"(\D+)(\d{1,9}) ?[-\u2013] ?\1(\d{1,9})", re.IGNORECASE)


def typed_names(text: str) -> list[str]:
    """Between commas or lines. ``A08 to A12`` and ``A1-A5`` are five; ``3-1`` is one.

    They are in walking order, so ``B6 to B1`` counts down.
    """
    names: list[str] = []
    for part in filter(None, (" ".join(part.split()) for part in re.split(r"[,;\r\n]", text))):
        if run := RUN.fullmatch(part[:1000]) or DASHED_RUN.fullmatch(part[:1000]):
            first, last, digits = int(run[2]), int(run[3]), len(min(run[2], run[3], key=int))
            step = 1 if first <= last else -1
            numbers = range(first, last + step, step)[: MOST_NAMES + 1]
            names += (run[1] + str(number).zfill(digits) for number in numbers)
        elif re.search(r"\d to .*\d", part[:1000]):
            raise StoreError(f"{part!r} is unclear: begin both ends alike, as in A1 to A12.")
        else:
            names.append(part)
        if len(names) > MOST_NAMES:
            raise StoreError(f"Add at most {MOST_NAMES} traps at a time.")
    return names


def typed_time(text: str, default: time = NOON) -> datetime:
    meanings = {when.at(default) for when in readings(text).values()}
    if len(meanings) != 1:
        raise StoreError(
            f"{text!r} is {'ambiguous' if meanings else 'not a date'}: write 2026-06-01 14:30."
        )
    return meanings.pop()


def typed_time_or_now(text: str | None, default: time = NOON) -> datetime:
    return typed_time(text, default) if text else now()
