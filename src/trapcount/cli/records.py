"""What users tell the store: ``traps``, ``classes``, ``event``, ``tally`` and ``import``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trapcount.cli.options import STORE, DataArgument, StoreOption
from trapcount.core.choices import EventKind, Role, TrapKind

traps_app = typer.Typer()
import_app = typer.Typer(
    no_args_is_help=True, help="Bring traps, counts, measurements or corrections in."
)
TimeOption = Annotated[str | None, typer.Option(help="Such as '2026-06-01 14:30'. [default: now]")]
CsvArgument = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


@traps_app.callback(invoke_without_command=True)
def traps(context: typer.Context, store: StoreOption = STORE) -> None:
    """List the traps, or describe one with 'traps set'."""
    from trapcount.cli.terminal import print_table
    from trapcount.monitor.store import Store
    from trapcount.monitor.tidy import trap_table

    if context.invoked_subcommand is None:
        with Store(store, create=False) as opened:
            print_table(*trap_table(opened))
    else:
        context.default_map = {"set": {"store": store}}


@traps_app.command("set")
def set_(
    name: str,
    store: StoreOption = STORE,
    site: str | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Amsterdam.")] = None,
    card_width: Annotated[float | None, typer.Option(help="In centimetres.")] = None,
    card_height: Annotated[float | None, typer.Option(help="In centimetres.")] = None,
    kind: Annotated[
        TrapKind | None, typer.Option(help="'emptied' if it is emptied after each photo.")
    ] = None,
    lure: Annotated[str | None, typer.Option(help="The species that its lure attracts.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Alert at this many pests per week; 0 for never.")
    ] = None,
) -> None:
    """Add a trap or change it.

    Example: trapcount traps set north --site orchard --lure "codling moth"
    """
    from trapcount.monitor.store import Store
    from trapcount.monitor.traps import set_trap

    place = _given(site=site, latitude=latitude, longitude=longitude, timezone=timezone)
    card = _given(card_width=card_width, card_height=card_height, kind=kind, lure=lure)
    limit = {} if threshold is None else {"threshold": threshold or None}
    with Store(store) as opened:
        set_trap(opened, name, **place, **card, **limit)


def classes(
    name: Annotated[str | None, typer.Argument()] = None,
    store: StoreOption = STORE,
    scientific_name: str | None = None,
    role: Role | None = None,
) -> None:
    """List the classes; with a name, add or change one first.

    Example: trapcount classes MR --role beneficial
    """
    from trapcount.cli.terminal import print_table
    from trapcount.monitor.store import Store
    from trapcount.monitor.tidy import class_table
    from trapcount.monitor.traps import set_class

    with Store(store, create=bool(name)) as opened:
        if name:
            set_class(opened, name, **_given(scientific_name=scientific_name, role=role))
        print_table(*class_table(opened))


def event(
    trap: str,
    kind: Annotated[EventKind, typer.Argument(case_sensitive=False)],
    store: StoreOption = STORE,
    time: TimeOption = None,
    note: str = "",
    remove: Annotated[
        bool, typer.Option("--remove", help="Take back the event logged at --time.")
    ] = False,
) -> None:
    """Log what was done at a trap. A day without a clock time means after that day's photos.

    Example: trapcount event north card-changed --time "2026-06-01 09:00"
    """
    from trapcount.monitor.store import Store
    from trapcount.monitor.tables import END_OF_DAY, typed_time_or_now
    from trapcount.monitor.traps import forget_event, log_event

    moment = typed_time_or_now(time, END_OF_DAY)
    with Store(store, create=False) as opened:
        if remove:
            forget_event(opened, trap, kind, moment)
        else:
            log_event(opened, trap, kind, moment, note)
    print(f"{'Removed' if remove else 'Logged'} {kind} at {moment.isoformat()}.")


def tally(
    trap: str,
    count: int,
    store: StoreOption = STORE,
    class_: Annotated[str, typer.Option("--class")] = "insect",
    time: TimeOption = None,
    days: Annotated[
        float | None, typer.Option(help="The exposure. [default: since the last count]")
    ] = None,
    on_card: Annotated[
        bool, typer.Option("--on-card", help="COUNT is all on the card, not only new ones.")
    ] = False,
) -> None:
    """Type in a count made by eye: the insects caught since the last check.

    Example: trapcount tally north 12 --class "western flower thrips" --days 7
    """
    from trapcount.monitor.imports import add_count
    from trapcount.monitor.store import Store
    from trapcount.monitor.tables import typed_time_or_now

    with Store(store, create=False) as opened:
        add_count(opened, trap, typed_time_or_now(time), class_, count, days, on_card)


@import_app.command("traps")
def import_traps(file: CsvArgument, store: StoreOption = STORE) -> None:
    """A CSV with the column trap, and any that 'traps set' has as options."""
    from trapcount.monitor import imports
    from trapcount.monitor.store import Store

    with Store(store) as opened:
        print(f"Traps stored: {imports.import_traps(opened, file)}.")


@import_app.command()
def counts(file: CsvArgument, store: StoreOption = STORE) -> None:
    """A CSV with the columns trap, date, and count or on_card; optionally class and days."""
    from trapcount.monitor.imports import import_counts
    from trapcount.monitor.store import Store

    with Store(store, create=False) as opened:
        print(f"Counts stored: {import_counts(opened, file)}.")


@import_app.command()
def measurements(
    file: CsvArgument,
    store: StoreOption = STORE,
    site: Annotated[
        str | None, typer.Option(help="[default: the site column, else every site]")
    ] = None,
) -> None:
    """A CSV with a row per day: date, and columns such as tmin, tmax and rain."""
    from trapcount.monitor.imports import import_measurements
    from trapcount.monitor.store import Store

    with Store(store) as opened:
        print(f"Days stored: {import_measurements(opened, file, site)}.")


@import_app.command()
def corrections(data: DataArgument, store: StoreOption = STORE) -> None:
    """Labels that replace the model's boxes on ingested photos, also after a recount."""
    from trapcount.labels.read import read_labels
    from trapcount.monitor.corrections import correct
    from trapcount.monitor.store import Store

    with Store(store, create=False) as opened:
        print(f"Photos corrected: {correct(opened, read_labels(data))}.")
