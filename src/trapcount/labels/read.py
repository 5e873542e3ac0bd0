"""Reading a data set in whichever format its folder holds."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from trapcount.core.choices import LabelFormat
from trapcount.core.errors import LabelError
from trapcount.core.photos import is_drawn_copy
from trapcount.labels import coco, cvat, voc, yolo
from trapcount.labels.dataset import Dataset, Problem
from trapcount.labels.given_splits import listed_splits
from trapcount.labels.mend import mended
from trapcount.labels.records import Reading, Record
from trapcount.labels.tree import Fit, Tree, fit_of

READERS: dict[LabelFormat, Callable[[Tree], Reading]] = {
    "coco": coco.read,
    "voc": voc.read,
    "cvat": cvat.read,
    "yolo": yolo.read,
}
WRITERS: dict[LabelFormat, Callable[[Dataset, Path], None]] = {
    "coco": coco.write,
    "voc": voc.write,
    "cvat": cvat.write,
    "yolo": yolo.write,
}


def read_labels(path: str | Path, *, skip_bad: bool = False) -> Dataset:
    """The data set in a folder or label file.

    Raises `LabelError` if any labels have an error, unless ``skip_bad`` leaves their photos out.
    """
    tree = Tree(Path(path))
    format_, reading = _recognise(tree)
    declared = dict.fromkeys(reading.classes)
    named = {box.name for record in reading.records for box in record.boxes if box.corners}
    classes = tuple(filter(None, [*declared, *sorted(named - set(declared), key=_natural)]))
    class_numbers = {name: number for number, name in enumerate(classes)}
    listed, problems = listed_splits(tree)
    problems += reading.problems
    paired = _pair(reading.records, tree, problems)
    photos = []
    for photo_path, record in sorted(paired.items()):
        photo, found = mended(record, photo_path, class_numbers)
        problems += found
        if photo:
            in_folder = tree.split_of(photo_path) or tree.split_of(record.source)
            photos.append(replace(photo, split=listed.get(photo_path) or record.split or in_folder))
    if not tree.only:
        message = "has no labels and is left out; an empty label file would make it background"
        missing = (path for path in tree.photos if path not in paired and not is_drawn_copy(path))
        problems += [Problem("warning", path, message) for path in missing]
    errors = [problem for problem in problems if problem.level == "error"]
    if errors and not skip_bad:
        others = f" (and {len(errors) - 1} more errors)" if len(errors) > 1 else ""
        raise LabelError(
            f"{errors[0]}{others}. 'trapcount labels check' lists every problem, "
            "and --skip-bad leaves out the photos with errors."
        )
    return Dataset(tree.folder, format_, classes, photos, problems)


def write_labels(dataset: Dataset, format_: LabelFormat, out: str | Path) -> None:
    WRITERS[format_](dataset, Path(out))


def _natural(name: str) -> list[tuple[int, str]]:
    return [(len(part) if part.isdecimal() else -1, part) for part in re.split(r"(\d+)", name)]


def _recognise(tree: Tree) -> tuple[LabelFormat, Reading]:
    """The format with the most labelled photos. A detector's output counts only if it is alone."""
    readings: dict[LabelFormat, Reading] = {}
    for format_, read in READERS.items():
        # VOC and CVAT files are both XML, and parsing thousands of them twice is slow.
        if format_ != "cvat" or len(readings["voc"].records) < len(tree.with_suffix(".xml")):
            readings[format_] = read(tree)
    present = [format_ for format_, reading in readings.items() if reading.records]
    if not present:
        broken = [problem for reading in readings.values() for problem in reading.problems]
        place = tree.only or tree.folder
        raise LabelError(
            str(broken[0]) if broken else f"No VOC, YOLO, COCO or CVAT labels in {place}."
        )

    def weight(format_: LabelFormat) -> tuple[bool, int]:
        records = readings[format_].records
        return not _scored(records), len(records)

    chosen = max(present, key=weight)
    if others := [format_ for format_ in present if format_ != chosen]:
        message = f"also holds {' and '.join(others)} labels; only the {chosen} labels are read"
        readings[chosen].problems.append(Problem("warning", tree.folder, message))
    return chosen, readings[chosen]


def _scored(records: Iterable[Record]) -> bool:
    return any(record.boxes and record.boxes[0].score is not None for record in records)


def _pair(records: list[Record], tree: Tree, problems: list[Problem]) -> dict[Path, Record]:
    claims: dict[Path, list[Record]] = {}
    for record in records:
        stated = Path(os.path.normpath(record.source.parent.resolve() / record.photo_name))
        elsewhere = "/" in record.photo_name and not stated.is_relative_to(tree.folder.resolve())
        found = [stated] if elsewhere and os.path.isfile(stated) else None  # noqa: PTH113
        found = found or tree.index.find(record.photo_name, record.source, record.split)
        if len(found) == 1:
            claims.setdefault(found[0], []).append(record)
        else:
            cause = f"could be {' or '.join(map(str, found[:3]))}" if found else "is missing"
            problems.append(
                Problem("error", record.source, f"the photo {record.photo_name} {cause}")
            )
    return {photo: _rightful(photo, own, problems) for photo, own in claims.items()}


def _rightful(photo: Path, claims: list[Record], problems: list[Problem]) -> Record:
    """The labels that suit a photo best. The others may be those of a namesake that is gone."""
    if len(claims) == 1:
        return claims[0]

    def rank(record: Record) -> tuple[bool, Fit, bool]:
        fit = fit_of(photo, record.photo_name, record.source, record.split)
        return not _scored([record]), fit, record.split is not None

    first, *others = sorted(claims, key=rank, reverse=True)
    for record in others:
        message = f"{record.photo_name} is also labelled in {first.source}, which is used"
        problems.append(Problem("warning", record.source, message))
        if first.split in (None, "train") and record.split:
            first.split = record.split
    return first
