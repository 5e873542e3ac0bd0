"""The store as tidy tables."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trapcount.core.choices import Period
from trapcount.core.clock import time_at
from trapcount.outputs import write_csv
from trapcount.season.following import followed
from trapcount.season.history import all_catches, checks_of
from trapcount.season.rates import SLACK, by_period
from trapcount.store import entries, photos, sites
from trapcount.store.database import Store
from trapcount.store.taxa import all_taxa
from trapcount.store.traps import Trap, TrapFacts, all_traps

Traps = Sequence[Trap] | None
"""None stands for all."""


class Table(NamedTuple):
    header: Sequence[str]
    rows: list[tuple[Any, ...]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]


def _table(header: str, rows: Iterator[tuple[Any, ...]]) -> Table:
    return Table(header.split(), list(rows))


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _rates(trap: Trap, new: float | None, days: float | None) -> tuple[float | None, ...]:
    """The days, and the catch per day and per day and 100 cm². Under a day is not scaled up."""
    rate = (new or 0) / days if days and days >= 1 - SLACK else None
    area = (trap.card_width or 0) * (trap.card_height or 0)
    return (
        _round(days),
        _round(rate),
        _round(100 * rate / area if area and rate is not None else None),
    )


def catch_table(
    store: Store, traps: Traps = None, naming: Callable[[Path], str] | None = str
) -> Table:
    """A row per photo or count by eye, and class. A photo is named from its path, or by its id."""

    def rows() -> Iterator[tuple[Any, ...]]:
        taxa = all_taxa(store)
        for trap, catches in all_catches(store, traps).items():
            own = photos.photos_of(store, trap.id) if naming else ()
            paths = {photo.id: naming(photos.path_of(store, photo)) for photo in own if naming}
            for c in catches:
                head = trap.label, trap.clock(c.time).isoformat(), taxa[c.taxon].name
                tail = taxa[c.taxon].role, c.card, c.side, paths.get(c.photo or "", c.photo)
                yield *head, c.on_card, c.new, c.status, *_rates(trap, c.new, c.days), *tail

    header = "trap time class on_card new status days per_day per_day_100cm2 role card side photo"
    with store.reading():
        return _table(header, rows())


def period_table(store: Store, period: Period, traps: Traps = None) -> Table:
    """A row per day or week, trap and class. ``new`` is empty where no exposure covers it."""

    def rows() -> Iterator[tuple[Any, ...]]:
        taxa = all_taxa(store)
        for trap, catches in all_catches(store, traps).items():
            seen = {catch.taxon for catch in catches}
            for taxon in (taxon for taxon in taxa.values() if taxon.id in seen):
                for one in by_period([c for c in catches if c.taxon == taxon.id], period):
                    head = trap.label, one.start.isoformat(), taxon.name, _round(one.caught)
                    rates = _rates(trap, one.caught, one.days)
                    yield *head, one.status, *rates, taxon.role, one.rate and str(one.rate)

    header = f"trap {period} class new status days per_day per_day_100cm2 role figure"
    with store.reading():
        return _table(header, rows())


def check_table(store: Store, traps: Traps = None, unsure: bool = False) -> Table:
    checks = (check for trap in _each(store, traps) for check in checks_of(store, trap))
    rows = (
        (
            *(c.id, c.trap.label, c.time.isoformat(), c.status, c.new, _round(c.days), c.card),
            *(len(c.photos), len(c.counts), c.answer, c.warning or None, c.question or None),
            " ".join(c.answers) or None,
        )
        for c in checks
        if c.status == "unsure" or not unsure
    )
    header = "id trap time status new days card photos counts answer warning question answers"
    return _table(header, rows)


def photo_counts(store: Store, trap: Trap | None) -> dict[str, int]:
    """The insects that each counted photo of a trap shows, with people's rulings."""
    views = followed(store, trap).views if trap else {}
    return {id_: sum(row[1] for row in view.totals) for id_, view in views.items()}


