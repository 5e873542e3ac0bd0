"""Reviews from label files, and reviewed photos as a data set."""

from dataclasses import replace

import numpy as np

from trapcount.core.errors import LabelError, StoreError
from trapcount.core.files import digest_of, is_unchanged
from trapcount.labels.dataset import Dataset, LabelledPhoto, Problem
from trapcount.season.following import settle
from trapcount.season.review import insects_in, review_photo
from trapcount.store import photos
from trapcount.store.database import Store
from trapcount.store.taxa import all_taxa


def review_from(store: Store, labels: Dataset) -> int:
    """Review each stored photo whose file has the same content as a labelled one."""
    with store.writing():
        for photo in labels.photos:
            stored = [p for p in photos.with_content(store, digest_of(photo.path)) if not p.removed]
            if not stored:
                raise StoreError(f"{photo.path} is not in the store: ingest it first.")
            for one in stored:
                review_photo(store, one.id, photo.labels, labels.classes)
                settle(store)
    return len(labels.photos)


def reviewed(store: Store) -> Dataset:
    """Each photo has its card as its group."""
    numbers: dict[int, int] = {}
    found: dict[str, LabelledPhoto] = {}
    problems = []
    for photo in (
        photo for photo in photos.all_photos(store) if photo.reviewed and photo.status == "ok"
    ):
        path = photos.path_of(store, photo)
        if not is_unchanged(path, photo.digest):
            message = "has been moved or changed since it was reviewed, and is left out"
            problems.append(Problem("warning", path, message))
            continue
        insects = insects_in(store, photo.id)
        classes = [numbers.setdefault(t, len(numbers)) for t in insects.found.classes.tolist()]
        sure = np.ones(len(classes), np.float32)
        labels = replace(insects.found, scores=sure, classes=np.array(classes, int))
        group = f"{photo.trap} {insects.card}" if photo.trap else photo.id
        found[photo.digest] = LabelledPhoto(path, (photo.width, photo.height), labels, group=group)
    if not found:
        cause = f" {problems[0]}." if problems else " Review some with 'trapcount serve'."
        raise LabelError(f"The store {store.folder} has no reviewed photos.{cause}")
    taxa = all_taxa(store)
    classes_used = tuple(taxa[id_].name for id_ in numbers)
    return Dataset(store.folder, "store", classes_used, list(found.values()), problems)
