"""Frozen, checked settings, and a one-line message for the first that is wrong."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from trapcount.core.errors import TrapcountError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


Checked = TypeVar("Checked", bound=Settings)


def validated(kind: type[Checked], data: object) -> Checked:
    """Raises `TrapcountError` that names the first thing wrong."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        given = f"={first['input']}" if isinstance(first["input"], str | int | float) else ""
        place = f"{first['loc'][-1]}{given}: " if first["loc"] else ""
        raise TrapcountError(f"{place}{first['msg'].removeprefix('Value error, ')}.") from None
