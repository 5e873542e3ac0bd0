"""Alert rules: reading them from the store's ``rules.toml``."""

from __future__ import annotations

import math
import tomllib
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from trapcount.core.choices import Period
from trapcount.core.errors import StoreError, TrapcountError
from trapcount.core.settings import Settings, validated
from trapcount.labels.tree import read_lines
from trapcount.season.rates import PERIOD_DAYS
from trapcount.store.database import RULES_FILE, Store
from trapcount.store.names import key_of

PRESETS_FILE = Path(__file__).with_name("presets.toml")


class Band(Settings):
    at_least: float = Field(gt=0, allow_inf_nan=False)
    advice: str = ""


class Rule(Settings):
    name: str
    class_: str | None = Field(default=None, alias="class")
    """None stands for all pests."""
    scientific_name: str | None = None
    min_length_mm: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_length_mm: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    per: Period | None = None
    sum_over_days: float | None = Field(default=None, gt=0, le=3660)
    at_least: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    advice: str = ""
    bands: tuple[Band, ...] = ()
    in_a_row: int = Field(default=1, ge=1, le=366)
    scope: Literal["trap", "site"] = "trap"
    traps: tuple[str, ...] = ()
    site: str | None = None
    silent_days: float | None = Field(default=None, gt=0)
    full_card: bool = False
    conditions: str = ""
    """Where the threshold holds. Every alert says so."""
    source: str = ""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.at_least, self.bands, self.silent_days, self.full_card))) != 1:
            raise ValueError("give one of at_least, bands, silent_days and full_card")
        if self.levels and bool(self.per) == bool(self.sum_over_days):
            raise ValueError("give one of per and sum_over_days")
        if self.lengths and not self.levels:
            raise ValueError("a length goes only with at_least or bands")
        if self.lengths and self.lengths[0] > self.lengths[1]:
            raise ValueError("min_length_mm is more than max_length_mm")
        return self

    @property
    def lengths(self) -> tuple[float, float] | None:
        """The millimetres between which insects count, if that is limited."""
        limited = self.min_length_mm or self.max_length_mm
        return (self.min_length_mm or 0, self.max_length_mm or math.inf) if limited else None

    @property
    def levels(self) -> list[Band]:
        """The thresholds, lowest first; none for a rule on silence or full cards."""
        single = [Band(at_least=self.at_least, advice=self.advice)] if self.at_least else []
        return single or sorted(self.bands, key=lambda band: band.at_least)

    @property
    def days(self) -> float:
        return PERIOD_DAYS[self.per] if self.per else self.sum_over_days or 1


class Rules(NamedTuple):
    webhook: str | None
    rules: list[Rule]
    problems: list[str]
    """Why a rule, or the whole file, is not applied. The other rules still are."""


class _File(Settings):
    webhook: str | None = None
    rule: Any = ()


def presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads(PRESETS_FILE.read_text("utf-8"))


def tidy(table: Any) -> Any:
    """Keys and keywords in any case."""
    if isinstance(table, list):
        return list(map(tidy, table))
    if not isinstance(table, dict):
        return table
    fields = {
        key_of(key).replace("-", "_").replace(" ", "_"): tidy(value) for key, value in table.items()
    }
    return fields | {
        key: key_of(str(fields[key])) for key in ("per", "scope", "preset") if key in fields
    }


def read_rules(store: Store) -> Rules:
    path = store.folder / RULES_FILE
    try:
        data = tidy(tomllib.loads("\n".join(read_lines(path)))) if path.exists() else {}
        file = validated(_File, data)
    except (ValueError, RecursionError, TrapcountError) as error:
        return Rules(None, [], [f"No alerts are being checked by the rules in {path}: {error}"])
    found = Rules(file.webhook, [], [])
    for number, entry in enumerate(
        file.rule if isinstance(file.rule, list | tuple) else [file.rule], 1
    ):
        try:
            rule = rule_of(entry)
            if rule.name in {earlier.name for earlier in found.rules}:
                raise StoreError("an earlier rule has the same name.")
            found.rules.append(rule)
        except TrapcountError as error:
            found.problems.append(f"{path}, rule {number} is not applied: {error}")
    return found


def rule_of(entry: Any) -> Rule:
    if isinstance(entry, dict) and "preset" in entry:
        name = entry["preset"].replace(" ", "-").replace("_", "-")
        if name not in presets():
            raise StoreError(f"no preset {name!r}; there are: {', '.join(presets())}.")
        entry = presets()[name] | {key: one for key, one in entry.items() if key != "preset"}
    return validated(Rule, entry)
