"""Which photos a model was trained on, known by their content, wherever they have moved since."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from trapcount.core.choices import SEEN_FILE, Split
from trapcount.core.errors import ModelError
from trapcount.core.files import digest_of, replacing
from trapcount.labels.dataset import Dataset, LabelledPhoto

_Record = TypeAdapter(dict[str, Split])


def _fingerprint(photo: LabelledPhoto) -> str:
    return digest_of(photo.path)[:16]


def _read_seen(folder: Path) -> dict[str, Split]:
    """The split of each fingerprint. Empty for a model that has no record."""
    path = folder / SEEN_FILE
    try:
        return _Record.validate_json(path.read_bytes()) if path.is_file() else {}
    except ValidationError:
        raise ModelError(f"{path} is damaged: delete it to use the model without it.") from None


def write_seen(photos: Sequence[LabelledPhoto], folder: Path, base: Path | None = None) -> None:
    """A photo that is in two splits goes on record with the one that taught the model more.

    So do the training photos of ``base``, the model that this one was made from.
    """
    order = {"test": 0, "valid": 1}
    ranked = sorted(photos, key=lambda photo: order.get(photo.split or "", 2))
    record = {_fingerprint(photo): photo.split for photo in ranked}
    if base:
        record |= {key: split for key, split in _read_seen(base).items() if split == "train"}
    with replacing(folder / SEEN_FILE) as draft:
        draft.write_text(json.dumps(record, indent=0), "utf-8")


def count_seen(photos: Sequence[LabelledPhoto], folder: Path, split: Split) -> int:
    """How many of the photos the model in ``folder`` had in this split."""
    record = _read_seen(folder)
    return sum(record.get(_fingerprint(photo)) == split for photo in photos) if record else 0


def as_seen(dataset: Dataset, folder: Path) -> Dataset | None:
    """The photos in the splits that they had for the model in ``folder``; None without a record.

    Where the model knows some of them, a photo that is new to it and has no split is a test photo.
    """
    if not (record := _read_seen(folder)):
        return None
    known = [record.get(_fingerprint(photo)) for photo in dataset.photos]
    unseen: Split | None = "test" if any(known) else None
    photos = [
        replace(photo, split=split or photo.split or unseen)
        for photo, split in zip(dataset.photos, known, strict=True)
    ]
    return replace(dataset, photos=photos)


def chosen_split(
    given: Dataset, seen: Dataset | None, split: Split | None
) -> tuple[Dataset, Split | None, list[str]]:
    """The photos as the model knows them, the split to score, and what to say about it."""
    dataset, notes = seen or given, []
    if split is None:
        held_out: list[Split] = ["test", "valid"]
        split = next((s for s in held_out if any(len(p.labels) for p in dataset.part(s))), None)
    pairs = list(zip(given.photos, dataset.photos, strict=True))
    if split is None and (seen is None or seen.part("train")):
        notes.append("Every photo is scored; any that the model was trained on flatter it.")
    elif split and (used := sum(old.split == split != new.split for old, new in pairs)):
        notes.append(f"{used} {split} photos are not scored: the model had them in another split.")
    if split and (apart := sum(old.split != split == new.split for old, new in pairs)):
        notes.append(f"{apart} photos count as {split}, since the model was not trained on them.")
    return dataset, split, notes
