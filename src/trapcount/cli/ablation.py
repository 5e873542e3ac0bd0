"""``trapcount ablation``."""

from functools import partial
from pathlib import Path
from typing import Annotated, get_args

import typer

from trapcount.cli import options, train
from trapcount.core.choices import AblationTable
from trapcount.core.errors import needing
from trapcount.core.files import replacing


def ablation(
    table: Annotated[
        AblationTable,
        typer.Argument(
            metavar="TABLE", case_sensitive=False, help=", ".join(get_args(AblationTable))
        ),
    ],
    data: options.DataArgument,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="For table.md, and a model for each row.")
    ],
    start: train.StartOption = None,
    classes: options.ClassesOption = None,
    minutes: Annotated[float | None, typer.Option(help="The time for each row.")] = None,
    epochs: train.EpochsOption = None,
    set_: train.SetOption = None,
    card_class: train.CardClassOption = None,
    group: options.GroupOption = None,
    seed: int = 0,
    skip_bad: options.SkipBadOption = False,
    device: train.TrainDeviceOption = None,
) -> None:
    """Repeat one of the papers' comparisons on your labels. Needs the train extra.

    The same command again keeps finished rows and goes on with the rest.

    Example: trapcount ablation tilings my-labels --out tilings --minutes 30
    """
    with needing("train"):
        from trapcount.train.ablation import table_lines

    lines = []
    for line in table_lines(
        table,
        data,
        out,
        train.changes(set_, epochs),
        partial(train.say_lines, err=True),
        start=start,
        classes=options.class_list(classes),
        minutes=minutes,
        card_class=card_class,
        group=group,
        seed=seed,
        skip_bad=skip_bad,
        device=device,
    ):
        lines.append(f"{line}\n")
        with replacing(out / "table.md") as draft:
            draft.write_text("".join(lines), "utf-8")
    typer.echo("".join(lines), nl=False)
