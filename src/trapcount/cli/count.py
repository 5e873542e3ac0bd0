"""``trapcount count``."""

from contextlib import ExitStack
from itertools import combinations
from math import isnan
from pathlib import Path
from typing import Annotated

import typer

from trapcount.cli.options import (
    DeviceOption,
    MergeOption,
    MinScoreOption,
    ModelOption,
    SchedulerOption,
    TilingOption,
)
from trapcount.core.choices import DEFAULT_MODEL, Padding
from trapcount.core.errors import TrapcountError

CardSizeOption = Annotated[
    str | None,
    typer.Option(metavar="WxH", help="Measure insects by the card: 25x10 in cm, or 3x5in."),
]
PixelsPerMmOption = Annotated[
    float | None, typer.Option(metavar="N", help="Measure insects by a fixed camera's scale.")
]
NO_LENGTHS = "lengths need the whole of a card of that size in view"


def count(
    paths: Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_FOLDER...", readable=False)],
    model: ModelOption = DEFAULT_MODEL,
    min_score: MinScoreOption = None,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write a row per photo and class.")
    ] = None,
    coco: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the boxes as COCO JSON.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write copies with the boxes drawn.")
    ] = None,
    insects: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write a CSV row per insect.")
    ] = None,
    crops: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write a picture of each insect.")
    ] = None,
    card_size: CardSizeOption = None,
    pixels_per_mm: PixelsPerMmOption = None,
    tiling: TilingOption = None,
    padding: Annotated[
        Padding | None, typer.Option(help="What fills psb's edge tiles. [default: the model's]")
    ] = None,
    merge: MergeOption = None,
    whole_frame: Annotated[
        bool, typer.Option("--whole-frame", help="Search everywhere, without finding the trap.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Photos counted at once. [default: one per core]")
    ] = None,
    device: DeviceOption = "cpu",
    scheduler: SchedulerOption = None,
) -> None:
    """Count the insects in photos, and in folders of them.

    The exit status is 1 if any photo could not be counted.

    Example: trapcount count photos --csv counts.csv --draw boxed
    """
    from trapcount.cli.terminal import print_table, with_progress
    from trapcount.core.folders import find_photos
    from trapcount.counter import Counter
    from trapcount.detect.model import Model
    from trapcount.detect.result import Result, band
    from trapcount.identify.lengths import scale_from
    from trapcount.insect_outputs import CropWriter, insects_writer
    from trapcount.outputs import coco_writer, csv_writer, drawing_writer

    targets = {"--csv": csv, "--coco": coco, "--insects": insects, "--crops": crops}
    for (one, first), (other, second) in combinations(targets.items(), 2):
        if first and second and first.resolve() == second.resolve():
            raise TrapcountError(f"{one} and {other} name the same file.")
    scale = scale_from(card_size, pixels_per_mm)
    loaded = Model.load(model, device)
    tiles = loaded.settings.tiling.as_kind(tiling or loaded.settings.tiling.kind)
    counter = Counter(
        loaded,
        min_score=min_score,
        tiling=tiles.model_copy(update={"padding": padding or tiles.padding}),
        merge=merge,
        finder=not whole_frame,
        workers=workers,
        device=device,
        scheduler=scheduler,
    )
    photos = find_photos(paths)
    if not photos:
        raise TrapcountError(f"No photos in {', '.join(map(str, paths))}.")
    rows: list[tuple[object, ...]] = []
    total, counted, at_least = 0, 0, ""
    cutter = CropWriter(crops, photos) if crops else None
    painters = [drawing_writer(draw, photos) if draw else None, cutter]

    def paint(result: Result) -> None:
        for painter in filter(None, painters):
            painter(result)

    with ExitStack() as files:
        writers = [files.enter_context(csv_writer(csv))] if csv else []
        writers += [files.enter_context(coco_writer(coco, counter.classes))] if coco else []
        writers += [files.enter_context(insects_writer(insects, cutter))] if insects else []
        results = counter.count_each(photos, paint, [scale] * len(photos))
        for result in with_progress(results, len(photos), "Counting"):
            for write in writers:
                write(result)
            if result.count is None:
                rows.append((result.photo, None, None, f"{result.status}: {result.reason}"))
                continue
            titled = zip(counter.model.settings.titles, result.counts.values(), strict=True)
            classes = ", ".join(f"{name} {n}" for name, n in titled if n and len(result.counts) > 1)
            lengths = () if result.lengths_mm is None else result.lengths_mm
            unmeasured = NO_LENGTHS * any(map(isnan, lengths))
            note = "; ".join(filter(None, [classes, result.warning, unmeasured]))
            amount = f"{result.count}+" if result.lower_bound else result.count
            rows.append((result.photo, amount, band(result.count), note))
            at_least = "At least " if result.lower_bound else at_least
            total, counted = total + result.count, counted + 1
    print_table(("photo", "count", "band", ""), rows)
    missing = len(photos) - counted
    if counted:
        print(f"\n{at_least}{many(total, 'insect')} in {many(counted, 'photo')}.")
    if missing:
        typer.echo(f"{many(missing, 'photo')} could not be counted.", err=True)
        raise typer.Exit(1)


def many(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
