"""``trapcount count`` and ``trapcount sample``."""

from contextlib import ExitStack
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
    tiling: TilingOption = None,
    padding: Annotated[Padding, typer.Option(help="What fills psb's edge tiles.")] = "black",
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
    from trapcount.detect.result import band
    from trapcount.detect.settings import Tiling
    from trapcount.outputs import coco_writer, csv_writer, drawing_writer

    if csv and coco and csv.resolve() == coco.resolve():
        raise TrapcountError("--csv and --coco name the same file.")
    counter = Counter(
        model,
        min_score=min_score,
        tiling=tiling and Tiling.named(tiling, padding),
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
    insects, counted, at_least = 0, 0, ""
    with ExitStack() as files:
        writers = [files.enter_context(csv_writer(csv))] if csv else []
        writers += [files.enter_context(coco_writer(coco, counter.classes))] if coco else []
        results = counter.count_each(photos, drawing_writer(draw, photos) if draw else None)
        for result in with_progress(results, len(photos), "Counting"):
            for write in writers:
                write(result)
            if result.count is None:
                rows.append((result.photo, None, None, f"{result.status}: {result.reason}"))
                continue
            classes = ", ".join(f"{name} {n}" for name, n in result.counts.items() if n)
            note = "; ".join(filter(None, [classes * (len(counter.classes) > 1), result.warning]))
            amount = f"{result.count}+" if result.lower_bound else result.count
            rows.append((result.photo, amount, band(result.count), note))
            at_least = "At least " if result.lower_bound else at_least
            insects, counted = insects + result.count, counted + 1
    print_table(("photo", "count", "band", ""), rows)
    missing = len(photos) - counted
    if counted:
        print(f"\n{at_least}{_many(insects, 'insect')} in {_many(counted, 'photo')}.")
    if missing:
        typer.echo(f"{_many(missing, 'photo')} could not be counted.", err=True)
        raise typer.Exit(1)


def sample(
    folder: Annotated[Path, typer.Argument(file_okay=False)] = Path("trapcount-sample"),
) -> None:
    """Draw a card with flies on it, and count it. The card is a drawing, not a photo."""
    from PIL import Image

    from trapcount.core.files import replacing
    from trapcount.sample import drawn_card

    pixels, boxes = drawn_card()
    path = folder / "drawn-card.jpg"
    with replacing(path) as draft:
        Image.fromarray(pixels).save(draft, quality=92)
    print(f"Drew a card with {len(boxes)} flies. It is a drawing, not a photo.\n")
    count([path], draw=folder / "boxed")
    print(f"See the boxes in {folder / 'boxed' / path.name}")


def _many(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
