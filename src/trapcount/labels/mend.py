"""Checking one photo's labels against the photo, and mending what has a plain meaning."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from trapcount.core.boxes import Detections, Floats, areas, as_boxes, clipped, stored_to_upright
from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo
from trapcount.labels.dataset import LabelledPhoto, Problem
from trapcount.labels.records import Record

ROUNDING = 1.5
"""Boxes that leave the photo by less than this are cut without a word."""
LEAST_INSIDE = 0.1
"""A box with a smaller share of its area inside the photo is an error, and is not cut."""
SAME_SHAPE, OVERHANG = 0.01, 1.02
"""How far two frames' shapes may differ, and how far a box may reach and still fit a frame."""


def mended(
    record: Record, path: Path, class_numbers: Mapping[str, int]
) -> tuple[LabelledPhoto | None, list[Problem]]:
    """The photo with upright boxes, or None if an error stands; and what was found wrong."""
    try:
        photo = Photo(path)
    except PhotoError as error:
        return None, [Problem("error", path, str(error))]
    problems: list[Problem] = []
    stated = as_boxes([box.corners or [np.nan] * 4 for box in record.boxes])
    numeric = np.isfinite(stated).all(1)
    stated[~numeric] = 0
    ordered = np.sort(stated.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    upright, change = _upright(ordered, record, photo)
    if change:
        problems.append(Problem("mended", record.source, f"{record.photo_name}: {change}"))
    boxes = clipped(upright, photo.width, photo.height)
    classes = np.array([class_numbers.get(box.name, -1) for box in record.boxes], int)
    repeated = np.ones(len(boxes), bool)
    repeated[np.unique(np.column_stack([boxes, classes]), axis=0, return_index=True)[1]] = False
    outside = "is outside the photo" + ": YOLO's numbers go from 0 to 1" * record.normalised
    unnamed = np.ones(len(boxes), bool)
    for level, affected, message in (
        ("error", ~numeric, "has no box, or one that is not four numbers"),
        ("error", classes < 0, "has no class, or one that is not declared"),
        ("error", areas(upright) <= 0, "has no area"),
        ("error", areas(boxes) < LEAST_INSIDE * areas(upright), outside),
        ("mended", repeated, "repeats another box and is left out"),
        ("mended", (stated != ordered).any(1), "had its corners swapped"),
        ("mended", (np.abs(boxes - upright) > ROUNDING).any(1), "is cut at the photo's edge"),
    ):
        for index in np.flatnonzero(affected & unnamed):
            problems.append(Problem(level, record.source, f"{record.boxes[index].place} {message}"))  # type: ignore[arg-type]
        unnamed &= ~affected
    if any(problem.level == "error" for problem in problems):
        return None, problems
    crowd = np.array([box.crowd for box in record.boxes], bool)
    scores = [1 if box.score is None else box.score for box in record.boxes]
    labels = Detections.of(boxes, scores, classes)[~repeated & ~crowd]
    return LabelledPhoto(
        path, (photo.width, photo.height), labels, boxes[crowd], source=record.source
    ), problems


def _upright(boxes: Floats, record: Record, photo: Photo) -> tuple[Floats, str]:
    """The boxes in upright pixels of the photo as it is now, and what was done to get there."""
    size = photo.width, photo.height
    if record.normalised or not len(boxes):
        return as_boxes(boxes * np.tile(size, 2)), ""
    usable = record.stated_size if record.stated_size and min(record.stated_size) > 0 else None
    turned = photo.orientation >= 5 and _in_stored_pixels(boxes, usable, size)
    frame = size[::-1] if turned else size
    changes = ["the boxes ignored the photo's EXIF rotation and are turned upright"] * turned
    if record.stated_size and record.stated_size != frame:
        stretch = np.divide(frame, usable or frame)
        stated = "the stated size {:g}x{:g} is not the photo's".format(*record.stated_size)
        same_shape = abs(stretch[0] / stretch[1] - 1) < SAME_SHAPE
        if usable and same_shape and not _outside(boxes, usable):
            boxes = as_boxes(boxes * np.tile(stretch, 2))
            changes.append(f"{stated}, so the boxes are scaled to the photo")
        else:
            changes.append(f"{stated} and is ignored")
    if turned:
        boxes = stored_to_upright(boxes, photo.orientation, size)
    return boxes, "; ".join(changes)


def _outside(boxes: Floats, size: tuple[float, ...]) -> int:
    return int((boxes[:, 2:] > np.multiply(size, OVERHANG)).any(1).sum())


def _in_stored_pixels(
    boxes: Floats, stated: tuple[float, float] | None, upright: tuple[int, int]
) -> bool:
    """For a photo stored on its side: the frame that the boxes fit, else the one stated."""
    misfits = _outside(boxes, upright), _outside(boxes, upright[::-1])
    if min(misfits) == 0 and max(misfits) > 0:
        return misfits[1] == 0
    return stated is not None and (stated[0] - stated[1]) * (upright[0] - upright[1]) < 0
