"""Finding damaged photos before training, not hours into it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2

from trapcount.core.errors import LabelError, PhotoError
from trapcount.core.photos import Photo
from trapcount.labels.dataset import Dataset, LabelledPhoto, Problem


def _damage(photo: LabelledPhoto) -> Problem | None:
    try:
        Photo(photo.path).decoded(1 / 8)
    except PhotoError as error:
        return Problem("error", photo.path, str(error))
    return None


def readable(dataset: Dataset, skip_bad: bool) -> Dataset:
    """The data set less its photos that do not decode, which are an error unless ``skip_bad``."""
    with ThreadPoolExecutor(min(8, cv2.getNumberOfCPUs())) as pool:
        damage = list(pool.map(_damage, dataset.photos))
    problems = [problem for problem in damage if problem]
    if problems and not skip_bad:
        raise LabelError(f"{problems[0]}. --skip-bad leaves such photos out.")
    photos = [photo for photo, problem in zip(dataset.photos, damage, strict=True) if not problem]
    return replace(dataset, photos=photos, problems=[*dataset.problems, *problems])
