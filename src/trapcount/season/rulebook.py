"""Changing ``rules.toml``, and leaving its comments and its other rules as they were written."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

from trapcount.core.errors import Conflict, Missing, StoreError, TrapcountError
from trapcount.core.files import replacing
from trapcount.labels.tree import read_lines
from trapcount.season import notify
from trapcount.season.rules import Rule, rule_of, tidy
from trapcount.store.database import HERE, RULES_FILE, Store
from trapcount.store.sites import site_named
from trapcount.store.traps import trap_named

BROKEN_FILE = "rules.broken.toml"


class Written(NamedTuple):
    """One rule of the file."""

    id: str
    """It changes with the rule, so that nobody corrects or removes one that they have not seen."""
    name: str
    rule: Rule | None
    problem: str
    """Why it is no rule."""


class Unreadable(StoreError):
    """The file as a whole is no list of rules."""


def written_rules(store: Store) -> list[Written]:
    return _written(_tables(_document(store)))


def rule_with(store: Store, id_: str) -> Written:
    rules = written_rules(store)
    return rules[_place(rules, id_)]


def places_of(store: Store, rule: Rule) -> tuple[str | None, set[int]]:
    """Its site as that is now called, and the ids of those of its traps that are still there."""
    site, found = rule.site, set()
    with suppress(Missing):
        site = site and site_named(store, site).name
    for name in rule.traps:
        with suppress(Conflict, Missing):
            found.add(trap_named(store, name, rule.site).id)
    return site, found


def put_rule(store: Store, rule: Rule, id_: str | None = None) -> str:
    """Add a rule, or replace the one with this id. Returns its id."""
    if rule.site:
        site_named(store, rule.site)
    # With its site, a trap's name still finds it once another site has one of that name.
    named = (trap_named(store, name, rule.site) for name in rule.traps)
    rule = rule.model_copy(
        update={"traps": tuple(trap.name if rule.site else trap.full_name for trap in named)}
    )
    fields = rule.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    with _editing(store) as document:
        tables = _tables(document)
        rules = _written(tables)
        place = _place(rules, id_) if id_ else len(rules)
        for other in (other for other in rules if other.name == rule.name and other.id != id_):
            if other.rule == rule and not id_:  # sent again
                return other.id
            raise Conflict(f"There is a rule {rule.name!r} already: give this one another name.")
        if not id_:
            tables.append(tomlkit.table())
        for key in list(tables[place]):
            del tables[place][key]
        for key, value in fields.items():
            tables[place][key] = _inline(value)
        return _written(tables)[place].id


def remove_rule(store: Store, id_: str) -> None:
    with _editing(store) as document:
        tables = _tables(document)
        del tables[_place(_written(tables), id_)]


def set_webhook(store: Store, address: str | None) -> None:
    if address:
        notify.check(address)
    with _editing(store) as document:
        if address:
            document[_key(document, "webhook")] = address
        else:
            document.pop(_key(document, "webhook"), None)


def start_again(store: Store) -> None:
    """Put a new store's rules in place of the file, which is kept under another name."""
    with store.writing(), replacing(store.folder / RULES_FILE) as draft:
        draft.write_bytes((HERE / RULES_FILE).read_bytes())
        if (store.folder / RULES_FILE).exists():
            (store.folder / RULES_FILE).replace(store.folder / BROKEN_FILE)


def _document(store: Store) -> tomlkit.TOMLDocument:
    path = store.folder / RULES_FILE
    try:
        document = tomlkit.parse("\n".join(read_lines(path, False)) + "\n" if path.exists() else "")
    except (TOMLKitError, RecursionError, TrapcountError) as error:
        raise Unreadable(f"The file {RULES_FILE} cannot be read: {error}") from None
    if unknown := tidy(document.unwrap()).keys() - {"rule", "webhook"}:
        raise Unreadable(f"The file {RULES_FILE} has {min(unknown)!r} outside any rule.")
    return document


@contextmanager
def _editing(store: Store) -> Iterator[tomlkit.TOMLDocument]:
    """The store's lock keeps two people's changes apart."""
    path = store.folder / RULES_FILE
    with store.writing():
        yield (document := _document(store))
        with replacing(path) as draft:
            draft.touch(path.stat().st_mode if path.exists() else 0o600)  # it may hold a secret
            draft.write_text(document.as_string(), "utf-8")


def _key(document: tomlkit.TOMLDocument, name: str) -> str:
    """As the file spells it."""
    return next((key for key in document if name in tidy({key: ""})), name)


def _tables(document: tomlkit.TOMLDocument) -> AoT:
    """The rules as ``[[rule]]`` tables, also if they were written as one table or as a list."""
    key = _key(document, "rule")
    if not isinstance(document.get(key), AoT):
        given = document.unwrap().get(key, [])
        given = given if isinstance(given, list) else [given]
        if not all(isinstance(entry, dict) for entry in given):
            raise Unreadable(f"In the file {RULES_FILE}, each rule must begin with [[rule]].")
        document.pop(key, None)
        document[key] = AoT([tomlkit.item(dict[str, Any](entry)) for entry in given])
    tables = document[key]
    assert isinstance(tables, AoT)
    return tables


def _written(tables: AoT) -> list[Written]:
    found: list[Written] = []
    for entry in tidy(tables.unwrap()):
        id_ = hashlib.sha256(ascii(entry).encode()).hexdigest()[:12]
        try:
            rule = rule_of(entry)
            found.append(Written(id_, rule.name, rule, ""))
        except TrapcountError as error:
            found.append(Written(id_, str(entry.get("name", "Unnamed rule")), None, str(error)))
    return found


def _place(rules: list[Written], id_: str) -> int:
    for place, written in enumerate(rules):
        if written.id == id_:
            return place
    raise Missing("Someone has changed or removed this rule since. Open the rules again.")


def _inline(value: Any) -> Any:
    """As one would type it: 20 and not 20.0, and each band on a line."""
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _inline(one) for key, one in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array.multiline(len(value) > 1)
    whole = isinstance(value, float) and value.is_integer() and value < 2**53
    return int(value) if whole else value
