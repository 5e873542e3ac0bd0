"""``trapcount catches``, ``alerts``, ``report``, ``export`` and ``daily``."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trapcount.cli import ingest
from trapcount.cli.options import STORE, StoreOption
from trapcount.cli.store import TrapOption, chosen, opened, say, show, warn
from trapcount.core.choices import Period
from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.store.alerts import Alert

WebhookOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Send each alert to this webhook, chat or e-mail address."),
]
ReportOption = Annotated[
    Path | None, typer.Option(dir_okay=False, help="[default: report.html in the store]")
]


def catches(
    store: StoreOption = STORE,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the rows here.")
    ] = None,
    by: Annotated[Period | None, typer.Option(help="A row per day or week, not per photo.")] = None,
    trap: TrapOption = None,
) -> None:
    """Show the new insects in each photo or typed count.

    Example: trapcount catches --by week --csv weeks.csv
    """
    from trapcount.export.tables import catch_table, period_table, short_name
    from trapcount.outputs import write_csv

    with opened(store) as own:
        traps = chosen(own, trap)
        table = period_table(own, by, traps) if by else catch_table(own, traps, short_name)
    if csv:
        write_csv(csv, *table)
    show(table, hidden=["photo"])


def _show_alert(alert: "Alert") -> None:
    say(f"{alert.time[:10]}  {alert.place}  {alert.rule}: {alert.message}")


def alerts(
    store: StoreOption = STORE,
    webhook: WebhookOption = None,
    history: Annotated[
        bool, typer.Option("--history", help="List the alerts fired so far.")
    ] = False,
    presets: Annotated[bool, typer.Option("--presets", help="Show the published rules.")] = False,
) -> None:
    """Apply the rules in the store's rules.toml.

    The exit status is 1 if a new alert fires, or else 2 if a rule could not be applied.

    Example: trapcount alerts
    """
    from trapcount.season.alerts import fire
    from trapcount.season.rules import PRESETS_FILE
    from trapcount.store.alerts import fired

    if presets:
        print(PRESETS_FILE.read_text("utf-8"))
        return
    with opened(store) as own:
        if history:
            for alert in fired(own):
                _show_alert(alert)
            return
        new, problems = fire(own, _show_alert, webhook)
    warn(problems)
    if not new:
        print("No new alerts.")
    raise typer.Exit(1 if new else 2 if problems else 0)


def report(store: StoreOption = STORE, out: ReportOption = None) -> None:
    """Write the season as one HTML page.

    Example: trapcount report --out season.html
    """
    warn(_report(store, out))


def _report(store: Path, out: Path | None) -> list[str]:
    from trapcount.export.report import write_report

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise TrapcountError(f"The report's name must end in .html, unlike {out}.")
    with opened(store) as own:
        problems = write_report(own, out := out or store / "report.html")
    say(f"Report: {out}")
    return problems


def daily(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PHOTO_OR_FOLDER...", readable=False)
    ] = None,
    store: StoreOption = STORE,
    webhook: WebhookOption = None,
    out: ReportOption = None,
) -> None:
    """Ingest the photos, fire the alerts and write the report, whatever happens to each step.

    The exit status is 2 if a whole step failed, and 0 otherwise.

    Example: trapcount daily photos
    """
    steps: list[Callable[[], object]] = [
        lambda: ingest.ingest(paths, store=store) if paths else None,
        lambda: alerts(store, webhook),
        lambda: _report(store, out),
    ]
    failed = False
    for step in steps:
        try:
            step()
        except typer.Exit:  # a bad photo, a fired alert or a broken rule has had its line
            continue
        except (TrapcountError, OSError) as error:
            say(f"Error: {error}", err=True)
            failed = True
    raise typer.Exit(2 * failed)


def export(
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write.")],
    store: StoreOption = STORE,
    to: Annotated[Literal["csv", "camtrap-dp"], typer.Option(case_sensitive=False)] = "csv",
    title: Annotated[str, typer.Option(help="Camtrap DP's project title.")] = "Insect traps",
    contributor: Annotated[str, typer.Option(help="Camtrap DP's contributor.")] = "Not stated",
    originals: Annotated[
        bool, typer.Option("--originals", help="Keep photos' GPS and owner tags, and whole paths.")
    ] = False,
) -> None:
    """Export the store as tidy CSV files, or as Camtrap DP with the photos.

    Example: trapcount export --to camtrap-dp --out season
    """
    from trapcount.export.camtrap import export_camtrap
    from trapcount.export.tables import export_tables

    with opened(store) as own:
        if to == "csv":
            warn(export_tables(own, out, originals))
        else:
            warn(export_camtrap(own, out, title, contributor, originals))
    print(f"Wrote {out}.")
