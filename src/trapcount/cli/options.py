"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from trapcount.core.choices import DEFAULT_STORE, Device, MergeRule, TilingKind

ModelOption = Annotated[
    str, typer.Option(metavar="NAME_OR_PATH", help="A bundled model's name, or a model folder.")
]
StoreModelOption = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME_OR_PATH", help="Count with this from now on. [default: the last]"
    ),
]
DeviceOption = Annotated[Device, typer.Option(case_sensitive=False, help="cuda: an NVIDIA GPU.")]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Count on this Dask cluster.")
]
MinScoreOption = Annotated[
    float | None,
    typer.Option(metavar="S", help="Count boxes that score at least this. [default: the model's]"),
]
TilingOption = Annotated[
    TilingKind | None,
    typer.Option(case_sensitive=False, help="How the trap is cut up. [default: the model's]"),
]
MergeOption = Annotated[
    MergeRule | None,
    typer.Option(case_sensitive=False, help="How overlapping boxes merge. [default: the model's]"),
]
DataArgument = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="Photos with VOC, YOLO, COCO or CVAT labels, or a store."),
]
ClassesOption = Annotated[
    str | None, typer.Option(metavar="A,B", help="Use only the boxes of these classes.")
]
GroupOption = Annotated[
    str | None, typer.Option(metavar="REGEX", help="The part of a path that names the card.")
]
SkipBadOption = Annotated[
    bool, typer.Option("--skip-bad", help="Leave out photos whose labels have errors.")
]


def class_list(typed: str | None) -> list[str] | None:
    return [name for name in typed.split(",") if name.strip()] if typed else None


StoreOption = Annotated[Path, typer.Option(file_okay=False, help="The store's folder.")]
STORE = Path(DEFAULT_STORE)
