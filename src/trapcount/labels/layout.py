"""Where photos go when a data set is written."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from trapcount.core.errors import LabelError
from trapcount.core.files import seen_from
from trapcount.core.names import FreeNames
from trapcount.labels.dataset import Dataset, LabelledPhoto


def name_from(label_file: Path, photo: LabelledPhoto) -> str:
    """The photo's path as seen from a label file that leaves the photos where they are."""
    return seen_from(label_file.parent.resolve(), photo.path.parent.resolve() / photo.path.name)


def copied(dataset: Dataset, out: Path, folder: str) -> Iterator[tuple[LabelledPhoto, Path]]:
    """Copy the photos unchanged into ``out / folder``, under stems that no two share.

    ``folder`` may hold ``{split}``. Yields each photo with its copy.
    """
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabelError(f"{out} already holds files; choose a new or empty folder.")
    names = FreeNames()
    for photo in dataset.photos:
        stem = names.take(photo.path.stem)
        copy = out / folder.format(split=photo.split or "") / (stem + photo.path.suffix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo.path, copy)
        yield photo, copy


def named_boxes(dataset: Dataset, photo: LabelledPhoto) -> Iterator[tuple[str, list[float]]]:
    for number, box in zip(photo.labels.classes.tolist(), photo.labels.boxes.tolist(), strict=True):
        yield dataset.classes[number], [round(value, 2) for value in box]
