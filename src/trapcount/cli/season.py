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
from trapcount.core.files import replacing

if TYPE_CHECKING:
    from trapcount.export.selection import Selection
    from trapcount.store.alerts import Alert

WebhookOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Send each alert to this webhook, chat or e-mail address."),
]
ReportOption = Annotated[
    Path | None, typer.Option(dir_okay=False, help="[default: report.html in the store]")
]
SiteOption = Annotated[str | None, typer.Option(help="Only this site. [default: all]")]
PestOption = Annotated[str | None, typer.Option(help="Only this class. [default: all]")]
SinceOption = Annotated[str | None, typer.Option(metavar="DATE", help="From this day's week on.")]
UntilOption = Annotated[str | None, typer.Option(metavar="DATE", help="Up to this day.")]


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
    from trapcount.export.tables import catch_table, period_table
    from trapcount.outputs import write_csv

    with opened(store) as own:
        traps = chosen(own, trap)
        table = period_table(own, by, traps) if by else catch_table(own, traps, _whole)
    if csv:
        write_csv(csv, *table)
    show(table, hidden=["photo"])


def _whole(path: Path) -> str:
    """A path that opens from wherever the table is."""
    return str(path.absolute())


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
    warn(*problems)
    if not new:
        print("No new alerts.")
    raise typer.Exit(1 if new else 2 if problems else 0)


def report(
    store: StoreOption = STORE,
    out: ReportOption = None,
    site: SiteOption = None,
    pest: PestOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
) -> None:
    """Write the weekly report, a page for each site, as one HTML file to print or send.

    Example: trapcount report --site orchard --out orchard.html
    """
    warn(*_report(store, out, _selection(site, pest, since, until)))


def _selection(
    site: str | None = None,
    pest: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> "Selection":
    from trapcount.export.selection import Selection

    return Selection.typed(site, pest, since, until)


def _report(store: Path, out: Path | None, selection: "Selection") -> list[str]:
    from trapcount.export.report import report_of

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise TrapcountError(
            f"The report's name must end in .html, unlike {out}. A browser prints it as PDF."
        )
    with opened(store) as own:
        made = report_of(own, selection)
    with replacing(out := out or store / "report.html") as draft:
        draft.write_bytes(made.html())
    say(f"Report: {out}")
    return made.problems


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
        lambda: _report(store, out, _selection()),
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
    out: Annotated[Path, typer.Option(help="The folder to write; for xlsx, the file.")],
    store: StoreOption = STORE,
    to: Annotated[Literal["csv", "xlsx", "camtrap-dp"], typer.Option(case_sensitive=False)] = "csv",
    title: Annotated[str, typer.Option(help="Camtrap DP's project title.")] = "Insect traps",
    contributor: Annotated[str, typer.Option(help="Camtrap DP's contributor.")] = "Not stated",
    originals: Annotated[
        bool, typer.Option("--originals", help="Keep photos' GPS and owner tags, and whole paths.")
    ] = False,
    site: SiteOption = None,
    pest: PestOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
) -> None:
    """Export tidy CSV files, an Excel workbook of traps by weeks, or Camtrap DP with the photos.

    Example: trapcount export --to xlsx --site orchard --out orchard.xlsx
    """
    from trapcount.export.camtrap import export_camtrap
    from trapcount.export.tables import export_tables
    from trapcount.export.workbook import workbook_of

    selection = _selection(site, pest, since, until)
    if to == "xlsx":
        if out.suffix.lower() != ".xlsx" or out.is_dir():
            raise TrapcountError(f"A workbook is a file whose name ends in .xlsx, unlike {out}.")
    elif any(selection):
        raise TrapcountError("--site, --pest, --since and --until go with --to xlsx.")
    elif out.is_file() or out.suffix.lower() == ".xlsx":
        raise TrapcountError(f"--to {to} writes a folder, not {out}. For Excel, give --to xlsx.")
    with opened(store) as own:
        if to == "xlsx":
            with replacing(out) as draft:
                draft.write_bytes(workbook_of(own, selection))
        elif to == "csv":
            warn(*export_tables(own, out, originals))
        else:
            warn(*export_camtrap(own, out, title, contributor, originals))
    say(f"Wrote {out}.")
