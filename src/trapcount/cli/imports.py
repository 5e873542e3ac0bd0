"""``trapcount import``."""

from pathlib import Path
from typing import Annotated

import typer

from trapcount.cli.options import STORE, DataArgument, StoreOption
from trapcount.cli.store import opened

app = typer.Typer(no_args_is_help=True, help="Bring traps, counts, measurements or corrections in.")
CsvArgument = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]


@app.command("traps")
def import_traps(file: CsvArgument, store: StoreOption = STORE) -> None:
    """A CSV with the column trap, and any that 'traps set' has as options."""
    from trapcount.intake import imports

    with opened(store, create=True) as own:
        print(f"Traps stored: {imports.import_traps(own, file)}.")


@app.command()
def counts(file: CsvArgument, store: StoreOption = STORE) -> None:
    """A CSV with the columns trap, date, and count or on_card; optionally site, class, days."""
    from trapcount.intake.imports import import_counts

    with opened(store) as own:
        print(f"Counts stored: {import_counts(own, file)}.")


@app.command()
def measurements(
    file: CsvArgument,
    store: StoreOption = STORE,
    site: Annotated[
        str | None, typer.Option(help="[default: the site column, else every site]")
    ] = None,
) -> None:
    """A CSV with a row per day: date, and columns such as tmin, tmax and rain."""
    from trapcount.intake.imports import import_measurements

    with opened(store, create=True) as own:
        print(f"Days stored: {import_measurements(own, file, site)}.")


@app.command()
def corrections(data: DataArgument, store: StoreOption = STORE) -> None:
    """Labels that replace the model's boxes on ingested photos, also after a recount."""
    from trapcount.labels.read import read_labels
    from trapcount.season.labelled import review_from

    with opened(store) as own:
        print(f"Photos corrected: {review_from(own, read_labels(data))}.")
