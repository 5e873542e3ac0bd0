"""Frozen, checked settings, and a one-line message for the first that is wrong."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from trapcount.core.errors import TrapcountError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


Checked = TypeVar("Checked", bound=Settings)


class Invalid(TrapcountError):
    """``fault`` is pydantic's account of it."""

    def __init__(self, fault: Mapping[str, Any]) -> None:
        super().__init__(fault)
        self.fault = fault

    def __str__(self) -> str:
        fault = self.fault
        given = f"={fault['input']}" if isinstance(fault["input"], str | int | float) else ""
        place = f"{fault['loc'][-1]}{given}: " if fault["loc"] else ""
        return f"{place}{fault['msg'].removeprefix('Value error, ')}."


def validated(kind: type[Checked], data: object) -> Checked:
    """Raises `Invalid`, which names the first thing wrong."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise Invalid(error.errors()[0]) from None
