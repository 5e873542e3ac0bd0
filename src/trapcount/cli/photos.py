"""``trapcount photos`` and ``trapcount checks``."""

from typing import Annotated, Literal

import typer

from trapcount.cli.options import STORE, StoreOption
from trapcount.cli.store import NewTimeOption, TrapOption, chosen, given, lists, opened, show
from trapcount.core.choices import Answer
from trapcount.core.errors import TrapcountError

photos_app, checks_app = typer.Typer(name="photos"), typer.Typer(name="checks")
PhotosArgument = Annotated[list[str], typer.Argument(metavar="ID_OR_FILE...")]


@photos_app.callback(invoke_without_command=True)
def photos(
    context: typer.Context,
    store: StoreOption = STORE,
    trap: TrapOption = None,
    unsorted: Annotated[bool, typer.Option("--unsorted", help="Only those with no trap.")] = False,
) -> None:
    """List the stored photos; or correct, move or remove some."""
    from trapcount.export.tables import photo_table
    from trapcount.store.traps import all_traps

    if lists(context, store):
        with opened(store) as own:
            traps = [] if unsorted else chosen(own, trap) or all_traps(own)
            show(photo_table(own, traps if trap else [*traps, None]))


@photos_app.command("set")
def set_photos(
    names: PhotosArgument,
    store: StoreOption = STORE,
    trap: Annotated[str | None, typer.Option(help="A new name makes a new trap.")] = None,
    time: NewTimeOption = None,
    side: Annotated[Literal["front", "back", "unknown"] | None, typer.Option()] = None,
    new_card: Annotated[bool | None, typer.Option("--new-card/--no-new-card")] = None,
    unreview: Annotated[
        bool, typer.Option("--unreview", help="Take back what was ruled in it.")
    ] = False,
) -> None:
    """Move photos to another trap, time or side. No ingest undoes that.

    Example: trapcount photos set photos/a/IMG_0007.jpg --trap north
    """
    from trapcount.intake.identity import Said, correct
    from trapcount.intake.typed import typed_time
    from trapcount.season.review import undo_review
    from trapcount.store.photos import change_photo, photo_named

    facts = {} if side is None else {"side": None if side == "unknown" else side}
    with opened(store) as own, own.writing():
        for name in names:
            photo = correct(
                own, photo_named(own, name), Said(trap, typed_time(time) if time else None)
            )
            change_photo(own, photo, **facts, **given(new_card=new_card))
            if unreview:
                undo_review(own, photo.id)


@photos_app.command("remove")
def remove_photos(names: PhotosArgument, store: StoreOption = STORE) -> None:
    """Remove photos from the store. Files in your folders stay, and ingest passes over them."""
    from trapcount.store import photos

    with opened(store) as own:
        photos.delete_photos(own, [photos.photo_named(own, name) for name in names])


@checks_app.callback(invoke_without_command=True)
def checks(
    context: typer.Context,
    store: StoreOption = STORE,
    trap: TrapOption = None,
    unsure: Annotated[
        bool, typer.Option("--unsure", help="Only those that wait for an answer.")
    ] = False,
) -> None:
    """List the checks with their questions, or answer one."""
    from trapcount.export.tables import check_table

    if lists(context, store):
        with opened(store) as own:
            show(check_table(own, chosen(own, trap), unsure))


@checks_app.command("answer")
def answer(
    id_: Annotated[str, typer.Argument(metavar="ID")],
    answer: Annotated[Answer | None, typer.Argument(case_sensitive=False)] = None,
    store: StoreOption = STORE,
    since: Annotated[str | None, typer.Option(help="When the card was put out.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the answer back.")] = False,
) -> None:
    """Answer a check's question.

    Example: trapcount checks answer 3f2a9c1d0b7e4a6c8d5f same-card
    """
    from trapcount.intake.typed import typed_time
    from trapcount.season.history import answer_check

    if undo == bool(answer or since):
        raise TrapcountError("Give an answer, --since or --undo.")
    with opened(store) as own:
        answer_check(own, id_, answer, typed_time(since) if since else None)
