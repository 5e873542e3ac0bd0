"""Storing the traps, counts or measurements of a sheet: all of it, or nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from trapcount.core.choices import SheetKind
from trapcount.core.errors import Conflict, SheetError, StoreError, TrapcountError
from trapcount.intake.spreadsheets import counts
from trapcount.intake.spreadsheets.counts import CountRow, read_counts
from trapcount.intake.spreadsheets.reading import Placed, Reading, Source
from trapcount.intake.spreadsheets.table import Hints, listed
from trapcount.intake.spreadsheets.traps import TRAPS, TrapRow, read_traps
from trapcount.intake.spreadsheets.weather import MEASUREMENTS, Day, read_measurements
from trapcount.season.alerts import current_keys, mute_history
from trapcount.store import entries, sites, traps
from trapcount.store.database import Store
from trapcount.store.names import key_of
from trapcount.store.taxa import all_taxa
from trapcount.store.traps import Trap

NO_HINTS = Hints()


def import_traps(
    store: Store, source: Source, hints: Hints = NO_HINTS, dry_run: bool = False
) -> Reading[TrapRow]:
    reading = read_traps(source, hints)
    with _storing(store, reading, dry_run):
        for row in reading.records:
            fields: dict[str, Any] = dict(row.fields)
            if "kind" in fields:
                fields["kind"] = key_of(fields["kind"])
            with _at(row):
                if row.site:  # a trap of that name at another site is another trap
                    trap = traps.find_trap(store, row.trap, row.site)
                    trap = trap or traps.add_trap(store, row.trap, row.site)
                    traps.change_trap(store, trap, site=row.site, **fields)
                else:
                    traps.set_trap(store, row.trap, **fields)
    return reading


def import_counts(
    store: Store, source: Source, hints: Hints = NO_HINTS, dry_run: bool = False
) -> Reading[CountRow]:
    """A count replaces a stored one of the same trap, time and class."""
    names = {name for trap in traps.all_traps(store) for name in (trap.name, trap.label)}
    reading = read_counts(source, hints, names)
    with _storing(store, reading, dry_run):
        alerts_before = current_keys(store)
        found = _traps_of(store, reading.records, hints.add_traps)
        if assumed := {trap.site for (site, _), trap in found.items() if trap.site and not site}:
            reading.notes.append(
                f"No site is given, so these are taken to be traps of {listed(sorted(assumed))}."
            )
        stored = {c.id: c.count for trap in found.values() for c in entries.counts_of(store, trap)}
        written: dict[int, CountRow] = {}
        for row in reading.records:
            with _at(row):
                trap = found[row.site, row.trap]
                count = row.class_, row.insects, row.days, row.on_card
                first = written.setdefault(entries.add_count(store, trap, row.time, *count), row)
                if first is not row:  # by two names of one trap or class
                    raise StoreError(f"it has the same trap, time and class as {first.place}")
        if changed := sum(stored.get(id_, r.insects) != r.insects for id_, r in written.items()):
            reading.notes.append(f"Stored counts that get another value: {changed}.")
        mute_history(store, alerts_before)
    return reading


def import_measurements(
    store: Store, source: Source, hints: Hints = NO_HINTS, dry_run: bool = False
) -> Reading[Day]:
    reading = read_measurements(source, hints)
    with _storing(store, reading, dry_run):
        for row in reading.records:
            with _at(row):
                sites.put_measurements(store, row.site, row.day, row.values)
    return reading


COLUMN_ROLES: dict[SheetKind, list[str]] = {
    "counts": list(counts.ROLES),
    "traps": list(TRAPS.roles),
    "measurements": list(MEASUREMENTS.roles),
}
IMPORTS: dict[SheetKind, Callable[[Store, Source, Hints, bool], Reading[Any]]] = {
    "traps": import_traps,
    "counts": import_counts,
    "measurements": import_measurements,
}


@contextmanager
def _storing(store: Store, reading: Reading[Any], dry_run: bool) -> Iterator[None]:
    """A dry run does all that a real one does, so that it finds the same faults, and undoes it."""
    with store.trying() if dry_run else store.writing():
        before = _names(store)
        yield
        for kind, names in _names(store).items():
            if new := [name for id_, name in names.items() if id_ not in before[kind]]:
                reading.added[kind] = new
                reading.notes.append(f"New {kind}: {listed(new, 30)}.")


def _names(store: Store) -> dict[str, dict[int, str]]:
    return {
        "sites": dict(sites.all_sites(store)),
        "traps": {trap.id: trap.label for trap in traps.all_traps(store)},
        "classes": {taxon.id: taxon.name for taxon in all_taxa(store).values()},
    }


@contextmanager
def _at(row: Placed) -> Iterator[None]:
    try:
        yield
    except TrapcountError as error:
        raise SheetError(f"{row.place}: {str(error).rstrip('.')}.") from None


def _traps_of(store: Store, rows: list[CountRow], add: bool) -> dict[tuple[str | None, str], Trap]:
    """By the site and name that the rows give."""
    found: dict[tuple[str | None, str], Trap] = {}
    claimed: dict[int, str] = {}
    for row in (row for row in rows if (row.site, row.trap) not in found):
        with _at(row):
            try:
                trap = traps.find_trap(store, row.trap, row.site)
            except Conflict as error:
                raise StoreError(f"{error} If the sheet is one site's, give --site") from None
            if not trap and not add:
                known = listed([trap.label for trap in traps.all_traps(store)]) or "none"
                raise StoreError(
                    f"No trap {row.trap!r}{f' at {row.site}' if row.site else ''}; the store has: "
                    f"{known}. --add-traps adds those that it lacks"
                )
            trap = found[row.site, row.trap] = trap or traps.add_trap(store, row.trap, row.site)
            # A trap with no site answers to any, and must not take the counts of two.
            site = row.site and not trap.site and claimed.setdefault(trap.id, row.site)
            if site and key_of(site) != key_of(row.site or ""):
                raise StoreError(
                    f"{site} and {row.site} both have a trap {row.trap!r}. Say which the stored "
                    "one is at, with 'trapcount traps set --site'"
                )
    return found
