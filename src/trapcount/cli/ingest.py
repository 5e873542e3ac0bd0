"""``trapcount ingest`` and ``trapcount recount``."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapcount.cli import options
from trapcount.cli.store import opened, say
from trapcount.core.choices import Side, TimeSource
from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.intake.ingest import Ingested, Ingester


def ingest(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PHOTO_OR_FOLDER...", readable=False)
    ] = None,
    trap: Annotated[
        str | None, typer.Option(metavar="ID", help="[default: each photo's folder]")
    ] = None,
    side: Annotated[Side | None, typer.Option(case_sensitive=False)] = None,
    store: options.StoreOption = options.STORE,
    watch: Annotated[bool, typer.Option("--watch", help="Keep following the folders.")] = False,
    model: options.StoreModelOption = None,
    time: Annotated[
        str | None, typer.Option(help="When they were taken. [default: EXIF or the name]")
    ] = None,
    time_from: Annotated[TimeSource | None, typer.Option(help="Believe only this source.")] = None,
    device: options.DeviceOption = "cpu",
    scheduler: options.SchedulerOption = None,
    map_file: Annotated[
        Path | None,
        typer.Option("--map", exists=True, dir_okay=False, help="A CSV of each photo's trap."),
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Also take photos that were removed.")
    ] = False,
) -> None:
    """Count photos into the store. Photos that are there already are passed over.

    The exit status is 1 if any photo could not be counted.

    Example: trapcount ingest photos/north --trap north
    """
    from trapcount.intake.ingest import Ingester
    from trapcount.intake.layout import photos_under
    from trapcount.intake.typed import typed_time
    from trapcount.store.photos import all_photos, path_of

    if not paths and not map_file:
        raise TrapcountError("Name the photos or their folder.")
    found, taken = photos_under(paths or []), typed_time(time) if time else None
    if paths and not found and not watch:
        raise TrapcountError(f"No photos in {', '.join(map(str, paths))}.")
    with opened(store, create=bool(paths)) as own:
        if not paths:  # those that wait, and those that an earlier map has placed
            sortable = (path_of(own, p) for p in all_photos(own) if p.assigned or not p.trap)
            found = photos_under([path for path in sortable if path.exists()])
        ingester = Ingester(
            own, model, trap, side, taken, time_from, device, scheduler, map_file, restore
        )
        outcomes = ingester.watch(paths or []) if watch else ingester.ingest_found(found)
        complete = tell(ingester, outcomes, None if watch else len(found))
    raise typer.Exit(not complete)


def recount(
    model: options.StoreModelOption = None,
    store: options.StoreOption = options.STORE,
    device: options.DeviceOption = "cpu",
    scheduler: options.SchedulerOption = None,
) -> None:
    """Count the store's photos again with another model. Corrected photos stay as they are.

    Example: trapcount recount --model my-model
    """
    from trapcount.intake.ingest import Ingester
    from trapcount.store.photos import all_photos

    with opened(store) as own:
        ingester = Ingester(own, model, device=device, scheduler=scheduler)
        complete = tell(ingester, ingester.recount(), len(all_photos(own)))
    raise typer.Exit(not complete)


def tell(ingester: "Ingester", outcomes: Iterable["Ingested"], total: int | None) -> bool:
    """Do the work and say how it went. Returns whether every photo was counted."""
    from trapcount.cli.terminal import with_progress
    from trapcount.season.history import all_catches
    from trapcount.store.photos import photos_of
    from trapcount.store.traps import all_traps

    statuses, used = Counter[str](), set()
    for outcome in with_progress(outcomes, total, "Counting") if total else outcomes:
        statuses[outcome.status] += 1
        if outcome.reason:
            say(f"{outcome.path}: {outcome.status}: {outcome.reason}")
        elif outcome.status == "unsorted":
            say(f"{outcome.path}: unsorted: it is one of many different cards, minutes apart")
        elif outcome.status == "ok":
            note = f" ({outcome.warning})" if outcome.warning else ""
            say(f"{outcome.path}: {outcome.insects} on {outcome.trap or 'no trap'}{note}")
            used.add(outcome.trap)
    if ingester.made:
        say(f"New traps: {', '.join(trap.label for trap in ingester.made)}.")
    if waiting := len(photos_of(ingester.store, None)):
        say(f"Unsorted photos: {waiting}. Give their traps with 'trapcount ingest --map FILE'.")
    changed = [trap for trap in all_traps(ingester.store) if trap.label in used]
    for trap, catches in all_catches(ingester.store, changed).items():
        if any(catch.status == "unsure" for catch in catches):
            say(f"{trap.label} has an unsure check: see 'trapcount checks --unsure'.")
    failed = statuses["failed"] + statuses["unusable"]
    print(f"Counted: {statuses['ok']}. Already stored: {statuses['known']}. Not counted: {failed}.")
    return not failed
