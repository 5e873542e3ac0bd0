"""``trapcount pack``."""

from pathlib import Path
from typing import Annotated

import typer


def pack(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder or name.")],
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="[default: its name, with .trapcount]")
    ] = None,
    weights: Annotated[
        bool, typer.Option("--weights", help="Add what train --from needs.")
    ] = False,
) -> None:
    """Pack a model and its card into one file, which works as --model.

    Example: trapcount pack my-model
    """
    from trapcount import packing
    from trapcount.cli.terminal import printable
    from trapcount.detect.model import model_folder

    file = packing.pack(model, out or model_folder(model).resolve().name, weights=weights)
    print(printable(f"Packed {file} ({file.stat().st_size / 1e6:.1f} MB)."))
