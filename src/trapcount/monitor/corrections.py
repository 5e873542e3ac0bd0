"""People's corrections: storing them, and giving them back as a data set."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trapcount.core.boxes import Detections, ious
from trapcount.core.errors import Conflict, LabelError, StoreError
from trapcount.core.files import digest_of, is_unchanged
from trapcount.core.neighbours import touching_pairs
from trapcount.labels.dataset import Dataset, LabelledPhoto, Problem
from trapcount.monitor.catches import all_catches
from trapcount.monitor.photos import boxes_of, path_of, photo_with, photos_of, put_boxes
from trapcount.monitor.store import Store
from trapcount.monitor.traps import all_classes, set_class

SAME_BOX = 0.25


def correct_photo(
    store: Store, id_: str, labels: Detections, classes: Sequence[str], revision: str | None = None
) -> None:
    """Put a person's boxes in place of the model's; no recount will touch the photo again.

    Raises `Conflict` if the stored boxes are no longer the ``revision`` that the person saw.
    Boxes that the person left out stay with a score of 0, so that the next photo of the card
    does not bring the same speck back as a new catch.
    """
    with store.writing():
        photo = photo_with(store, id_)
        if revision not in (None, photo["revision"]):
            raise Conflict("Someone else has changed this photo's boxes since you opened it.")
        if not photo["width"]:
            raise StoreError(f"The photo could not be read: {photo['reason']}.")
        for name in classes:
            set_class(store, name)
        old, names = boxes_of(store, photo)
        old = old[~_kept(old, labels)]
        refused = Detections.of(old.boxes, np.zeros(len(old)), old.classes + len(classes))
        store.run(
            "UPDATE photos SET corrected = 1, status = 'ok', reason = '', warning = '' "
            "WHERE id = ?",
            id_,
        )
        sure = Detections.of(labels.boxes, None, labels.classes)
        put_boxes(store, id_, Detections.join([sure, refused]), [*classes, *names], None)


def _kept(old: Detections, labels: Detections) -> np.ndarray:
    boxes = np.concatenate([old.boxes, labels.boxes])
    first, second = np.sort(touching_pairs(boxes), axis=0)
    same = (
        (first < len(old)) & (second >= len(old)) & (ious(boxes[first], boxes[second]) > SAME_BOX)
    )
    return np.isin(np.arange(len(old)), first[same])


def correct(store: Store, labels: Dataset) -> int:
    """Correct each stored photo whose file has the same content as a labelled one."""
    with store.writing():
        for photo in labels.photos:
            rows = store.run("SELECT id FROM photos WHERE digest = ?", digest_of(photo.path))
            if not rows:
                raise StoreError(f"{photo.path} is not in the store: ingest it first.")
            for row in rows:
                correct_photo(store, row["id"], photo.labels, labels.classes)
    return len(labels.photos)


def reviewed(store: Store) -> Dataset:
    """The corrected photos, each with its card as its group."""
    keys: dict[str, int] = {}
    photos: dict[str, LabelledPhoto] = {}
    problems = []

    def labelled(row: sqlite3.Row, group: str) -> LabelledPhoto:
        found, names = boxes_of(store, row)
        found = found[found.scores > 0]
        numbers = [keys.setdefault(names[index], len(keys)) for index in found.classes]
        labels = replace(found, classes=np.array(numbers, int))
        return LabelledPhoto(
            path_of(store, row), (row["width"], row["height"]), labels, group=group
        )

    for trap, catches in all_catches(store).items():
        cards = {catch.photo: catch.card or catch.photo for catch in catches}
        for row in photos_of(store, trap):
            if row["corrected"] and is_unchanged(path_of(store, row), row["digest"]):
                photos[row["digest"]] = labelled(row, f"{trap.key} {cards.get(row['id'])}")
            elif row["corrected"]:
                message = "has been moved or changed since it was reviewed, and is left out"
                problems.append(Problem("warning", path_of(store, row), message))
    if not photos:
        cause = f" {problems[0]}." if problems else " Review some with 'trapcount serve'."
        raise LabelError(f"The store {store.folder} has no reviewed photos.{cause}")
    classes = all_classes(store)
    names = tuple(classes[key].name for key in keys)
    return Dataset(store.folder, "store", names, list(photos.values()), problems)
