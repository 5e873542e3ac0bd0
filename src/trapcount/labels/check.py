"""What a data set holds, and what in it deserves a second look."""

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Detections, sizes
from trapcount.labels.dataset import Dataset, Problem

FEW_BOXES = 20


class ClassSummary(NamedTuple):
    name: str
    boxes: int
    photos: int
    smallest: int | None
    median: int | None
    largest: int | None


def class_summaries(dataset: Dataset) -> list[ClassSummary]:
    """Sizes are the side, in pixels, of a square as large as the box."""
    labels = Detections.join([photo.labels for photo in dataset.photos])
    photo_of = np.repeat(np.arange(len(dataset.photos)), [len(p.labels) for p in dataset.photos])
    summaries = []
    for number, name in enumerate(dataset.classes):
        own = labels.classes == number
        spread = [None] * 3
        if own.any():
            spread = (
                np.percentile(sizes(labels.boxes[own]), [0, 50, 100]).round().astype(int).tolist()
            )
        summaries.append(ClassSummary(name, int(own.sum()), len(set(photo_of[own])), *spread))
    return summaries


def imbalance(dataset: Dataset) -> float:
    """Boxes of the commonest class for each box of the rarest."""
    counts = [count for count in dataset.class_counts().values() if count] or [1]
    return max(counts) / min(counts)


def class_problems(dataset: Dataset) -> list[Problem]:
    alike = defaultdict(list)
    for name in dataset.classes:
        plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())
        alike[plain.removesuffix("s")].append(name)
    messages = [
        f"{' and '.join(map(repr, names))} are nearly the same name, but are kept as two classes"
        for names in alike.values()
        if len(names) > 1
    ]
    messages += [
        f"the class {name!r} has {count} boxes, too few to learn it well"
        for name, count in dataset.class_counts().items()
        if count < FEW_BOXES
    ]
    return [Problem("warning", dataset.folder, message) for message in messages]
