"""``trapcount evaluate``."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from trapcount.cli import options
from trapcount.core.choices import DEFAULT_MODEL, Split
from trapcount.core.errors import TrapcountError

COLUMNS = (
    "photos",
    "boxes",
    "map50",
    "map50_95",
    "precision",
    "recall",
    "f1",
    "spot_f1",
    "count_error",
    "count_bias",
)


def evaluate(
    data: options.DataArgument,
    model: options.ModelOption = DEFAULT_MODEL,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write report.html here.")
    ] = None,
    predictions: Annotated[
        Path | None,
        typer.Option(
            exists=True, help="Score another detector: COCO JSON, or a folder of YOLO text."
        ),
    ] = None,
    split: Annotated[
        Split | None, typer.Option(help="[default: test, else valid, else every photo]")
    ] = None,
    classes: options.ClassesOption = None,
    min_score: options.MinScoreOption = None,
    subset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Also score the photos listed in FILE."),
    ] = None,
    noise: Annotated[
        bool, typer.Option("--noise", help="Also score under 11 levels of noise.")
    ] = False,
    tiling: options.TilingOption = None,
    merge: options.MergeOption = None,
    join_seams: Annotated[
        bool | None,
        typer.Option(
            "--join-seams/--no-join-seams",
            help="Join the parts of an insect that a tile's edge has cut. [default: the model's]",
        ),
    ] = None,
    card_class: Annotated[
        str | None, typer.Option(help="The class whose boxes are cards; scores the trap finder.")
    ] = None,
    skip_bad: options.SkipBadOption = False,
) -> None:
    """Score a model against labelled photos.

    Example: trapcount evaluate my-labels --model my-model --report my-report
    """
    from trapcount.evaluate import run
    from trapcount.evaluate.report import write_report

    if any("=" not in entry for entry in subset or []):
        raise TrapcountError("Write a subset as NAME=FILE.")
    evaluation = run.evaluate(
        data,
        model,
        predictions=predictions,
        split=split,
        classes=options.class_list(classes),
        min_score=min_score,
        subsets=dict(entry.split("=", 1) for entry in subset or []),
        noise=noise,
        tiling=tiling,
        merge=merge,
        join_seams=join_seams,
        card_class=card_class,
        skip_bad=skip_bad,
    )
    if as_json:
        print(json.dumps(evaluation.figures()))
    else:
        _print(evaluation.figures(), str(evaluation.count_error))
    if report:
        typer.echo(f"Report: {write_report(evaluation, report)}", err=as_json)


def _print(figures: dict[str, Any], count_error: str) -> None:
    from trapcount.cli.terminal import print_table, printable

    groups = ["classes"] * (len(figures["classes"]) > 1) + ["sizes", "subsets", "noise"]
    rows = [("all", figures), *(row for group in groups for row in figures[group].items())]
    rows += [("cards", figures["cards"])] if figures["cards"] else []
    print_table(("", *COLUMNS), [(name, *(row[key] for key in COLUMNS)) for name, row in rows])
    print(
        f"\nSplit: {figures['split']}. Least score: {figures['min_score']}; "
        f"best F1 at {figures['best_min_score']}.\n"
        f"Count error to expect, with its 95% interval: {count_error}."
    )
    if figures["model"]:
        print(", ".join(f"{name} {value:.10g}" for name, value in figures["model"].items()))
    for photo, reason in figures["not_counted"].items():
        print(printable(f"Not counted, and scored as all missed: {photo}: {reason}"))
    for note in figures["notes"]:
        print(printable(note))
