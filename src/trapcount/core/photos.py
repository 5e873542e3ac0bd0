"""Decoding photos: upright, as RGB, and no larger than the job needs."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pi_heif
import simplejpeg
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from trapcount.core.boxes import Pixels, Rect
from trapcount.core.errors import PhotoError

MAX_PIXELS = 260_000_000
STRIP = 64
SUFFIXES = {
    "JPEG": ".jpg", "PNG": ".png", "TIFF": ".tif", "WEBP": ".webp", "BMP": ".bmp", "AVIF": ".avif",
    "HEIF": ".heic",
}  # fmt: skip
FORMATS = tuple(SUFFIXES)
DRAWN_MARK = b"Boxes drawn by trapcount"
"""The JPEG comment of a drawn copy."""
_mirror, _invert, _reverse = (partial(cv2.flip, flipCode=code) for code in (1, 0, -1))
_right = partial(cv2.rotate, rotateCode=cv2.ROTATE_90_CLOCKWISE)
_left = partial(cv2.rotate, rotateCode=cv2.ROTATE_90_COUNTERCLOCKWISE)
UPRIGHT: dict[int, list[Callable[[Pixels], Pixels]]] = {
    1: [], 2: [_mirror], 3: [_reverse], 4: [_invert],
    5: [_right, _mirror], 6: [_right], 7: [_left, _mirror], 8: [_left],
}  # fmt: skip
"""What each EXIF orientation asks for."""

pi_heif.register_heif_opener()
# Pillow's own guard would refuse a 200-megapixel phone photo; MAX_PIXELS is checked in its place.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# Once a block this large has been freed, glibc reuses the memory of smaller ones. Otherwise it
# hands each picture's memory back to the system, and a tenth of the time goes to page faults.
np.empty(30 << 20, np.uint8)

PhotoSource = str | Path | bytes | Pixels
"""A photo's path, the bytes of its file, or its upright RGB pixels."""


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing: average by halves, then interpolate the rest."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def as_jpeg(pixels: Pixels) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=85, subsampling=0)
    return stream.getvalue()


def is_drawn_copy(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return DRAWN_MARK in stream.read(128)
    except OSError:
        return False


class Photo:
    """One photo. Opening reads only the header; `view` decodes as much detail as is asked for."""

    def __init__(self, source: PhotoSource) -> None:
        self._pixels: Pixels | None = None
        self._reduction = 1
        self.suffix = ""
        """The usual ending of a file of its format, whatever it is named."""
        self.orientation = 1
        """The EXIF orientation, 1 to 8, that turns the stored pixels upright."""
        if isinstance(source, np.ndarray):
            if source.dtype != np.uint8 or source.shape[2:] != (3,) or not source.size:
                raise PhotoError("pixels must be a (height, width, 3) array of RGB bytes")
            self._pixels = source
            self.height, self.width = source.shape[:2]
        else:
            self._file = source
            with self._opened() as image:
                self._read_header(image)
        if self.width * self.height > MAX_PIXELS:
            raise _too_large()

    @property
    def frame(self) -> Rect:
        return 0, 0, self.width, self.height

    @property
    def exif_time(self) -> tuple[str, str]:
        """When the shutter fired, and its offset from UTC, as EXIF has them; empty if not there."""
        with self._opened() as image:
            exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
        tags = ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal
        stamp, offset = (str(exif.get(tag, "")).strip("\0 :") for tag in tags)
        return stamp, offset

    def view(self, scale: float = 1.0, rect: Rect | None = None) -> Pixels:
        """The pixels of ``rect`` (the whole photo by default), resized by ``scale``."""
        left, top, right, bottom = rect or self.frame
        pixels = self.decoded(scale)
        step = self._reduction
        part = pixels[top // step : -(-bottom // step), left // step : -(-right // step)]
        width, height = (max(1, round(side * scale)) for side in (right - left, bottom - top))
        return resized(part, width, height)

    def decoded(self, scale: float = 1.0) -> Pixels:
        """The whole photo with at least the detail of ``scale``. It is kept for later calls."""
        reduction = min(8, 2 ** max(0, math.floor(-math.log2(scale))))
        if self._pixels is None or reduction < self._reduction:
            self._pixels = None
            with self._opened() as image:
                self._pixels = self._sound_jpeg(image, reduction)
                if self._pixels is None:
                    self._pixels = upright_rgb(image, reduction)
            self._reduction = reduction
        return self._pixels

    def _sound_jpeg(self, image: Image.Image, reduction: int) -> Pixels | None:
        """The fast path, straight into an array. None for all but a flawless colour JPEG."""
        if self.suffix != ".jpg" or image.mode != "RGB":
            return None
        content = self._file if isinstance(self._file, bytes) else Path(self._file).read_bytes()
        width, height = (-(-side // reduction) for side in image.size)
        try:
            pixels = simplejpeg.decode_jpeg(content, min_height=height, min_width=width)
        except ValueError:
            return None
        for turn in UPRIGHT[self.orientation]:
            pixels = turn(pixels)
        return pixels

    def _read_header(self, image: Image.Image) -> None:
        self.width, self.height = image.size
        self.suffix = SUFFIXES.get(image.format or "", ".jpg")
        if self.width * self.height > MAX_PIXELS:
            return
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        self.orientation = orientation if orientation in range(1, 9) else 1
        # Pillow already gives a TIFF's size upright.
        if self.orientation >= 5 and image.format != "TIFF":
            self.width, self.height = self.height, self.width

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        file = self._file
        try:
            with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as stream:
                if not stream.read(1):
                    raise PhotoError("the file is empty")
                with Image.open(stream, formats=FORMATS) as image:
                    yield image
        except UnidentifiedImageError:
            raise PhotoError("not a JPEG, HEIC, PNG, TIFF, WebP, AVIF or BMP photo") from None
        except Image.DecompressionBombError:
            raise _too_large() from None
        except (PhotoError, MemoryError):
            raise
        except Exception as error:  # Pillow's readers raise whatever a damaged field leads to.
            system_cause = getattr(error, "strerror", None)
            cause = system_cause or f"the file is cut short or damaged ({str(error).strip()})"
            raise PhotoError(cause) from error


def _too_large() -> PhotoError:
    return PhotoError(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def upright_rgb(image: Image.Image, reduction: int) -> Pixels:
    """Decode at one ``reduction``-th of the size. JPEG does most of that while decoding."""
    full_width = image.width
    drafted = image.draft(
        None, (max(1, image.width // reduction), max(1, image.height // reduction))
    )
    rest = reduction // round(full_width / drafted[1][2]) if drafted and drafted[1] else reduction
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if rest > 1:
        image.load()
        image = image.reduce(rest)
    ImageOps.exif_transpose(image, in_place=True)
    # In strips: converting it whole goes through two more copies of the photo.
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, STRIP):
        pixels[top : top + STRIP] = np.asarray(
            image.crop((0, top, image.width, min(top + STRIP, image.height)))
        )
    return pixels
