"""Errors in the words of the pages, with no field names and no advice for the command line."""

import re
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError

from trapcount.core.settings import Invalid

FIELDS = {
    "at_least": "The action level",
    "days": "The number of days",
    "ids": "The choice of traps",
    "in_a_row": "The number of times in a row",
    "into": "What to merge it with",
    "max_length_mm": "The greatest length",
    "min_length_mm": "The least length",
    "min_score": "The least score",
    "on_card": "Whether the count is of all on the card",
    "silent_days": "The number of days",
    "since": "The date",
    "sum_over_days": "The number of days",
    "threshold": "The action level",
    "timezone": "The time zone",
}
"""Those whose own names do not read as words."""
DEMANDS = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be {ge:g} or more",
    "less_than": "must be under {lt:,.0f}",
    "less_than_equal": "must be {le:g} or less",
    "string_too_long": "may have at most {max_length} characters",
    "string_too_short": "is missing",
    "too_short": "is missing",
    "too_long": "may have at most {max_length} entries",
    "literal_error": "must be {expected}",
    "value_error": "is {error}",
    "int": "must be a whole number",
    "float": "must be a number",
    "finite": "must be a number",
    "bool": "must be yes or no",
    "string": "must be text",
}
"""By pydantic's type of error, or its first word."""
COMMAND = re.compile(r"[.:;,]? (with )?'trapcount [^']*'[^.]*")


def plain(message: str) -> str:
    """A sentence that ends in ``spp.`` gets one full stop; the dots within a name stay."""
    return re.sub(r"(?<!\.)\.\.(?= [A-Z]|$)", ".", COMMAND.sub("", message))


def told(error: Exception) -> dict[str, str]:
    """The JSON for an error: its ``detail``, and the ``field`` that it is about, if one is."""
    if isinstance(error, RequestValidationError):
        found = _about_field(error.errors()[0])
    elif isinstance(error, Invalid) and error.fault["loc"]:
        found = _about_field(error.fault)
    elif isinstance(error, OSError):
        found = {"detail": f"Nothing was stored: {error.strerror}."}
    else:
        found = {"detail": plain(str(error))}
    return {key: text.encode(errors="backslashreplace").decode() for key, text in found.items()}


def _about_field(fault: Mapping[str, Any]) -> dict[str, str]:
    field = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "body")
    if field == "body" and fault["type"] == "value_error":
        words = re.sub(r"\w+_\w+", lambda name: _subject(name[0]), str(fault["ctx"]["error"]))
        return {"detail": f"{words.capitalize()}."}
    if field == "body":
        return {"detail": "What was sent cannot be read."}
    demand = DEMANDS.get(fault["type"]) or DEMANDS.get(fault["type"].partition("_")[0])
    words = demand.format(**fault.get("ctx", {})) if demand else "is not of the right form"
    return {"detail": f"{_subject(field)} {words}.", "field": field}


def _subject(field: str) -> str:
    return FIELDS.get(field) or f"The {field.replace('_', ' ').strip()}"
