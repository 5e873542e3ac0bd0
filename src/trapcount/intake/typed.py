"""A time that is typed into an option or a form."""

from datetime import datetime, time

from trapcount.core.clock import now
from trapcount.core.errors import StoreError
from trapcount.intake.spreadsheets.dates import END_OF_DAY as END_OF_DAY
from trapcount.intake.spreadsheets.dates import NOON, readings


def typed_time(text: str, default: time = NOON) -> datetime:
    meanings = {when.at(default) for when in readings(text).values()}
    if len(meanings) != 1:
        raise StoreError(
            f"{text!r} is {'ambiguous' if meanings else 'not a date'}: write 2026-06-01 14:30."
        )
    return meanings.pop()


def typed_time_or_now(text: str | None, default: time = NOON) -> datetime:
    return typed_time(text, default) if text else now()
