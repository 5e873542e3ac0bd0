"""The store for Python programs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from trapcount.core.choices import DEFAULT_STORE, Answer, EventKind, Period, SheetKind
from trapcount.core.clock import now, seconds_of
from trapcount.core.errors import StoreError
from trapcount.intake.identity import Said, correct
from trapcount.intake.imports import IMPORTS
from trapcount.intake.ingest import Ingested, Ingester
from trapcount.intake.spreadsheets.reading import Reading, Source
from trapcount.intake.spreadsheets.table import Hints
from trapcount.season import history, rates, review
from trapcount.season.catches import Catch
from trapcount.season.feeds import feeds_of, with_role
from trapcount.season.figures import group_named
from trapcount.season.findings import findings_of
from trapcount.season.following import keep_up, settle
from trapcount.season.opening import opened
from trapcount.store import derived, entries, names, photos, sites, taxa, traps
from trapcount.store.alerts import Alert
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import UNNAMED, Taxon
from trapcount.store.traps import Trap


class Season:
    """An open store; use it in a ``with`` block, and one in each thread.

    Traps, sites and taxa are given by name. Times default to now. Each call is stored whole or
    not at all, and raises `trapcount.TrapcountError` with the cause.
    """

    def __init__(self, folder: str | Path = DEFAULT_STORE, create: bool = True) -> None:
        self._exits = ExitStack()
        self._store = self._exits.enter_context(opened(folder, create))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @contextmanager
    def _changing(self) -> Iterator[Store]:
        with self._store.writing():
            yield self._store
        settle(self._store)

    def traps(self) -> list[Trap]:
        return traps.all_traps(self._store)

    def trap(self, name: str) -> Trap:
        return traps.trap_named(self._store, name)

    def set_trap(self, name: str, **fields: Any) -> Trap:
        """Add or change one. ``fields`` are the options of ``trapcount traps set``."""
        with self._changing() as store:
            return traps.set_trap(store, name, **fields)

    def import_sheet(
        self, kind: SheetKind, source: Source, dry_run: bool = False, **hints: Any
    ) -> Reading[Any]:
        """``source`` is a path, or a name and its bytes. ``hints`` are the command's options."""
        if kind not in IMPORTS:
            raise StoreError(f"A sheet holds one of: {', '.join(IMPORTS)}.")
        reading = IMPORTS[kind](self._store, source, Hints(**hints), dry_run)
        settle(self._store)
        return reading

    def taxa(self) -> dict[int, Taxon]:
        """By the ids that catches and insects hold."""
        return taxa.all_taxa(self._store)

    def set_taxon(self, name: str, **fields: Any) -> Taxon:
        """Add or change one: ``scientific_name``, ``role``, ``parent``."""
        with self._changing() as store:
            return taxa.set_taxon(store, name, **fields)

    def ingest(self, *paths: str | Path, **options: Any) -> list[Ingested]:
        """``options`` are ``trap``, ``side``, ``time``, ``model``, ``map_file`` and so on."""
        return list(Ingester(self._store, **options).ingest(paths))

    def photos(self, trap: str | None) -> list[StoredPhoto]:
        """For None, the unsorted ones."""
        return photos.photos_of(self._store, self.trap(trap).id if trap else None)

    def move_photo(self, id_: str, trap: str | None = None, time: datetime | None = None) -> None:
        with self._changing() as store:
            correct(store, photos.photo_with(store, id_), Said(trap, time))

    def remove_photo(self, id_: str) -> None:
        photos.delete_photos(self._store, [photos.photo_with(self._store, id_)])
        settle(self._store)

    def add_count(
        self,
        trap: str,
        count: int,
        taxon: str = UNNAMED,
        time: datetime | None = None,
        days: float | None = None,
        on_card: bool = False,
    ) -> int:
        """Store a count made by eye, and return its id."""
        with self._changing() as store:
            return entries.add_count(
                store, self.trap(trap), time or now(), taxon, count, days, on_card
            )

    def remove_count(self, id_: int) -> None:
        with self._changing() as store:
            entries.remove_count(store, id_)

    def log_event(
        self,
        kind: EventKind,
        *,
        trap: str | None = None,
        site: str | None = None,
        time: datetime | None = None,
        product: str = "",
        note: str = "",
    ) -> int:
        """Log a card event or a treatment, for a trap or a whole site, and return its id."""
        with self._changing() as store:
            place = entries.place_named(store, trap, site)
            return entries.log_event(store, place, kind, time or now(), note, product)

    def remove_event(self, id_: int) -> None:
        with self._changing() as store:
            entries.remove_event(store, id_)

    def checks(self, trap: str) -> list[history.Check]:
        return history.checks_of(self._store, self.trap(trap))

    def answer(
        self, check: str, answer: Answer | None = None, since: datetime | None = None
    ) -> None:
        with self._changing() as store:
            history.answer_check(store, check, answer, since)

    def catches(self, trap: str, taxon: str | None = None) -> Sequence[Catch]:
        """Of one taxon, or else of all pests."""
        catches = history.catches_of(self._store, self.trap(trap))
        if taxon is None:
            return with_role(catches, self.taxa(), "pest")
        wanted = taxa.taxon_named(self._store, taxon).id
        return [catch for catch in catches if catch.taxon == wanted]

    def periods(
        self, trap: str, taxon: str | None = None, by: Period = "week"
    ) -> list[rates.PeriodCatch]:
        if by not in rates.PERIOD_DAYS:
            raise StoreError(f"A period is one of: {', '.join(rates.PERIOD_DAYS)}.")
        return list(rates.by_period(self.catches(trap, taxon), by))

    def rate(self, trap: str, taxon: str | None = None) -> rates.Rate | None:
        """Today's weekly figure, with the taxa under this one; None if there is none yet."""
        catches = history.catches_of(self._store, self.trap(trap))
        wanted = group_named(self._store, taxon or "").taxa
        series = rates.Series([catch for catch in catches if catch.taxon in wanted], "week")
        unnamed = names.id_named(self._store, "taxa", UNNAMED)
        return series.current(rates.last_check(catches), unnamed)

    def alerts(self) -> list[Alert]:
        """Those that hold now. Reading them marks none as fired."""
        return [finding.alert for finding in findings_of(feeds_of(self._store))]

    def insects(
        self,
        *,
        site: str | None = None,
        trap: str | None = None,
        taxon: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        after: int = 0,
        most: int = 1000,
    ) -> list[derived.StoredInsect]:
        """A page in order of id; give the last id as ``after`` for the next."""
        return derived.find_insects(
            self._store,
            site=sites.site_named(self._store, site).id if site else None,
            trap=self.trap(trap).id if trap else None,
            taxon=taxa.taxon_named(self._store, taxon).id if taxon else None,
            start=seconds_of(start) if start else None,
            end=seconds_of(end) if end else None,
            after=after,
            most=most,
        )

    def name_insects(self, ids: Iterable[int], taxon: str | None) -> int:
        """With None, they are not insects. Returns a number for `undo`."""
        with self._changing() as store:
            naming = review.rule_on_insects(store, ids, taxon)
        keep_up(store)
        return naming

    def undo(self, naming: int) -> None:
        with self._changing() as store:
            review.undo_naming(store, naming)
        keep_up(store)
