"""Writing results as CSV, as COCO, and as drawn copies. Each writer takes one result at a time."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from trapcount.core.errors import TrapcountError
from trapcount.core.files import replacing
from trapcount.core.folders import is_photo_name, shared_start
from trapcount.core.photos import Photo, is_drawn_copy
from trapcount.detect.draw import drawn, save_drawn
from trapcount.detect.result import Result, band
from trapcount.labels.coco import annotation

Writer = Callable[[Result], None]
CSV_COLUMNS = ("photo", "status", "class", "count", "band", "reason", "warning")


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _refuse_photo(path: Path) -> None:
    if is_photo_name(path.name):
        raise TrapcountError(f"{path} is named like a photo; choose another name for the results.")


@contextmanager
def csv_rows(path: Path, header: Sequence[str]) -> Iterator[Callable[[Sequence[object]], object]]:
    _refuse_photo(path)
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        rows = csv.writer(stream)
        rows.writerow(header)
        yield lambda row: rows.writerow(
            spreadsheet_text(v) if isinstance(v, str) else v for v in row
        )


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with csv_rows(path, header) as put:
        for row in rows:
            put(row)


@contextmanager
def csv_writer(path: Path) -> Iterator[Writer]:
    """A row per photo and class."""
    with csv_rows(path, CSV_COLUMNS) as put:

        def write(result: Result) -> None:
            for name, count in result.counts.items():
                amount = None if count is None else band(count)
                put(
                    (
                        result.photo,
                        result.status,
                        name,
                        count,
                        amount,
                        result.reason,
                        result.warning,
                    )
                )

        yield write


@contextmanager
def coco_writer(path: Path, classes: Sequence[str]) -> Iterator[Writer]:
    """A COCO data set. Photos that were not counted are left out, or they would read as empty."""
    _refuse_photo(path)
    images: list[dict[str, object]] = []
    written = 0
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as stream:

        def write(result: Result) -> None:
            nonlocal written
            if result.status != "ok":
                return
            (width, height), found = result.size, result.detections
            image = len(images) + 1
            images.append(
                {"id": image, "file_name": result.photo, "width": width, "height": height}
            )
            rows = zip(
                found.boxes.tolist(), found.scores.tolist(), found.classes.tolist(), strict=True
            )
            for box, score, class_ in rows:
                written += 1
                entry = annotation(written, image, class_, box) | {"score": round(score, 6)}
                stream.write(("\n" if written == 1 else ",\n") + json.dumps(entry))

        categories = [{"id": index, "name": name} for index, name in enumerate(classes, 1)]
        stream.write(f'{{"info": {{}}, "categories": {json.dumps(categories)}, "annotations": [')
        yield write
        stream.write(f'\n], "images": {json.dumps(images)}}}\n')


def drawing_writer(folder: Path, photos: Sequence[Path]) -> Writer:
    """JPEG copies under ``folder``, laid out as ``photos`` are. It replaces only its own files."""
    targets = dict(zip((p.as_posix() for p in photos), _copy_paths(folder, photos), strict=True))
    for target in targets.values():
        if target.exists() and not is_drawn_copy(target):
            raise TrapcountError(f"Drawing would overwrite {target}; choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)

    def write(result: Result) -> None:
        if result.status == "ok":
            save_drawn(drawn(Photo(result.photo), result), targets[result.photo])
        else:
            targets[result.photo].unlink(missing_ok=True)

    return write


def own_parts(photos: Sequence[Path]) -> list[tuple[str, ...]]:
    """The parts of each path, from below the folder that all of them share."""
    parts = [(photo.parent.resolve() / photo.name).parts for photo in photos]
    shared = max(1, shared_start([part[:-1] for part in parts]))
    return [part[shared:] for part in parts]


def _copy_paths(folder: Path, photos: Sequence[Path]) -> Iterable[Path]:
    taken = set()
    for parts in own_parts(photos):
        path = folder.joinpath(*parts)
        if path.suffix.lower() not in (".jpg", ".jpeg"):
            path = path.with_name(f"{path.name}.jpg")
        while str(path).lower() in taken:  # some file systems ignore case
            path = path.with_stem(f"{path.stem}_")
        taken.add(str(path).lower())
        yield path
