"""Splitting photos for training and validation so that no card is on both sides."""

import random
from dataclasses import replace
from pathlib import Path

from trapcount.core.choices import Split
from trapcount.core.errors import LabelError
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.groups import groups


def with_splits(
    dataset: Dataset, shares: dict[Split, float], seed: int = 0, pattern: str | None = None
) -> tuple[Dataset, str]:
    """Give every photo a split, and say how. ``shares`` go to validation and test.

    Given splits stay. Photos without one join the training split, and if no validation split is
    given, one is taken from there.
    """
    free = [photo for photo in dataset.photos if photo.split in (None, "train")]
    held_out = [photo for photo in dataset.photos if photo.split in ("valid", "test")]
    if not any(len(photo.labels) for photo in free):
        raise LabelError(f"No training photo in {dataset.folder} has a box.")
    chosen: dict[Path, Split] = {}
    how = "as given"
    if not dataset.part("valid"):
        name, remaining = groups(free, pattern)
        how = f"by {name}"
        random.Random(seed).shuffle(remaining)
        for split, share in shares.items():
            if not dataset.part(split):
                taken = _take(remaining, share * len(free), at_least_one=split == "valid")
                chosen |= {photo.path: split for photo in taken}
        if "valid" not in chosen.values():
            raise LabelError(
                "Training needs boxes on two or more cards or photos: one to validate on."
            )
    photos = [replace(photo, split=chosen.get(photo.path, "train")) for photo in free]
    return replace(dataset, photos=photos + held_out), how


def _take(
    remaining: list[list[LabelledPhoto]], wanted: float, at_least_one: bool
) -> list[LabelledPhoto]:
    """Remove groups of about ``wanted`` photos in all, leaving at least one with boxes."""

    def has_boxes(group: list[LabelledPhoto]) -> bool:
        return any(len(photo.labels) for photo in group)

    spare = sum(map(has_boxes, remaining)) - 1
    taken: list[LabelledPhoto] = []
    kept = []
    for group in remaining:
        if len(taken) + len(group) / 2 < wanted and spare >= has_boxes(group):
            taken += group
            spare -= has_boxes(group)
        else:
            kept.append(group)
    if at_least_one and not has_boxes(taken):
        if spare < 1:
            return []
        smallest = min(filter(has_boxes, kept), key=len)
        kept.remove(smallest)
        taken += smallest
    remaining[:] = kept
    return taken
