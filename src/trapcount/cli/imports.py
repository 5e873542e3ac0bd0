"""``trapcount import``."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trapcount.cli.options import STORE, DataArgument, StoreOption
from trapcount.cli.store import opened, say
from trapcount.core.choices import DATABASE_FILE, DateOrder, SheetKind
from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.intake.spreadsheets.reading import Reading

app = typer.Typer(no_args_is_help=True, help="Bring traps, counts, measurements or corrections in.")
PREVIEW_ROWS = 10
FileArgument = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV or .xlsx.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Check it, and store nothing.")]
SheetOption = Annotated[str | None, typer.Option(help="Only this sheet of a workbook.")]
ColumnOption = Annotated[
    list[str] | None, typer.Option(metavar="HEADER=ROLE", help="Say what a column is.")
]
IgnoreOption = Annotated[list[str] | None, typer.Option(metavar="HEADER", help="Leave it unread.")]
SiteOption = Annotated[str | None, typer.Option(help="For rows that name no site.")]
YearOption = Annotated[int | None, typer.Option(help="For dates and weeks that have none.")]
OrderOption = Annotated[
    DateOrder | None, typer.Option(case_sensitive=False, help="For dates such as 03/06/26.")
]


@app.command("traps")
def import_traps(
    file: FileArgument,
    store: StoreOption = STORE,
    dry_run: DryRunOption = False,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    ignore: IgnoreOption = None,
    site: SiteOption = None,
) -> None:
    """A sheet with the column trap, and any that 'traps set' has as options.

    Example: trapcount import traps traps.xlsx
    """
    _import("traps", file, store, dry_run, sheet=sheet, columns=_roles(column, ignore), site=site)


@app.command()
def counts(
    file: FileArgument,
    store: StoreOption = STORE,
    dry_run: DryRunOption = False,
    add_traps: Annotated[
        bool, typer.Option("--add-traps", help="Add the traps that the store lacks.")
    ] = False,
    trap: Annotated[str | None, typer.Option(help="If the sheet names none.")] = None,
    class_: Annotated[str | None, typer.Option("--class", help="If the sheet names none.")] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    ignore: IgnoreOption = None,
    site: SiteOption = None,
    year: YearOption = None,
    date_order: OrderOption = None,
) -> None:
    """Counts by eye: a row for each, or with traps, species or dates across.

    Example: trapcount import counts scouting.xlsx --add-traps --dry-run
    """
    where = {"sheet": sheet, "columns": _roles(column, ignore), "site": site, "trap": trap}
    what = {"class_": class_, "add_traps": add_traps, "year": year, "date_order": date_order}
    _import("counts", file, store, dry_run, **where, **what)


@app.command()
def measurements(
    file: FileArgument,
    store: StoreOption = STORE,
    dry_run: DryRunOption = False,
    site: Annotated[
        str | None, typer.Option(help="[default: the site column, else every site]")
    ] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    ignore: IgnoreOption = None,
    year: YearOption = None,
    date_order: OrderOption = None,
) -> None:
    """Daily or hourly rows: date, and columns such as tmin, tmax and rain.

    Example: trapcount import measurements weather.csv --site orchard
    """
    where = {"sheet": sheet, "columns": _roles(column, ignore), "site": site}
    _import("measurements", file, store, dry_run, **where, year=year, date_order=date_order)


@app.command()
def corrections(
    data: DataArgument, store: StoreOption = STORE, dry_run: DryRunOption = False
) -> None:
    """Labels that replace the model's boxes on ingested photos, also after a recount."""
    from trapcount.labels.read import read_labels
    from trapcount.season.labelled import review_from

    labels = read_labels(data)
    with opened(store) as own, own.trying() if dry_run else own.writing():
        photos = review_from(own, labels)
    print(
        f"Photos to correct: {photos}. Nothing was stored."
        if dry_run
        else f"Photos corrected: {photos}."
    )


def _roles(said: list[str] | None, ignored: list[str] | None) -> dict[str, str]:
    roles = dict.fromkeys(ignored or (), "ignore")
    for text in said or ():
        header, _, role = text.rpartition("=")
        if not header:
            raise TrapcountError(f"--column takes HEADER=ROLE, such as Datum=date, not {text!r}.")
        roles[header.strip()] = role.strip().lower()
    return roles


def _import(kind: SheetKind, file: Path, store: Path, dry_run: bool, **hints: Any) -> None:
    from trapcount.intake.imports import IMPORTS
    from trapcount.intake.spreadsheets.table import Hints

    create = kind != "counts" or hints["add_traps"]
    with TemporaryDirectory() as scratch:
        if dry_run and create and not (store / DATABASE_FILE).exists():
            store = Path(scratch)
        with opened(store, create) as own:
            reading = IMPORTS[kind](own, file, Hints(**hints), dry_run)
    _explain(reading, dry_run)
    things, number = "Days" if kind == "measurements" else kind.capitalize(), len(reading.records)
    print(
        f"{things} to store: {number}. Nothing was stored."
        if dry_run
        else f"{things} stored: {number}."
    )


def _explain(reading: "Reading[Any]", preview: bool) -> None:
    from trapcount.cli.store import show
    from trapcount.export.tables import Table

    columns = [(c.sheet or None, c.header, c.use or "left unread") for c in reading.columns]
    show(Table(("sheet", "column", "taken for"), columns))
    if preview and (rows := reading.preview(PREVIEW_ROWS)):
        print()
        header = list(dict.fromkeys(name for row in rows for name in row))
        show(Table(header, [tuple(map(row.get, header)) for row in rows]))
    print()
    for note in reading.notes:
        say(note)
