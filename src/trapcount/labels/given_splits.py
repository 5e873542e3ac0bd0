"""The splits that a data set states in lists: VOC's ImageSets, and YOLO's YAML and text files."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from trapcount.core.choices import Split
from trapcount.core.errors import LabelError
from trapcount.labels.dataset import Problem
from trapcount.labels.tree import SPLIT_NAMES, Tree, read_lines, split_named
from trapcount.labels.yolo import descriptions

HELD_OUT_LAST: tuple[Split, ...] = ("train", "valid", "test")


def listed_splits(tree: Tree) -> tuple[dict[Path, Split], list[Problem]]:
    """Each listed photo's split. A photo listed for training and for scoring is not trained on."""
    members: dict[Split, set[Path]] = {split: set() for split in HELD_OUT_LAST}
    for split, photos in _lists(tree):
        members[split].update(photos)
    held_out = members["valid"] | members["test"]
    if members["train"] and members["train"] == held_out:  # one folder named for every split
        return {}, []
    message = "is listed for training and for scoring; it is not trained on"
    problems = [Problem("warning", photo, message) for photo in sorted(members["train"] & held_out)]
    # Many sets name one list as both valid and test; that is their validation split.
    members["test"] -= members["valid"]
    return {photo: split for split in HELD_OUT_LAST for photo in members[split]}, problems


def _lists(tree: Tree) -> Iterator[tuple[Split, list[Path]]]:
    texts = {path.name.lower(): path for path in tree.files if path.suffix.lower() == ".txt"}
    for path in tree.files:
        if path.suffix.lower() == ".txt" and path.stem.lower() in SPLIT_NAMES:
            yield SPLIT_NAMES[path.stem.lower()], listed_photos(tree, path)
    for path, data in descriptions(tree).items():
        for key, places in data.items():
            if (split := split_named(key)) is None or key not in SPLIT_NAMES:
                continue
            for place in places if isinstance(places, list) else [places]:
                if not isinstance(place, str):
                    raise LabelError(f"{path}: '{key}' must be a path or a list of paths.")
                parts = [part for part in place.replace("\\", "/").split("/") if part.strip(".")]
                if parts and parts[-1].lower() in texts:
                    own = _existing(path.parent, parts, os.path.isfile)
                    yield split, listed_photos(tree, own or texts[parts[-1].lower()])
                elif folder := _existing(path.parent, parts, os.path.isdir):
                    yield split, [photo for photo in tree.photos if folder in photo.parents]


def _existing(start: Path, parts: list[str], exists: Callable[[Path], bool]) -> Path | None:
    """The longest tail of a stated path that exists: the head is often another computer's."""
    tails = (start.joinpath(*parts[skip:]) for skip in range(len(parts)))
    return next(filter(exists, tails), None)


def listed_photos(tree: Tree, path: Path) -> list[Path]:
    return [photo for line in read_lines(path) if line for photo in tree.index.find(line, path)]
