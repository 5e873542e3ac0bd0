"""``trapcount ingest`` and ``trapcount recount``."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapcount.cli import options
from trapcount.core.choices import Side, TimeSource
from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.monitor.ingest import Outcome


def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_FOLDER...", readable=False)],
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
) -> None:
    """Count photos into the store. Photos that are there already are passed over.

    The exit status is 1 if any photo could not be counted.

    Example: trapcount ingest photos/north --trap north
    """
    from trapcount.cli.terminal import with_progress
    from trapcount.monitor.ingest import Ingester
    from trapcount.monitor.layout import photos_under
    from trapcount.monitor.store import Store
    from trapcount.monitor.tables import typed_time

    photos, taken = photos_under(paths), typed_time(time) if time else None
    if not photos and not watch:
        raise TrapcountError(f"No photos in {', '.join(map(str, paths))}.")
    with Store(store) as opened:
        ingester = Ingester(opened, model, trap, side, taken, time_from, device, scheduler)
        _tell(
            ingester.watch(paths)
            if watch
            else with_progress(ingester.ingest_found(photos), len(photos), "Counting")
        )


def recount(
    model: options.StoreModelOption = None,
    store: options.StoreOption = options.STORE,
    device: options.DeviceOption = "cpu",
    scheduler: options.SchedulerOption = None,
) -> None:
    """Count the store's photos again with another model. Corrected photos stay as they are.

    Example: trapcount recount --model my-model
    """
    from trapcount.cli.terminal import with_progress
    from trapcount.monitor.ingest import Ingester
    from trapcount.monitor.store import Store

    with Store(store, create=False) as opened:
        outcomes = Ingester(opened, model, device=device, scheduler=scheduler).recount()
        _tell(with_progress(outcomes, opened.run("SELECT count(*) FROM photos")[0][0], "Counting"))


def _tell(outcomes: Iterable["Outcome"]) -> None:
    from trapcount.cli.terminal import printable

    statuses = []
    for outcome in outcomes:
        statuses.append(outcome.status)
        if outcome.reason:
            print(printable(f"{outcome.path}: {outcome.status}: {outcome.reason}"), flush=True)
        elif outcome.status == "ok":
            note = f" ({outcome.warning})" if outcome.warning else ""
            print(
                printable(f"{outcome.path}: {outcome.insects} on {outcome.trap}{note}"), flush=True
            )
    new, known = statuses.count("ok"), statuses.count("known")
    print(f"Counted: {new}. Already stored: {known}. Not counted: {len(statuses) - new - known}.")
    raise typer.Exit(int(new + known < len(statuses)))
