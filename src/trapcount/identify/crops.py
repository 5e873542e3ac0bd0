"""Crops: files that each show one insect. Those that trapcount writes know where they came from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from trapcount.core.boxes import Floats, Pixels
from trapcount.core.errors import PhotoError
from trapcount.core.files import replacing
from trapcount.core.folders import is_photo_name, walk
from trapcount.core.photos import DRAWN_MARK, Photo
from trapcount.core.workers import in_order
from trapcount.identify.looks import looks_of_crops, squared

CORES = cv2.getNumberOfCPUs()


class Crop(NamedTuple):
    look: Floats
    span: int
    """The file's longer side."""
    photo: str
    """The photo that it was cut from; empty if unknown."""
    length_mm: float
    """NaN if unknown."""


def save_crop(pixels: Pixels, path: Path, photo: str, length_mm: float) -> None:
    """It is marked as a drawn copy is, so that it is never counted as a photo of a trap."""
    facts = PngInfo()
    facts.add_text("Comment", DRAWN_MARK)
    facts.add_text("photo", photo.encode(errors="backslashreplace").decode())
    facts.add_text("length_mm", f"{length_mm:.3f}")
    with replacing(path) as draft:
        Image.fromarray(pixels).save(draft, "PNG", pnginfo=facts, compress_level=1)


def read_crop(path: Path, side: int) -> Crop:
    """Raises `PhotoError`."""
    photo = Photo(path)
    span = max(photo.width, photo.height)
    look = looks_of_crops([squared(photo.decoded(min(1, 2 * side / span)), side)])[0]
    source, length = "", math.nan
    if photo.suffix == ".png":
        with Image.open(path) as image:
            source, stated = (str(image.info.get(key, "")) for key in ("photo", "length_mm"))
        length = float(stated) if stated.replace(".", "", 1).isdecimal() else math.nan
    return Crop(look, span, source, length if 0 < length < math.inf else math.nan)


def read_crops(paths: Iterable[Path], side: int) -> Iterator[Crop | PhotoError]:
    """On all cores, in order."""

    def attempt(path: Path) -> Crop | PhotoError:
        try:
            return read_crop(path, side)
        except PhotoError as error:
            return error

    return in_order(attempt, paths, CORES)


def find_crops(paths: Iterable[str | Path]) -> list[Path]:
    """The named files, and the pictures below the named folders."""
    found = (
        [file for file in walk(path) if is_photo_name(file.name)] if path.is_dir() else [path]
        for path in map(Path, paths)
    )
    return list(dict.fromkeys(file for files in found for file in files))
