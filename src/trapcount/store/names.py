"""Names of sites, traps and taxa: any way of typing one, and those that it had before."""

from collections.abc import Iterable
from textwrap import shorten
from typing import Literal

from trapcount.core.errors import Missing, StoreError
from trapcount.labels.dataset import class_name
from trapcount.store.database import Store

LONGEST_NAME = 200
Kind = Literal["sites", "traps", "taxa"]
WORDS: dict[Kind, str] = {"sites": "site", "traps": "trap", "taxa": "class"}


def key_of(name: str) -> str:
    """One key for every way of typing a name."""
    return class_name(name).casefold()


def named(kind: Kind, name: str) -> dict[str, str]:
    """The columns that hold a name."""
    if not 0 < len(key_of(name)) <= LONGEST_NAME:
        raise StoreError(f"A {WORDS[kind]} needs a name of 1 to {LONGEST_NAME} characters.")
    return {"key": key_of(name), "name": class_name(name)}


def formerly(store: Store, kind: Kind, name: str) -> int | None:
    rows = store.run(
        f"SELECT target FROM former_names JOIN {kind} ON target = id "
        "WHERE (former_names.kind, former_names.key) = (?, ?)",
        *(kind, key_of(name)),
    )
    return rows[0][0] if rows else None


def id_named(store: Store, kind: Literal["sites", "taxa"], name: str) -> int | None:
    rows = store.run(f"SELECT id FROM {kind} WHERE key = ?", key_of(name))
    return rows[0][0] if rows else formerly(store, kind, name)


def id_or_new(store: Store, kind: Literal["sites", "taxa"], name: str) -> int:
    if (known := id_named(store, kind, name)) is not None:
        return known
    store.put(kind, named(kind, name), keep=True)
    return id_or_new(store, kind, name)


def remember(store: Store, kind: Kind, name: str, target: int) -> None:
    store.put("former_names", {"kind": kind, "key": key_of(name), "target": target})


def hand_over(store: Store, kind: Kind, source: int, name: str, target: int) -> None:
    """Delete ``source``; its names lead to ``target`` from now on."""
    if source == target:
        raise StoreError(f"{name!r} cannot be merged with itself.")
    store.run(
        "UPDATE former_names SET target = ? WHERE (kind, target) = (?, ?)", target, kind, source
    )
    store.run(f"DELETE FROM {kind} WHERE id = ?", source)
    remember(store, kind, name, target)


def rename(store: Store, kind: Literal["sites", "taxa"], id_: int, old: str, new: str) -> None:
    if store.run(f"SELECT 1 FROM {kind} WHERE key = ? AND id != ?", key_of(new), id_):
        raise taken(kind, new)
    store.update(kind, id_, named(kind, new))
    remember(store, kind, old, id_)


def taken(kind: Kind, name: str) -> StoreError:
    return StoreError(f"There is a {WORDS[kind]} {name!r} already: merge the two instead.")


def missing(kind: Kind, name: object, known: Iterable[str], remedy: str = "") -> Missing:
    names = shorten(", ".join(known), 200) or "none"
    return Missing(f"No {WORDS[kind]} {name!r}; the store has: {names}.{remedy}")
