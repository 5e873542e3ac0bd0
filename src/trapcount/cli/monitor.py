"""``trapcount catches``, ``alerts``, ``report`` and ``export``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from trapcount.cli.options import STORE, StoreOption
from trapcount.core.choices import Period
from trapcount.core.errors import TrapcountError


def catches(
    store: StoreOption = STORE,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the rows here.")
    ] = None,
    by: Annotated[Period | None, typer.Option(help="A row per day or week, not per photo.")] = None,
) -> None:
    """Show the new insects in each photo or typed count.

    Example: trapcount catches --by week --csv weeks.csv
    """
    from trapcount.cli.terminal import print_table
    from trapcount.monitor.store import Store
    from trapcount.monitor.tidy import catch_table, period_table
    from trapcount.outputs import write_csv

    with Store(store, create=False) as opened:
        header, rows = period_table(opened, by) if by else catch_table(opened)
    if csv:
        write_csv(csv, header, rows)
    shown = [
        i
        for i, name in enumerate(header)
        if name != "photo" and any(row[i] is not None for row in rows)
    ]
    print_table([header[i] for i in shown], ([row[i] for i in shown] for row in rows))


def alerts(
    store: StoreOption = STORE,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", help="Post each alert as JSON.")
    ] = None,
    history: Annotated[
        bool, typer.Option("--history", help="List the alerts fired so far.")
    ] = False,
    presets: Annotated[bool, typer.Option("--presets", help="Show the published rules.")] = False,
) -> None:
    """Apply the rules in the store's rules.toml. The exit status is 1 if a new alert fires.

    Example: trapcount alerts
    """
    from trapcount.cli.terminal import printable
    from trapcount.monitor.alerts import Alert, fire, fired
    from trapcount.monitor.store import HERE, Store

    def show(alert: Alert) -> None:
        print(
            printable(f"{alert.time[:10]}  {alert.place}  {alert.rule}: {alert.message}"),
            flush=True,
        )

    if presets:
        print((HERE / "presets.toml").read_text("utf-8"))
        return
    with Store(store, create=False) as opened:
        if history:
            for alert in fired(opened):
                show(alert)
        elif fire(opened, show, webhook):
            raise typer.Exit(1)
        else:
            print("No new alerts.")


def report(
    store: StoreOption = STORE,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="[default: report.html in the store]")
    ] = None,
) -> None:
    """Write the season as one HTML page.

    Example: trapcount report --out season.html
    """
    from trapcount.monitor.report import write_report
    from trapcount.monitor.store import Store

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise TrapcountError(f"The report's name must end in .html, unlike {out}.")
    with Store(store, create=False) as opened:
        print(f"Report: {write_report(opened, out or store / 'report.html')}")


def export(
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write.")],
    store: StoreOption = STORE,
    to: Annotated[Literal["csv", "camtrap-dp"], typer.Option(case_sensitive=False)] = "csv",
    title: Annotated[str, typer.Option(help="Camtrap DP's project title.")] = "Insect traps",
    contributor: Annotated[str, typer.Option(help="Camtrap DP's contributor.")] = "Not stated",
) -> None:
    """Export the store as tidy CSV files, or as Camtrap DP with the photos.

    Example: trapcount export --to camtrap-dp --out season
    """
    from trapcount.monitor.camtrap import export_camtrap
    from trapcount.monitor.store import Store
    from trapcount.monitor.tidy import export_tables

    with Store(store, create=False) as opened:
        if to == "csv":
            export_tables(opened, out)
        else:
            export_camtrap(opened, out, title, contributor)
    print(f"Wrote {out}.")
