"""Typing in, listing and correcting counts by eye, card events and treatments."""

from typing import Annotated

import typer

from trapcount.cli.options import STORE, StoreOption
from trapcount.cli.store import (
    NewTimeOption,
    TimeOption,
    TrapOption,
    chosen,
    given,
    lists,
    opened,
    show,
)
from trapcount.core.choices import EventKind, TreatmentKind

counts_app, events_app = typer.Typer(name="counts"), typer.Typer(name="events")
treatments_app = typer.Typer(name="treatments")
IdArgument = Annotated[int, typer.Argument(metavar="ID")]
IdsArgument = Annotated[list[int], typer.Argument(metavar="ID...")]
ProductOption = Annotated[str, typer.Option(help="What was sprayed, released or hung.")]


def tally(
    trap: str,
    count: int,
    store: StoreOption = STORE,
    class_: Annotated[str, typer.Option("--class")] = "insect",
    time: TimeOption = None,
    days: Annotated[
        float | None, typer.Option(help="The exposure. [default: since the last check]")
    ] = None,
    on_card: Annotated[
        bool, typer.Option("--on-card", help="COUNT is all on the card, not only new ones.")
    ] = False,
) -> None:
    """Type in a count made by eye: the insects caught since the last check.

    Example: trapcount tally north 12 --class "western flower thrips" --days 7
    """
    from trapcount.intake.typed import typed_time_or_now
    from trapcount.store.entries import add_count
    from trapcount.store.traps import trap_named

    with opened(store) as own:
        moment = typed_time_or_now(time)
        id_ = add_count(own, trap_named(own, trap), moment, class_, count, days, on_card)
    print(f"Stored as count {id_}.")


@counts_app.callback(invoke_without_command=True)
def counts(context: typer.Context, store: StoreOption = STORE, trap: TrapOption = None) -> None:
    """List the counts by eye; or correct, move or remove one."""
    from trapcount.export.tables import count_table

    if lists(context, store):
        with opened(store) as own:
            show(count_table(own, chosen(own, trap)))


@counts_app.command("set")
def set_count(
    id_: IdArgument,
    store: StoreOption = STORE,
    count: int | None = None,
    trap: str | None = None,
    time: NewTimeOption = None,
    class_: Annotated[str | None, typer.Option("--class")] = None,
    days: Annotated[float | None, typer.Option(help="0 for since the last check.")] = None,
    on_card: Annotated[bool | None, typer.Option("--on-card/--new-only")] = None,
) -> None:
    """Correct a count, or move it to another trap or time.

    Example: trapcount counts set 7 --count 25
    """
    from trapcount.intake.typed import typed_time
    from trapcount.store.entries import change_count
    from trapcount.store.traps import trap_named

    with opened(store) as own:
        place = given(trap=trap and trap_named(own, trap), time=time and typed_time(time))
        exposure = {} if days is None else {"days": days or None}
        change_count(
            own, id_, **place, **exposure, **given(count=count, taxon=class_, on_card=on_card)
        )


@counts_app.command("remove")
def remove_counts(ids: IdsArgument, store: StoreOption = STORE) -> None:
    """Remove counts."""
    from trapcount.store.entries import remove_count

    with opened(store) as own, own.writing():
        for id_ in dict.fromkeys(ids):
            remove_count(own, id_)


def event(
    trap: str,
    kind: Annotated[EventKind, typer.Argument(case_sensitive=False)],
    store: StoreOption = STORE,
    time: TimeOption = None,
    note: str = "",
    product: ProductOption = "",
    remove: Annotated[
        bool, typer.Option("--remove", help="Take back the event logged at --time.")
    ] = False,
) -> None:
    """Log what was done at a trap. A day without a clock time means after that day's photos.

    Example: trapcount event north card-changed --time "2026-06-01 09:00"
    """
    from trapcount.intake.typed import END_OF_DAY, typed_time_or_now
    from trapcount.store.entries import log_event, remove_event_at
    from trapcount.store.traps import trap_named

    moment = typed_time_or_now(time, END_OF_DAY)
    with opened(store) as own:
        if remove:
            remove_event_at(own, trap_named(own, trap), kind, moment)
        else:
            log_event(own, trap_named(own, trap), kind, moment, note, product)
    print(f"{'Removed' if remove else 'Logged'} {kind} at {moment.isoformat()}.")


def treatment(
    kind: Annotated[TreatmentKind, typer.Argument(case_sensitive=False)],
    store: StoreOption = STORE,
    trap: str | None = None,
    site: Annotated[str | None, typer.Option(help="For all of its traps.")] = None,
    product: ProductOption = "",
    time: TimeOption = None,
    note: str = "",
) -> None:
    """Log a spray, a release of beneficials or a lure change, at a trap or a whole site.

    Example: trapcount treatment released --site orchard --product "Encarsia formosa"
    """
    from trapcount.intake.typed import END_OF_DAY, typed_time_or_now
    from trapcount.store.entries import log_event, place_named

    with opened(store) as own:
        moment = typed_time_or_now(time, END_OF_DAY)
        id_ = log_event(own, place_named(own, trap, site), kind, moment, note, product)
    print(f"Stored as treatment {id_}.")


@events_app.callback(invoke_without_command=True)
def events(context: typer.Context, store: StoreOption = STORE, trap: TrapOption = None) -> None:
    """List card events and treatments; or correct, move or remove one."""
    from trapcount.export.tables import event_table
    from trapcount.store.traps import trap_named

    if lists(context, store):
        with opened(store) as own:
            only = trap_named(own, trap) if trap else None
            show(event_table(own, only, treatments=context.info_name == "treatments"))


def set_event(
    id_: IdArgument,
    store: StoreOption = STORE,
    kind: Annotated[EventKind | None, typer.Option(case_sensitive=False)] = None,
    trap: str | None = None,
    site: str | None = None,
    time: NewTimeOption = None,
    product: str | None = None,
    note: str | None = None,
) -> None:
    """Correct one, or move it to another trap, site or time."""
    from trapcount.intake.typed import END_OF_DAY, typed_time
    from trapcount.store.entries import change_event, place_named

    with opened(store) as own:
        place = place_named(own, trap, site) if trap or site else None
        moment = typed_time(time, END_OF_DAY) if time else None
        change_event(own, id_, place, moment, **given(kind=kind, product=product, note=note))


def remove_events(ids: IdsArgument, store: StoreOption = STORE) -> None:
    """Remove them."""
    from trapcount.store.entries import remove_event

    with opened(store) as own, own.writing():
        for id_ in dict.fromkeys(ids):
            remove_event(own, id_)


treatments_app.callback(
    invoke_without_command=True, help="List the treatments; or correct, move or remove one."
)(events)
for group in (events_app, treatments_app):
    group.command("set")(set_event)
    group.command("remove")(remove_events)
