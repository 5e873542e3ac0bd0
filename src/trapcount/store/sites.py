"""Sites, and their daily measurements."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from trapcount.core.errors import Conflict
from trapcount.store import alerts, names, plans, walks
from trapcount.store.database import Store
from trapcount.store.traps import all_traps, change_trap


class Site(NamedTuple):
    id: int
    name: str


class Measurement(NamedTuple):
    site: str
    """Empty for every site."""
    day: str
    name: str
    value: float


def all_sites(store: Store) -> list[Site]:
    return list(map(Site._make, store.run("SELECT id, name FROM sites ORDER BY key")))


def site_named(store: Store, name: str) -> Site:
    id_, sites = names.id_named(store, "sites", name), all_sites(store)
    for site in sites:
        if site.id == id_:
            return site
    raise names.missing("sites", name, (site.name for site in sites))


def add_site(store: Store, name: str) -> Site:
    with store.writing():
        names.id_or_new(store, "sites", name)
        return site_named(store, name)


def rename_site(store: Store, site: Site, name: str) -> Site:
    with store.writing():
        names.rename(store, "sites", site.id, site.name, name)
        return site_named(store, name)


def merge_sites(store: Store, source: Site, target: Site) -> None:
    """Where both have a measurement for one day, or both have a plan, ``target``'s stays."""
    with store.writing():
        walk = [trap.id for site in (target, source) for trap in walks.walk_of(store, site.id)]
        ordered = walks.is_set(store, source.id)
        taken = {trap.key for trap in all_traps(store, target.id)}
        for trap in all_traps(store, source.id) if source != target else ():
            if trap.key in taken:
                raise Conflict(f"Both sites have a trap {trap.name!r}: merge or rename it first.")
            change_trap(store, trap, site=target.name)
        for table in ("events", "measurements"):
            store.run(f"UPDATE OR IGNORE {table} SET site = ? WHERE site = ?", target.id, source.id)
        if ordered:
            walks.set_walk(store, target.id, walk)
        plans.hand_over(store, source.id, target.id)
        alerts.hand_over(store, "site", source.id, target.id)
        names.hand_over(store, "sites", source.id, source.name, target.id)


def put_measurements(
    store: Store, site: str | None, day: date, values: Mapping[str, float]
) -> None:
    place = {"site": names.id_or_new(store, "sites", site) if site else None, "day": str(day)}
    store.put("measurements", *(place | {"name": n, "value": v} for n, v in values.items()))


def all_measurements(store: Store) -> list[Measurement]:
    rows = store.run(
        "SELECT coalesce(sites.name, ''), day, measurements.name, value FROM measurements "
        "LEFT JOIN sites ON site = id ORDER BY 1, 2, 3"
    )
    return list(map(Measurement._make, rows))


def measurements(store: Store, site: str | None) -> dict[str, dict[date, float]]:
    """Each measurement by day. A site's own values go before those given for every site."""
    found: dict[str, dict[date, float]] = {}
    for name, day, value in store.run(
        "SELECT name, day, value FROM measurements WHERE site IS NULL OR site = ? "
        "ORDER BY site, name, day",
        names.id_named(store, "sites", site or ""),
    ):
        found.setdefault(name, {})[date.fromisoformat(day)] = value
    return found
