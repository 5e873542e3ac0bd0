"""``trapcount train``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trapcount.cli.options import (
    ClassesOption,
    DataArgument,
    GroupOption,
    SkipBadOption,
    class_list,
)
from trapcount.cli.store import say
from trapcount.core.choices import Device

StartOption = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="MODEL", help="A model, a safetensors file, imagenet or scratch."
    ),
]
EpochsOption = Annotated[int | None, typer.Option(help="[default: the network's recipe]")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a setting, such as augment.mosaic=off."
    ),
]
CardClassOption = Annotated[
    str | None, typer.Option(help="The class whose boxes are cards; trains the trap finder too.")
]
TrainDeviceOption = Annotated[
    Device | None, typer.Option(case_sensitive=False, help="[default: cuda if there is a GPU]")
]


def changes(assignments: list[str] | None, epochs: int | None) -> dict[str, Any]:
    from trapcount.train.settings import parse_changes

    return parse_changes(assignments or []) | ({} if epochs is None else {"epochs": epochs})


def say_lines(text: str, err: bool = False) -> None:
    for line in text.split("\n"):
        say(line, err)


def train(
    data: DataArgument,
    out: Annotated[Path, typer.Option(file_okay=False, help="The new model's folder.")],
    arch: Annotated[
        str | None,
        typer.Option(
            help="trapnet, trapnet-large, yolov5n to yolov5x, agripest-yolo, "
            "yolo-pest or sticky-trap. [default: that of --from, or trapnet]"
        ),
    ] = None,
    start: StartOption = None,
    classes: ClassesOption = None,
    minutes: Annotated[float | None, typer.Option(help="Fit the whole run into this time.")] = None,
    epochs: EpochsOption = None,
    set_: SetOption = None,
    card_class: CardClassOption = None,
    group: GroupOption = None,
    seed: int = 0,
    skip_bad: SkipBadOption = False,
    mlflow: Annotated[
        str | None,
        typer.Option(
            metavar="URI", help="An MLflow server. [default: a store in the model's folder]"
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, with its own settings.")
    ] = False,
    device: TrainDeviceOption = None,
) -> None:
    """Train a detector on labelled photos. Needs the train extra.

    Example: trapcount train my-labels --out my-model --minutes 10
    """
    from trapcount.core.errors import needing

    with needing("train"):
        from trapcount.train import workflow

    try:
        workflow.train(
            data,
            out,
            arch=arch,
            start=start,
            classes=class_list(classes),
            minutes=minutes,
            settings=changes(set_, epochs),
            card_class=card_class,
            group=group,
            seed=seed,
            skip_bad=skip_bad,
            mlflow=mlflow,
            resume=resume,
            device=device,
            say=say_lines,
        )
    except KeyboardInterrupt:
        typer.echo("The same command with --resume continues the run. ", nl=False, err=True)
        raise typer.Exit(130) from None