def photo_table(store: Store, traps: Sequence[Trap | None]) -> Table:
    """None among the traps stands for the unsorted photos."""

    def rows() -> Iterator[tuple[Any, ...]]:
        for trap in traps:
            counts = photo_counts(store, trap)
            for p in photos.photos_of(store, trap.id if trap else None):
                time = trap.clock(p.time) if trap else time_at(p.time)
                head = p.id, trap and trap.label, time.isoformat(), p.side, p.status
                marks = ("yes" if mark else None for mark in (p.reviewed, p.new_card))
                yield *head, counts.get(p.id, p.found), *marks, str(photos.path_of(store, p))

    return _table("id trap time side status insects reviewed new_card photo", rows())


def count_table(store: Store, traps: Traps = None) -> Table:
    taxa = all_taxa(store)
    rows = (
        (
            c.id,
            trap.label,
            trap.clock(c.time).isoformat(),
            taxa[c.taxon].name,
            c.count,
            c.days,
            bool(c.on_card),
        )
        for trap in _each(store, traps)
        for c in entries.counts_of(store, trap)
    )
    return _table("id trap time class count days on_card", rows)


def event_table(store: Store, trap: Trap | None = None, treatments: bool = False) -> Table:
    """Card events and treatments, or only the ``treatments``."""
    traps = {own.id: own for own in all_traps(store)}
    site_names = dict(sites.all_sites(store))

    def row(event: entries.Event) -> tuple[Any, ...]:
        own = traps.get(event.trap or 0)
        time = own.clock(event.time) if own else time_at(event.time)
        head = own and own.label, time.isoformat(), event.kind, event.note
        return *head, event.product, site_names.get(event.site or 0), event.id

    events = entries.events_of(store, trap) if trap else entries.all_events(store)
    wanted = (e for e in events if not treatments or e.kind not in entries.CARD_EVENTS)
    return _table("trap time event note product site id", map(row, wanted))


def trap_table(store: Store) -> Table:
    fields = list(TrapFacts.model_fields)
    rows = [(t.name, t.site, *(getattr(t, name) for name in fields)) for t in all_traps(store)]
    return Table(["trap", "site", *fields], rows)


def site_table(store: Store) -> Table:
    rows = ((site.name, len(all_traps(store, site.id))) for site in sites.all_sites(store))
    return _table("site traps", rows)


def class_table(store: Store) -> Table:
    taxa = all_taxa(store)
    rows = (
        (t.name, t.scientific_name, t.role, t.parent and taxa[t.parent].name) for t in taxa.values()
    )
    return _table("class scientific_name role parent", rows)


def _each(store: Store, traps: Traps) -> Sequence[Trap]:
    return all_traps(store) if traps is None else traps


def export_tables(store: Store, folder: Path, originals: bool = False) -> list[str]:
    """Unless ``originals``, photos are named without the way to them. Returns the missing ones."""
    with store.reading():
        tables = {
            "catches": catch_table(store, naming=str if originals else short_name),
            "days": period_table(store, "day"),
            "weeks": period_table(store, "week"),
            "checks": check_table(store),
            "counts": count_table(store),
            "traps": trap_table(store),
            "classes": class_table(store),
            "events": event_table(store),
            "measurements": _table("site date name value", iter(sites.all_measurements(store))),
        }
    for name, (header, rows) in tables.items():
        write_csv(folder / f"{name}.csv", header, rows)
    own = (photo for trap in all_traps(store) for photo in photos.photos_of(store, trap.id))
    paths = (photos.path_of(store, photo) for photo in own)
    return [f"{path} is missing; its counts are exported" for path in paths if not path.is_file()]


def short_name(path: Path) -> str:
    """A file's name and its folder's, which do not tell where the user keeps it."""
    return "/".join(path.relative_to(path.anchor).parts[-2:])
