"""Finding the photos among the files and folders that a user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.core.photos import PhotoSource, is_drawn_copy

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif", ".avif"}
    | {".png", ".tif", ".tiff", ".webp", ".bmp"}
)
CLUTTER_FOLDERS = frozenset({"__macosx", "@eadir", "$recycle.bin", "system volume information"})


def photo_name(photo: PhotoSource) -> str:
    return Path(photo).as_posix() if isinstance(photo, str | Path) else ""


def is_photo_name(name: str) -> bool:
    return not name.startswith(".") and Path(name).suffix.lower() in PHOTO_SUFFIXES


def shared_start(paths: Iterable[Sequence[str]]) -> int:
    """How many leading parts all these paths share."""
    columns = zip(*paths, strict=False)
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, columns)))


def find_photos(paths: Iterable[str | Path]) -> list[Path]:
    """The named files and all photos below the named folders, each once, folders in name order.

    Hidden files and copies drawn by trapcount are skipped inside folders. A path that is missing,
    or a folder that cannot be listed, is kept, so that it is reported as failed.
    """
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        for photo in _photos_in(path) if path.is_dir() else [path]:
            if not photo.name.startswith("._") and photo.name.lower() != "thumbs.db":
                found.setdefault(os.path.realpath(photo), photo)
    return list(found.values())


def gathered(given: Iterable[PhotoSource | Iterable[PhotoSource]]) -> list[PhotoSource]:
    """Photos of every kind in the order given, with lists opened up and paths as `find_photos`."""
    flat: list[Any] = []
    for item in given:
        many = isinstance(item, Iterable) and not isinstance(item, str | bytes | np.ndarray)
        flat += list(item) if many else [item]  # type: ignore[arg-type]
    photos: list[PhotoSource] = []
    for on_disk, run in groupby(flat, lambda item: isinstance(item, str | os.PathLike)):
        items = list(run)
        photos += find_photos(items) if on_disk else items
    return photos


def _photos_in(folder: Path) -> Iterator[Path]:
    for path in walk(folder):
        if not is_drawn_copy(path) if is_photo_name(path.name) else path.is_dir():
            yield path


def walk(top: Path) -> Iterator[Path]:
    """The files below a folder that are not hidden, then the folders that cannot be listed."""
    seen: set[str] = set()
    unlisted: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=unlisted.append, followlinks=True):
        seen.add(os.path.realpath(folder))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name.lower() not in CLUTTER_FOLDERS
            and os.path.realpath(Path(folder, name)) not in seen
        )
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))
    yield from (Path(error.filename) for error in unlisted)
