"""``trapcount degree-days`` and ``trapcount correlate``."""

from typing import Annotated

import typer

from trapcount.cli.options import STORE, StoreOption
from trapcount.cli.store import opened
from trapcount.core.errors import TrapcountError


def degree_days(
    biofix: Annotated[str, typer.Option(metavar="DATE", help="The first day that counts.")],
    lower: Annotated[
        float, typer.Option(help="The lower threshold, in the unit of tmin and tmax.")
    ],
    upper: Annotated[float | None, typer.Option(help="The horizontal cut-off.")] = None,
    stage: Annotated[
        list[str] | None, typer.Option(metavar="NAME=DEGREE_DAYS", help="A stage to date.")
    ] = None,
    site: str | None = None,
    store: StoreOption = STORE,
) -> None:
    """Add up single-sine degree-days from a biofix, and date the stages.

    Example: trapcount degree-days --biofix 2026-05-01 --lower 10 --stage hatch=140
    """
    from trapcount.cli.terminal import printable
    from trapcount.intake.typed import typed_time
    from trapcount.season.field import development

    try:
        stages = sorted(
            (float(entry.rpartition("=")[2]), entry.rpartition("=")[0]) for entry in stage or []
        )
    except ValueError:
        raise TrapcountError("Write a stage as NAME=DEGREE_DAYS, such as hatch=140.") from None
    with opened(store) as own:
        growth = development(own, typed_time(biofix).date(), lower, upper, site)
    last = max(growth.totals)
    filled = f" (days filled in from their neighbours: {growth.filled})" if growth.filled else ""
    print(f"{growth.totals[last]:.2f} degree-days up to {last}{filled}.")
    for needed, name in stages:
        day, projected = growth.reaches(needed)
        when = (
            f"{'projected for' if projected else 'reached on'} {day}"
            if day
            else "too far off to project"
        )
        print(printable(f"{name} ({needed:g}): {when}"))


def correlate(
    store: StoreOption = STORE,
    max_lag: Annotated[int, typer.Option(min=0, max=366, help="In days.")] = 21,
    lag_step: Annotated[int, typer.Option(min=1, help="In days.")] = 7,
) -> None:
    """Rank-correlate each trap's catches with each measurement, at several lags.

    Example: trapcount correlate --max-lag 14 --lag-step 1
    """
    from trapcount.cli.terminal import print_table
    from trapcount.season.field import FEWEST_POINTS, correlations

    with opened(store) as own:
        rows = list(correlations(own, range(0, max_lag + 1, lag_step)))
    if not rows:
        raise TrapcountError(
            f"No trap has {FEWEST_POINTS} differing catches with measurements for their days."
        )
    print_table(("trap", "class", "measurement", "lag_days", "spearman", "points"), rows)
