"""Another detector's saved predictions, as COCO JSON or a folder of YOLO text files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trapcount.core.boxes import Detections, as_boxes, sides
from trapcount.core.errors import LabelError
from trapcount.core.folders import walk
from trapcount.labels import coco, yolo
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.records import Reading, Record
from trapcount.labels.tree import PhotoIndex, read_bytes


def read_predictions(
    path: Path, dataset: Dataset, photos: Sequence[LabelledPhoto]
) -> tuple[tuple[str, ...], list[Detections]]:
    """The detector's classes, and its boxes on each photo. A photo that it omits has none."""
    reading = _yolo_folder(path, dataset) if path.is_dir() else _coco_file(path, photos)
    if reading.problems:
        raise LabelError(str(reading.problems[0]))
    named = (box.name for record in reading.records for box in record.boxes)
    classes = tuple(dict.fromkeys([*reading.classes, *named]))
    index, sizes = (
        PhotoIndex(photo.path for photo in dataset.photos),
        {p.path: p.size for p in photos},
    )
    found = {}
    for record in reading.records:
        fits = [fit for fit in index.find(record.photo_name, record.source) if fit in sizes]
        if len(fits) > 1:
            raise LabelError(f"{path}: {record.photo_name} could be {fits[0]} or {fits[1]}.")
        for box in record.boxes:
            if not box.name or not box.corners:
                raise LabelError(f"{record.source}: {box.place} lacks numbers or a known class.")
        if fits:
            boxes = as_boxes([box.corners or () for box in record.boxes])
            scores = [1 if box.score is None else box.score for box in record.boxes]
            own = Detections.of(boxes, scores, [classes.index(box.name) for box in record.boxes])
            own = own[sides(boxes).min(1) > 0]
            found[fits[0]] = own.moved(sizes[fits[0]]) if record.normalised else own
    if not found:
        raise LabelError(f"{path} names none of the photos to be scored.")
    return classes, [found.get(photo.path, Detections.of()) for photo in photos]


def _yolo_folder(folder: Path, dataset: Dataset) -> Reading:
    """Rows of ``class cx cy w h score``, with classes numbered as in the labels."""
    names = dict(enumerate(dataset.classes))
    files = (
        p
        for p in walk(folder)
        if p.suffix.lower() == ".txt" and p.name.lower() not in yolo.NAME_FILES
    )
    records = [
        Record(path, path.stem, yolo.read_boxes(path, names), normalised=True) for path in files
    ]
    return Reading(list(dataset.classes), records)


def _coco_file(path: Path, photos: Sequence[LabelledPhoto]) -> Reading:
    try:
        data = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise LabelError(f"{path} is not valid JSON ({error}).") from None
    reading = Reading()
    coco.read_document(
        _with_header(data, path, photos) if isinstance(data, list) else data, path, reading
    )
    return reading


def _with_header(results: list[Any], path: Path, photos: Sequence[LabelledPhoto]) -> dict[str, Any]:
    """COCO's bare results list refers to the images and categories of the labels' own file."""
    sources = {photo.source for photo in photos}
    source = sources.pop()
    if sources or source is None or source.suffix.lower() != ".json":
        raise LabelError(
            f"{path} is a bare list whose ids mean nothing without one COCO label file: "
            "save it with 'images' and 'categories', or convert the labels to COCO."
        )
    return {**json.loads(read_bytes(source)), "annotations": results}
