"""Writing each insect by itself: as a row of a table, and as a picture."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from trapcount.core.errors import TrapcountError
from trapcount.core.names import FreeNames
from trapcount.core.photos import Photo, is_drawn_copy
from trapcount.detect.result import Result
from trapcount.identify.crops import save_crop
from trapcount.identify.looks import crops_of
from trapcount.outputs import Writer, csv_rows, own_parts

COLUMNS = (
    *("photo", "insect", "class", "score", "name_score"),
    *("x1", "y1", "x2", "y2", "length_mm", "crop"),
)
CROP_NAME = re.compile(r"[^.]*--(?P<photo>[^.]*)--\d+\.png")
MOST_BYTES = 90
"""Of a class or a photo in a crop's name, which file systems limit to 255."""


class CropWriter:
    """Writes ``CLASS--PHOTO--NUMBER.png`` into ``folder``, in place of that photo's earlier crops.

    Folders below it are the user's, who may have sorted crops into them to teach names.
    """

    def __init__(self, folder: Path, photos: Sequence[Path]) -> None:
        self.folder, free = folder, FreeNames()
        self._stems = {
            photo.as_posix(): free.take(_plain(" ".join(Path(*parts).with_suffix("").parts)))
            for photo, parts in zip(photos, own_parts(photos), strict=True)
        }
        folder.mkdir(parents=True, exist_ok=True)
        self._earlier: dict[str, list[Path]] = defaultdict(list)
        for path in folder.iterdir():
            if (name := CROP_NAME.fullmatch(path.name)) and is_drawn_copy(path):
                self._earlier[name["photo"]].append(path)

    def paths(self, result: Result) -> list[Path]:
        names = [_plain(name) for name in result.classes]
        return [
            self.folder / f"{names[class_]}--{self._stems[result.photo]}--{number:03}.png"
            for number, class_ in enumerate(result.detections.classes, 1)
        ]

    def __call__(self, result: Result) -> None:
        for path in self._earlier.get(self._stems[result.photo], ()):
            path.unlink(missing_ok=True)
        if not result.count:
            return
        pictures = crops_of(Photo(result.photo), result.detections.boxes, None)
        for path, pixels, length in zip(
            self.paths(result), pictures, _lengths(result), strict=True
        ):
            if path.exists():
                raise TrapcountError(f"A crop would overwrite {path}; choose another folder.")
            save_crop(pixels, path, result.photo, length)


def _plain(text: str) -> str:
    """Letters and digits, with single dashes between them."""
    short = text.encode(errors="replace")[-MOST_BYTES:].decode(errors="ignore")
    return "-".join(re.findall(r"\w+", short)) or "_"


def _lengths(result: Result) -> list[float]:
    unknown = [math.nan] * len(result.detections)
    return unknown if result.lengths_mm is None else list(result.lengths_mm.tolist())


def insect_rows(result: Result) -> list[dict[str, object]]:
    """A record for each insect, with `COLUMNS` but ``crop`` as its keys. None is unknown."""
    found, sure = result.detections, result.name_scores
    records = []
    for row, length in enumerate(_lengths(result)):
        values = (
            *(result.photo, row + 1, result.classes[found.classes[row]]),
            round(float(found.scores[row]), 3),
            None if sure is None else round(float(sure[row]), 3),
            *(round(value, 1) for value in found.boxes[row].tolist()),
            None if math.isnan(length) else round(length, 2),
        )
        records.append(dict(zip(COLUMNS[:-1], values, strict=True)))
    return records


@contextmanager
def insects_writer(path: Path, crops: CropWriter | None = None) -> Iterator[Writer]:
    with csv_rows(path, COLUMNS) as put:

        def write(result: Result) -> None:
            files = [crop.as_posix() for crop in crops.paths(result)] if crops else None
            for row, record in enumerate(insect_rows(result)):
                put([*record.values(), files and files[row]])

        yield write
