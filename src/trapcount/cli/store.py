"""What commands share. The work is imported only when one runs."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.export.tables import Table
    from trapcount.store.database import Store
    from trapcount.store.deleting import Deletable
    from trapcount.store.traps import Trap

TimeOption = Annotated[str | None, typer.Option(help="Such as '2026-06-01 14:30'. [default: now]")]
NewTimeOption = Annotated[str | None, typer.Option(help="Such as '2026-06-01 14:30'.")]
TrapOption = Annotated[str | None, typer.Option(help="Only this trap's.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def opened(folder: Path, create: bool = False) -> AbstractContextManager["Store"]:
    from trapcount.season import opening

    return opening.opened(folder, create)


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def chosen(store: "Store", trap: str | None) -> list["Trap"] | None:
    from trapcount.store.traps import trap_named

    return [trap_named(store, trap)] if trap else None


def say(text: str, err: bool = False) -> None:
    from trapcount.cli.terminal import printable

    typer.echo(printable(text), err=err)


def warn(*problems: str) -> None:
    for problem in problems:
        say(f"warning: {problem}", err=True)


def show(table: "Table", hidden: Iterable[str] = ()) -> None:
    """Without the columns that are empty throughout."""
    from trapcount.cli.terminal import print_table

    header, rows = table
    used = [i for i in range(len(header)) if not rows or any(row[i] is not None for row in rows)]
    used = [index for index in used if header[index] not in hidden]
    print_table([header[i] for i in used], ([row[i] for i in used] for row in rows))


def lists(context: typer.Context, store: Path) -> bool:
    """Whether a group was called with no command. If it has one, that gets the group's store."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"store": store}}
    return context.invoked_subcommand is None


def delete(folder: Path, find: Callable[["Store"], "Deletable"], yes: bool) -> None:
    """Say what goes with it, and ask."""
    from trapcount.store import deleting

    with opened(folder) as store:
        thing = find(store)
        say(deleting.warning(store, thing))
        try:
            agreed = yes or typer.confirm("Delete?")
        except typer.Abort:
            agreed = False
        if not agreed:
            raise TrapcountError("Nothing was deleted. Answer y, or give --yes.")
        deleting.delete(store, thing)
    print("Deleted.")
