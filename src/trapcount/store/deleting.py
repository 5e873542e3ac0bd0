"""Deleting traps, sites and taxa, and saying beforehand what goes with them."""

from trapcount.store.database import Store
from trapcount.store.photos import photos_of, remove_photos
from trapcount.store.sites import Site
from trapcount.store.taxa import Taxon, delete_taxon
from trapcount.store.traps import Trap, all_traps

Deletable = Trap | Site | Taxon


def losses(store: Store, thing: Deletable) -> dict[str, int]:
    """How many of each kind of thing would be deleted with it."""
    if isinstance(thing, Taxon):
        tests = {"counts": "counts WHERE taxon = ?1", "names given": "rulings WHERE taxon = ?1"}
    else:
        whole = isinstance(thing, Site)
        own = "trap IN (SELECT id FROM traps WHERE site = ?1)" if whole else "trap = ?1"
        tests = {"traps": "traps WHERE site = ?1"} if whole else {}
        tests |= {
            "photos": f"photos WHERE {own}",
            "reviews": f"photos WHERE reviewed AND {own}",
            "counts": f"counts WHERE {own}",
            "events and treatments": f"events WHERE {own}{' OR site = ?1' * whole}",
        }
        if whole:
            tests |= {table: f"{table} WHERE site = ?1" for table in ("measurements", "plans")}
    found = {
        words: store.run(f"SELECT count(*) FROM {test}", thing.id)[0][0]
        for words, test in tests.items()
    }
    return {words: number for words, number in found.items() if number}


def warning(store: Store, thing: Deletable) -> str:
    lost = ", ".join(f"{words}: {number}" for words, number in losses(store, thing).items())
    name = thing.label if isinstance(thing, Trap) else thing.name
    return f"Deleting {name!r} also deletes {lost or 'nothing else'}."


def delete(store: Store, thing: Deletable) -> None:
    """Photos in users' folders stay there, and are not ingested again."""
    if isinstance(thing, Taxon):
        delete_taxon(store, thing)
        return
    with store.writing():
        traps = all_traps(store, thing.id) if isinstance(thing, Site) else [thing]
        copies = remove_photos(store, [p for trap in traps for p in photos_of(store, trap.id)])
        store.run(
            f"DELETE FROM {'sites' if isinstance(thing, Site) else 'traps'} WHERE id = ?", thing.id
        )
    for copy in copies:
        copy.unlink(missing_ok=True)


def delete_if_unused(store: Store, trap: Trap) -> bool:
    """For a trap that only a folder's name has made: nobody has said or stored anything of it."""
    described = trap.model_dump(exclude_defaults=True).keys() - {"id", "key", "name", "label"}
    if described or losses(store, trap):
        return False
    store.run("DELETE FROM traps WHERE id = ?", trap.id)
    return True
