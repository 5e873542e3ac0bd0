"""Alert rules: reading them, and finding the catches that feed each."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from trapcount.core.choices import Period
from trapcount.core.errors import StoreError, TrapcountError
from trapcount.core.settings import Settings, validated
from trapcount.labels.tree import read_lines
from trapcount.monitor.new_catch import Catch
from trapcount.monitor.series import PERIOD_DAYS
from trapcount.monitor.store import HERE, RULES_FILE, Store
from trapcount.monitor.traps import InsectClass, Trap, key_of

TRAP_THRESHOLD = "Weekly threshold"


class Band(Settings):
    at_least: float = Field(gt=0, allow_inf_nan=False)
    advice: str = ""


class Rule(Settings):
    name: str
    class_: str | None = Field(default=None, alias="class")
    """None stands for all pests."""
    scientific_name: str | None = None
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
    source: str = ""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.at_least, self.bands, self.silent_days, self.full_card))) != 1:
            raise ValueError("give one of at_least, bands, silent_days and full_card")
        if self.levels and bool(self.per) == bool(self.sum_over_days):
            raise ValueError("give one of per and sum_over_days")
        return self

    @property
    def levels(self) -> list[Band]:
        """The thresholds, lowest first; none for a rule on silence or full cards."""
        single = [Band(at_least=self.at_least, advice=self.advice)] if self.at_least else []
        return single or sorted(self.bands, key=lambda band: band.at_least)

    @property
    def days(self) -> float:
        return PERIOD_DAYS[self.per] if self.per else self.sum_over_days or 1

    def feed(
        self, catches: Mapping[Trap, Sequence[Catch]], classes: Mapping[str, InsectClass]
    ) -> dict[Trap, list[Catch]]:
        """The catches of each trap that the rule is about."""
        listed = set(map(key_of, self.traps))
        if unknown := listed - {trap.key for trap in catches}:
            raise StoreError(
                f"The rule {self.name!r} names an unknown trap: {', '.join(sorted(unknown))}."
            )
        names = {key_of(name) for name in (self.class_, self.scientific_name) if name}
        pests = {key for key, insect in classes.items() if insect.role == "pest"}
        named = {
            key for key, c in classes.items() if names & {key, key_of(c.scientific_name or "")}
        }
        fed = {}
        for trap, rows in catches.items():
            if (listed and trap.key not in listed) or (
                self.site and key_of(self.site) != key_of(trap.site or "")
            ):
                continue
            own = [
                row for row in rows if row.class_ in (named if names else pests) or not self.levels
            ]
            # What comes to a lure is taken for its species, unless that species is counted itself.
            if not own and key_of(trap.lure or "") in names | named:
                fed[trap] = [row for row in rows if row.class_ in pests]
            elif own or not self.levels:
                fed[trap] = own
        if not fed and (self.levels or self.site):
            raise StoreError(
                f"Nothing can feed the rule {self.name!r}: no trap that it covers has counts of "
                f"{self.class_ or 'pests'} or a lure for them. The classes are: "
                f"{', '.join(insect.name for insect in classes.values()) or 'none'}."
            )
        return fed


class Rules(Settings):
    webhook: str | None = None
    rule: tuple[Rule, ...] = ()


def rules_with_feeds(
    store: Store, catches: Mapping[Trap, Sequence[Catch]], classes: Mapping[str, InsectClass]
) -> list[tuple[Rule, dict[Trap, list[Catch]]]]:
    """The rules of the file, and one for each trap that has a threshold of its own."""
    feeds = [(rule, rule.feed(catches, classes)) for rule in read_rules(store).rule]
    for trap, rows in catches.items():
        if trap.threshold:
            rule = Rule(name=TRAP_THRESHOLD, per="week", at_least=trap.threshold)
            feeds.append((rule, {trap: [r for r in rows if classes[r.class_].role == "pest"]}))
    return feeds


def presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads((HERE / "presets.toml").read_text("utf-8"))


def _tidy(table: Any) -> Any:
    """Keys and keywords in any case."""
    if isinstance(table, list):
        return list(map(_tidy, table))
    if not isinstance(table, dict):
        return table
    fields = {
        key_of(key).replace("-", "_").replace(" ", "_"): _tidy(value)
        for key, value in table.items()
    }
    return fields | {
        key: key_of(str(fields[key])) for key in ("per", "scope", "preset") if key in fields
    }


def read_rules(store: Store) -> Rules:
    path = store.folder / RULES_FILE
    try:
        data = _tidy(tomllib.loads("\n".join(read_lines(path)))) if path.exists() else {}
    except (ValueError, RecursionError) as error:
        raise StoreError(f"{path}: {error}.") from None
    entries = data.get("rule", [])
    rules = []
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        try:
            rules.append(_rule(entry))
        except TrapcountError as error:
            raise StoreError(f"{path}, rule {number}: {error}") from None
    if len({rule.name for rule in rules}) < len(rules):
        raise StoreError(f"{path}: two rules have the same name.")
    return validated(Rules, data | {"rule": rules})


def _rule(entry: Any) -> Rule:
    if isinstance(entry, dict) and "preset" in entry:
        name = entry.pop("preset").replace(" ", "-").replace("_", "-")
        if name not in presets():
            raise StoreError(f"no preset {name!r}; there are: {', '.join(presets())}.")
        entry = presets()[name] | entry
    return validated(Rule, entry)
