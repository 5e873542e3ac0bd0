"""The ``trapcount`` command. Each command imports its work only when it runs."""

import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from trapcount.cli import (
    ablation,
    count,
    cvat,
    entries,
    evaluate,
    field,
    imports,
    ingest,
    labels,
    learn,
    pack,
    photos,
    places,
    sample,
    season,
    serve,
    train,
)
from trapcount.core.errors import TrapcountError

INTERRUPTED = 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS: list[Callable[..., None]] = [
    *(count.count, sample.sample, train.train, evaluate.evaluate),
    *(ablation.ablation, pack.pack),
    *(learn.learn, learn.name),
    *(serve.serve, ingest.ingest, ingest.recount, season.daily),
    *(season.catches, season.alerts, season.report, season.export),
    *(entries.event, entries.tally, entries.treatment, field.degree_days, field.correlate),
]
for command in COMMANDS:
    app.command()(command)
app.add_typer(labels.app, name="labels")
app.add_typer(cvat.app, name="cvat")
app.add_typer(imports.app, name="import")
for group in (
    *(places.traps_app, places.sites_app, places.classes_app, photos.photos_app, photos.checks_app),
    *(entries.counts_app, entries.events_app, entries.treatments_app),
):
    app.add_typer(group)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"trapcount {version('trapcount')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Count the insects in photos of sticky cards and light traps."""


def main() -> None:
    # A bad photo gets its own line; Pillow's warnings about it name no file.
    warnings.filterwarnings("ignore", module="PIL")
    try:
        app(prog_name="trapcount")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            print("Stopped.", file=sys.stderr)
        raise
    except TrapcountError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"Error: {' '.join(message.splitlines())}", file=sys.stderr)
    sys.exit(2)
