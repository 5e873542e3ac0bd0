"""``trapcount labels check`` and ``trapcount labels convert``."""

from pathlib import Path
from typing import Annotated

import typer

from trapcount.cli.options import DataArgument, SkipBadOption
from trapcount.core.choices import LabelFormat

app = typer.Typer(no_args_is_help=True, help="Check and convert labelled photos.")


@app.command()
def check(data: DataArgument) -> None:
    """Report the classes, box sizes and splits of a data set, and every problem by file.

    The exit status is 1 if there are errors.

    Example: trapcount labels check my-labels
    """
    from trapcount.cli.terminal import print_table, printable
    from trapcount.data import read_data
    from trapcount.labels.check import class_problems, class_summaries, imbalance
    from trapcount.labels.screen import readable

    dataset = readable(read_data(data, skip_bad=True), skip_bad=True)
    background = sum(not len(photo.labels) for photo in dataset.photos)
    boxes = sum(dataset.class_counts().values())
    print(f"{dataset.format.upper()} labels: {boxes} boxes on {len(dataset.photos)} photos.")
    sizes = {
        split or "unsplit": len(dataset.part(split)) for split in ("train", "valid", "test", None)
    }
    print(
        f"Photos: {', '.join(f'{n} {name}' for name, n in sizes.items() if n)}; "
        f"{background} are background.\n"
    )
    print_table(
        ("class", "boxes", "photos", "smallest px", "median px", "largest px"),
        class_summaries(dataset),
    )
    if len(dataset.classes) > 1:
        print(
            f"\nImbalance: the commonest class has {imbalance(dataset):.1f} times "
            "the boxes of the rarest."
        )
    problems = [*dataset.problems, *class_problems(dataset)]
    print()
    levels = ("mended", "warning", "error")
    for problem in sorted(
        problems, key=lambda problem: (levels.index(problem.level), problem.file)
    ):
        print(printable(f"{problem.level}: {problem}"))
    mended, warnings, errors = (
        sum(problem.level == level for problem in problems) for level in levels
    )
    print(f"Errors: {errors}. Warnings: {warnings}. Mended: {mended}.")
    raise typer.Exit(1 if errors else 0)


@app.command()
def convert(
    data: DataArgument,
    to: Annotated[LabelFormat, typer.Option(case_sensitive=False, help="The format to write.")],
    out: Annotated[Path, typer.Option(help="A JSON file for coco; otherwise a new folder.")],
    skip_bad: SkipBadOption = False,
) -> None:
    """Write a data set in another format, with upright boxes and its splits.

    Example: trapcount labels convert my-labels --to coco --out labels.json
    """
    from trapcount.cli.terminal import printable
    from trapcount.data import read_data
    from trapcount.labels.read import write_labels

    dataset = read_data(data, skip_bad=skip_bad)
    write_labels(dataset, to, out)
    for problem in dataset.problems:
        if problem.level != "mended":
            typer.echo(printable(f"{problem.level}: {problem}"), err=True)
    if to != "coco" and any(len(photo.ignored) for photo in dataset.photos):
        typer.echo(f"warning: crowd regions are left out, since {to} has none", err=True)
    boxes = sum(dataset.class_counts().values())
    print(printable(f"Wrote {boxes} boxes on {len(dataset.photos)} photos to {out}."))
