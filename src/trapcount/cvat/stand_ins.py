"""JPEG stand-ins for photos that CVAT cannot show, such as HEIC or very large ones.

A stand-in carries the original file in a ZIP archive after its last pixel, where JPEG readers do
not look. So a pulled photo has the bytes that the store knows it by.
"""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from PIL import Image

from trapcount.core.photos import FORMATS, Photo

SHOWN = {
    "JPEG": (".jpg", ".jpeg"),
    "MPO": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
}
ORIGINAL = "trapcount-original"
MOST_PIXELS = 178_956_970
"""Pillow's limit, which CVAT keeps. One photo past it fails the whole task."""


def shown_scale(size: tuple[int, int]) -> float:
    """The size of a photo in CVAT, as a share of its own."""
    return 0.5 if size[0] * size[1] > MOST_PIXELS else 1


def needs_stand_in(photo: Path) -> bool:
    with Image.open(photo, formats=FORMATS) as image:
        suffixes = SHOWN.get(image.format or "", ())
        return photo.suffix.lower() not in suffixes or shown_scale(image.size) < 1


def write_stand_in(photo: Path, target: Path) -> None:
    opened = Photo(photo)
    pixels = opened.decoded(shown_scale((opened.width, opened.height)))
    Image.fromarray(pixels).save(target, "JPEG", quality=95, subsampling=0)
    with ZipFile(target, "a", strict_timestamps=False) as archive:
        archive.write(photo, ORIGINAL)


def restore_original(path: Path) -> bool:
    """If ``path`` is a stand-in, put its original there."""
    try:
        with ZipFile(path) as archive:
            original = archive.read(ORIGINAL)
    except (BadZipFile, KeyError):
        return False
    path.write_bytes(original)
    return True
