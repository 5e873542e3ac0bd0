"""JPEG stand-ins for photos that CVAT cannot show, such as HEIC.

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


def needs_stand_in(photo: Path) -> bool:
    with Image.open(photo, formats=FORMATS) as image:
        return photo.suffix.lower() not in SHOWN.get(image.format or "", ())


def write_stand_in(photo: Path, target: Path) -> None:
    Image.fromarray(Photo(photo).decoded()).save(target, "JPEG", quality=95, subsampling=0)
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
