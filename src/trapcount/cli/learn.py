"""``trapcount learn`` and ``trapcount name``."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapcount.cli.count import CardSizeOption, PixelsPerMmOption, many
from trapcount.cli.options import (
    ClassesOption,
    GroupOption,
    MinScoreOption,
    ModelOption,
    SkipBadOption,
    class_list,
)
from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.identify.workflow import Lesson

MOST_SHOWN = 3
MOST_LISTED = 8


def learn(
    examples: Annotated[
        Path, typer.Argument(help="A folder of crops per name, labelled photos, or a store.")
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The new model's folder.")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_PATH", help="What finds the insects. [default: the store's, or insect]"
        ),
    ] = None,
    min_score: MinScoreOption = None,
    classes: ClassesOption = None,
    card_size: CardSizeOption = None,
    pixels_per_mm: PixelsPerMmOption = None,
    group: GroupOption = None,
    side: Annotated[
        int | None,
        typer.Option(metavar="PIXELS", help="Look at insects this large. [default: as needed]"),
    ] = None,
    skip_bad: SkipBadOption = False,
) -> None:
    """Learn to name insects from a few examples of each name.

    Example: trapcount learn my-examples --out my-names
    """
    from trapcount.cli.terminal import with_progress
    from trapcount.identify import workflow
    from trapcount.identify.lengths import scale_from

    lesson = workflow.learn(
        examples,
        out,
        model=model,
        min_score=min_score,
        classes=class_list(classes),
        scale=scale_from(card_size, pixels_per_mm),
        group=group,
        side=side,
        skip_bad=skip_bad,
        watch=with_progress,
    )
    print_lesson(lesson)


def print_lesson(lesson: Lesson) -> None:
    from trapcount.cli.terminal import print_table, printable

    for note in lesson.notes:
        typer.echo(printable(note), err=True)
    counted = any(one.count_error for one in lesson.names)
    columns = {
        "name": [one.name for one in lesson.names],
        "examples": [one.examples for one in lesson.names],
        "cards": [one.cards for one in lesson.names if lesson.by_card],
        "right": [one.right for one in lesson.names],
        "found": [one.found for one in lesson.names],
        "count error": [one.count_error for one in lesson.names if counted],
        "verdict": [one.verdict.replace("few", "few to tell") for one in lesson.names],
        "confused with": [
            ", ".join(f"{other} {times}" for other, times in one.confused_with[:MOST_SHOWN])
            for one in lesson.names
        ],
    }
    shown = {title: values for title, values in columns.items() if values}
    print_table(list(shown), zip(*shown.values(), strict=True))
    lines = [
        "",
        "right: of the insects that got the name. found: of the examples of the name.",
        "Each example was named without its card. Brackets hold the 95% interval."
        if lesson.by_card
        else "Only single examples could be kept out, not whole cards: new cards may do worse.",
    ]
    advised = defaultdict(list)
    for one in lesson.names:
        tune = " Fine-tuning ('trapcount train') may do better." * one.fine_tune
        advised[one.advice + tune].append(one.name)
    for advice, names in advised.items():
        who = ", ".join(names) if len(names) <= MOST_LISTED else f"{len(names)} of the names"
        lines += [f"{who}: {advice}"] * bool(advice)
    lines += ["", f"Saved in {lesson.folder}. Give that folder as --model to count with it."]
    print(*map(printable, lines), sep="\n")


def name(
    crops: Annotated[list[Path], typer.Argument(metavar="CROP_OR_FOLDER...", readable=False)],
    model: ModelOption,
    csv: Annotated[Path | None, typer.Option(dir_okay=False, help="Write a row per crop.")] = None,
) -> None:
    """Name pictures that each show one insect.

    The exit status is 1 if any could not be read.

    Example: trapcount name crops --model my-names --csv names.csv
    """
    from trapcount.cli.terminal import print_table, printable, with_progress
    from trapcount.identify.crops import find_crops
    from trapcount.identify.workflow import name_crops
    from trapcount.outputs import write_csv

    files = find_crops(crops)
    if not files:
        raise TrapcountError(f"No pictures in {', '.join(map(str, crops))}.")
    header, rows = ("photo", "class", "score"), []
    for crop in with_progress(name_crops(*files, model=model), len(files), "Naming"):
        if crop.score is None:
            typer.echo(printable(f"{crop.photo} is skipped: {crop.reason}."), err=True)
        else:
            rows.append((crop.photo, crop.name, round(crop.score, 3)))
    if csv:
        write_csv(csv, header, rows)
        print_table(("class", "crops"), Counter(row[1] for row in rows).most_common())
    else:
        print_table(header, rows)
    if skipped := len(files) - len(rows):
        typer.echo(f"{many(skipped, 'crop')} could not be read.", err=True)
        raise typer.Exit(1)
