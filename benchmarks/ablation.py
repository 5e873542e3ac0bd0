"""Train each row of a table on one data set, and print the table as Markdown.

    python benchmarks/ablation.py agripest-modules DATA --out runs/modules --minutes 30

Run it again to continue: finished rows are kept and an unfinished one is resumed.
"""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from trapcount.train.settings import parse_changes
from trapcount.train.workflow import train

AUGMENTATIONS = ("hsv", "flip", "translate", "scale", "mosaic")
PLAIN = {"network.attention": "none", "network.pyramid": "sppf", "merging.rule": "nms"}


def agripest(*left_in: str) -> tuple[str, dict]:
    return "agripest-yolo", {name: value for name, value in PLAIN.items() if name not in left_in}


TABLES = {
    "networks": {name: (name, {}) for name in ("yolov5s", "agripest-yolo", "yolo-pest", "trapnet")},
    "agripest-modules": {
        "YOLOv5s": agripest(),
        "with CLA": agripest("network.attention"),
        "with GSPPF": agripest("network.pyramid"),
        "with Soft-NMS": agripest("merging.rule"),
        "with CLA and GSPPF": agripest("network.attention", "network.pyramid"),
        "AgriPest-YOLO": agripest(*PLAIN),
    },
    "agripest-attention": {
        "coordinate attention": ("agripest-yolo", {"network.attention": "ca"}),
        **{
            f"CLA, {name}": ("agripest-yolo", {"network.attention_activation": name})
            for name in ("relu6", "mish", "silu", "leaky-relu")
        },
    },
    "agripest-augmentation": {
        (f"up to {AUGMENTATIONS[used - 1]}" if used else "none"): (
            "agripest-yolo",
            {f"augment.{name}": index < used for index, name in enumerate(AUGMENTATIONS)},
        )
        for used in range(len(AUGMENTATIONS) + 1)
    },
    "yolo-pest": {
        f"{backbone}, {neck}": ("yolo-pest", {"network.backbone": backbone, "network.neck": neck})
        for backbone in ("cspdarknet", "mobilenetv3")
        for neck in ("pan", "lite-fusion")
    },
    "tilings": {
        "PS": ("sticky-trap", {"tiling": "ps"}),
        **{
            f"PSB, {c}": ("sticky-trap", {"tiling": "psb", "padding": c})
            for c in ("black", "yellow", "white")
        },
        "ODS": ("sticky-trap", {"tiling": "ods"}),
        "OSS": ("sticky-trap", {"tiling": "oss"}),
    },
}


def main(
    table: Annotated[str, typer.Argument(help=", ".join(TABLES))],
    data: Path,
    out: Annotated[Path, typer.Option(help="A model folder for each row goes here.")],
    minutes: Annotated[
        float | None, typer.Option(help="For each row. [default: its recipe's epochs]")
    ] = None,
    set_: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=VALUE, for every row.")
    ] = None,
    seed: int = 0,
) -> None:
    if table not in TABLES:
        raise typer.BadParameter(f"choose one of {', '.join(TABLES)}")
    print("| | mAP50 | mAP50:95 | Count error | Parameters | GFLOPs | MB |\n" + "|---" * 7 + "|")
    for name, (arch, changes) in TABLES[table].items():
        folder = out / re.sub(r"\W+", "-", name.lower())
        # Resuming a finished run trains nothing: it exports and scores the same model again.
        evaluation = train(
            data,
            folder,
            arch=arch,
            minutes=minutes,
            settings=parse_changes(set_ or []) | changes,
            seed=seed,
            resume=True,
            say=lambda text: print(text, file=sys.stderr, flush=True),
        )
        if evaluation:
            row, cost = evaluation.scores.overall(), evaluation.model
            print(
                f"| {name} | {row['map50']:.3f} | {row['map50_95']:.3f} | {row['count_error']:.0%} "
                f"| {cost['parameters'] / 1e6:.2f} M | {cost['gflops_640']:.1f} "
                f"| {cost['megabytes']:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
