"""The photo sets that the default model learns from, and what each needs mended."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from trapcount.core.boxes import (
    Detections,
    Floats,
    Pixels,
    areas,
    as_boxes,
    centres,
    intersections,
    sides,
)
from trapcount.core.photos import Photo
from trapcount.labels.dataset import LabelledPhoto
from trapcount.labels.read import read_labels

SPLIT_SETS = ("spohf", "stickypi", "light-tray", "glue-board", "funnel")
KEPT_OUT = ("1026", "1237", "1259")
"""Wageningen cards that no bundled model is trained on."""
INWARDS = np.float32([1, 1, -1, -1])
FOLIAGE_KEPT_OUT = ("tomato_2", "tomato_6", "tomato_9")


def labelled(folder: Path) -> list[LabelledPhoto]:
    """A COCO folder as one class. Only in `glue-board` is a photo without boxes really empty."""
    return [
        replace(photo, labels=Detections.of(photo.labels.boxes))
        for photo in read_labels(folder).photos
        if len(photo.labels) or folder.parent.name == "glue-board"
    ]


def unlabelled(paths: list[Path]) -> list[LabelledPhoto]:
    return [LabelledPhoto(path, Photo(path).frame[2:], Detections.of()) for path in paths]


def foliage(data: Path) -> list[LabelledPhoto]:
    paths = sorted((data / "unlabelled" / "foliage").glob("*.jpg"))
    return unlabelled([path for path in paths if path.stem not in FOLIAGE_KEPT_OUT])


def wageningen(data: Path, kept_out: bool = False) -> list[LabelledPhoto]:
    """With every species as one class."""
    return [
        replace(photo, labels=Detections.of(photo.labels.boxes))
        for photo in read_labels(data / "wageningen").photos
        if (photo.path.stem in KEPT_OUT) == kept_out
    ]


def liquid_traps(data: Path) -> list[LabelledPhoto]:
    """The olive flies, with their roomy boxes shrunk and the other, unlabelled insects ignored."""
    photos = []
    for photo in read_labels(data / "olive-fly").with_classes(["dacus"]).part("train")[::2]:
        pixels = Photo(photo.path).decoded()
        small = cv2.resize(pixels, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)
        ground = cv2.resize(cv2.medianBlur(small, 25), pixels.shape[1::-1])
        difference = cv2.absdiff(cv2.GaussianBlur(pixels, (0, 0), 2.5), ground).max(2)
        in_trap = (ground[..., 0] > ground[..., 2].astype(int) + 15) | (ground[..., 0] > 150)
        blobs = _blobs((difference > 18) & in_trap)
        blobs = blobs[sides(blobs).min(1) > sides(blobs).max(1) / 5]
        boxes = photo.labels.boxes + 0.06 * np.tile(sides(photo.labels.boxes), 2) * INWARDS
        unclaimed = intersections(blobs[:, None], boxes).max(1, initial=0) < 0.7 * areas(blobs)
        if unclaimed.sum() <= 60:  # the rest are a soup of insects, most of them unlabelled
            photos.append(replace(photo, labels=Detections.of(boxes), ignored=blobs[unclaimed]))
    return photos


def _blobs(marks: Pixels) -> Floats:
    joined = cv2.morphologyEx(marks.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    stats = cv2.connectedComponentsWithStats(joined)[2][1:]
    stats = stats[stats[:, 4] >= 14]
    return as_boxes(np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]))


def card_outline(pixels: Pixels) -> Floats:
    """The convex outline, (n, 2), of the yellow card in a photo with nothing else yellow in it."""
    yellow = cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), (14, 135, 60), (40, 255, 255))
    yellow = cv2.morphologyEx(yellow, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    yellow = cv2.morphologyEx(yellow, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    contours, _ = cv2.findContours(yellow, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(max(contours, key=cv2.contourArea))[:, 0] + np.float32(0.5)


def mended(photo: LabelledPhoto) -> LabelledPhoto:
    """Tighten a Wageningen card's loose boxes, and ignore its unlabelled insects.

    These cards are clean and evenly lit, so whatever differs from the card's colour is an object.
    """
    pixels = Photo(photo.path).view(0.5)
    small = cv2.resize(pixels, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    ground = cv2.resize(cv2.medianBlur(small, 21), pixels.shape[1::-1])
    difference = cv2.absdiff(cv2.GaussianBlur(pixels, (3, 3), 0), ground).max(2)
    card = np.zeros(difference.shape, np.uint8)
    cv2.fillConvexPoly(card, (card_outline(small) * 8).astype(np.int32), 1)
    card = cv2.erode(card, np.ones((17, 17), np.uint8))
    sticker = cv2.dilate((ground[..., 2] > 150).astype(np.uint8), np.ones((41, 41), np.uint8))
    marks = (difference > 22).astype(np.uint8) & card & (1 - sticker)
    blobs = 2 * _blobs(marks)
    boxes = photo.labels.boxes.copy()
    for box in boxes:
        inside = ((centres(blobs) > box[:2]) & (centres(blobs) < box[2:])).all(1)
        if inside.any():
            box[:2] = np.maximum(box[:2], blobs[inside, :2].min(0) - 7)
            box[2:] = np.minimum(box[2:], blobs[inside, 2:].max(0) + 7)
    unclaimed = intersections(blobs[:, None], boxes).max(1) == 0
    labels = replace(photo.labels, boxes=boxes)
    return replace(photo, labels=labels, ignored=blobs[unclaimed] - 8 * INWARDS)
