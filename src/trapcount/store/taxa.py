"""Taxa: the classes that insects are counted in."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from trapcount.core.choices import Role
from trapcount.core.clock import DAY
from trapcount.core.errors import Conflict, StoreError
from trapcount.core.settings import Settings, validated
from trapcount.store import names
from trapcount.store.database import Store
from trapcount.store.traps import forget_checkpoints

UNNAMED = "insect"
"""The class of an insect that nobody has named. A model or a person may then say which it is."""


class Taxon(Settings):
    id: int
    key: str
    name: str
    scientific_name: str | None = None
    role: Role = "pest"
    parent: int | None = None


Taxa = Mapping[int, Taxon]


def all_taxa(store: Store) -> dict[int, Taxon]:
    rows = store.run(f"SELECT {', '.join(Taxon.model_fields)} FROM taxa ORDER BY key")
    return {row[0]: Taxon(**dict(zip(Taxon.model_fields, row, strict=True))) for row in rows}


def ancestors(taxa: Taxa, id_: int) -> Iterator[int]:
    while parent := taxa[id_].parent:
        yield (id_ := parent)


def taxon_named(store: Store, name: str) -> Taxon:
    taxa = all_taxa(store)
    if (id_ := names.id_named(store, "taxa", name)) is None:
        raise names.missing("taxa", name, (taxon.name for taxon in taxa.values()))
    return taxa[id_]


def set_taxon(store: Store, name: str, **fields: Any) -> Taxon:
    """Add a taxon, or change the given fields of one. ``parent`` is a name, or empty for none."""
    with store.writing():
        id_ = names.id_or_new(store, "taxa", name)
        if parent := fields.get("parent"):
            fields["parent"] = above = names.id_or_new(store, "taxa", parent)
            if id_ in (above, *ancestors(all_taxa(store), above)):
                raise StoreError(
                    f"{name!r} cannot lie under {parent!r}, which is or lies under it."
                )
        fields = {field: value or None for field, value in fields.items()}
        taxon = validated(Taxon, all_taxa(store)[id_].model_dump() | fields)
        store.update("taxa", id_, taxon.model_dump())
    return taxon


def rename_taxon(store: Store, taxon: Taxon, name: str) -> Taxon:
    with store.writing():
        names.rename(store, "taxa", taxon.id, taxon.name, name)
        return all_taxa(store)[taxon.id]


def merge_taxa(store: Store, source: Taxon, target: Taxon) -> None:
    """Counts of both at one trap on one day are added up."""
    ids = target.id, source.id
    with store.writing():
        if source.id in ancestors(all_taxa(store), target.id):
            store.update("taxa", target.id, {"parent": source.parent})
        _add_up_counts(store, source, target)
        for table, column in (("counts", "taxon"), ("rulings", "taxon"), ("taxa", "parent")):
            store.run(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", *ids)
        names.hand_over(store, "taxa", source.id, source.name, target.id)
        _follow_all_again(store)


def _add_up_counts(store: Store, source: Taxon, target: Taxon) -> None:
    """Left side by side, the later of the two would be taken for a correction of the earlier."""
    last_of_day = f"SELECT *, max(time) FROM counts WHERE taxon = ? GROUP BY trap, time / {DAY}"
    _add_pairs(store, last_of_day, DAY, source, target)
    # Of an earlier look that day, one count would otherwise have no row to go to.
    _add_pairs(store, "SELECT * FROM counts WHERE taxon = ?", 1, source, target)


def _add_pairs(store: Store, counts: str, period: int, source: Taxon, target: Taxon) -> None:
    """Of the ``counts`` of each taxon, those at one trap in one ``period`` of seconds."""
    pairs = store.run(
        "SELECT a.id, b.id, a.count + b.count, max(a.time, b.time), a.on_card != b.on_card, "
        f"abs(a.days - b.days) >= 1 FROM ({counts}) AS a JOIN ({counts}) AS b "
        f"ON (a.trap, a.time / {period}) = (b.trap, b.time / {period})",
        *(source.id, target.id),
    )
    for gone, kept, total, time, one_is_total, days_differ in pairs:
        if one_is_total or days_differ:
            cause = (
                f"Only one of the counts {gone} and {kept} is a running total"
                if one_is_total
                else f"The counts {gone} and {kept} cover different numbers of days"
            )
            raise Conflict(f"{cause}, so they cannot be added up: correct or remove one first.")
        store.run("DELETE FROM counts WHERE id = ?", gone)
        store.update("counts", kept, {"count": total, "time": time})


def delete_taxon(store: Store, taxon: Taxon) -> None:
    """Its counts go with it, and insects that a person gave its name lose that name."""
    with store.writing():
        lists = store.run("SELECT DISTINCT classes FROM detections")
        used = {name for (classes,) in lists for name in json.loads(classes)}
        used |= {UNNAMED} if lists else set()
        if taxon.id in (names.id_named(store, "taxa", name) for name in used):
            raise Conflict(
                f"Stored photos are counted in {taxon.name!r}: merge it with another class, "
                "or give it the role 'neither'."
            )
        store.run("DELETE FROM taxa WHERE id = ?", taxon.id)
        _follow_all_again(store)


def _follow_all_again(store: Store) -> None:
    for (id_,) in store.run("SELECT id FROM traps"):
        forget_checkpoints(store, id_)
