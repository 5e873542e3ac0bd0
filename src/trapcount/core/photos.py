"""Decoding photos: upright, in sRGB, and no larger than the job needs."""

from __future__ import annotations

import io
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from trapcount.core import colour, depth, jpeg
from trapcount.core.boxes import Pixels, Rect
from trapcount.core.errors import PhotoError

MAX_PIXELS = 260_000_000
STRIP = 16
HEAD = 65536
"""So many bytes of a file hold its header."""
LOST_GREY, LOST_SHARE = 128, 0.02
"""What a JPEG decoder fills a lost part with, and the least share of a photo that counts as one."""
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

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's own guard would refuse a 200-megapixel phone photo; MAX_PIXELS is checked in its place.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# Once a block this large has been freed, glibc reuses the memory of smaller ones. Otherwise it
# hands each picture's memory back to the system, and a tenth of the time goes to page faults.
np.empty(30 << 20, np.uint8)

_loading = threading.Lock()
"""Pillow reads an image's file on first use, which two threads must not do at once."""

PhotoSource = str | Path | bytes | Pixels | Image.Image
"""A photo's path, the bytes of its file, its upright RGB pixels, or a Pillow image."""


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing: average by halves, then interpolate the rest."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def as_jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=quality, subsampling=0)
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
        if isinstance(source, Image.Image):
            source = _pixels_of(source)
        if isinstance(source, np.ndarray):
            if source.dtype != np.uint8 or source.shape[2:] != (3,) or not source.size:
                raise PhotoError("pixels must be a (height, width, 3) array of RGB bytes")
            self._pixels = source
            self.height, self.width = source.shape[:2]
        elif isinstance(source, str | bytes | os.PathLike):
            self._file = source
            with self._opened() as image:
                self._read_header(image)
        else:
            kind = type(source).__name__
            raise PhotoError(f"a photo is a path, bytes, an array or a Pillow image, not a {kind}")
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
                self._pixels = self._decode(image, reduction)
            self._reduction = reduction
        return self._pixels

    def anonymous_jpeg(self) -> bytes:
        """A copy that tells nothing of its place, owner or camera. A JPEG loses no quality."""
        if self.suffix != ".jpg":
            return as_jpeg(self.decoded(), quality=95)
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = self.orientation
        return jpeg.without_metadata(self._bytes(), exif.tobytes())

    def _decode(self, image: ImageFile.ImageFile, reduction: int) -> Pixels:
        head = self._bytes(HEAD) if image.format in colour.CODES else b""
        conversion = colour.conversion(image, head)
        cmyk = image.mode == "CMYK"
        pixels = None
        if self.suffix == ".jpg":
            width, height = (-(-side // reduction) for side in image.size)
            pixels = jpeg.decode(self._bytes(), "CMYK" if cmyk else "RGB", width, height)
        if pixels is None:
            pixels = _upright(self._in_colour_depth(image), reduction)
        else:
            for turn in UPRIGHT[self.orientation]:
                pixels = turn(pixels)
            if cmyk:  # JPEG stores inks inverted.
                np.invert(pixels, out=pixels)
        _check_whole(pixels)
        return _in_srgb(pixels, conversion)

    def _in_colour_depth(self, image: ImageFile.ImageFile) -> Image.Image:
        """Pillow keeps only the high byte of 16-bit colour, which may be all but empty."""
        if image.mode not in ("RGB", "RGBA") or not any(";16" in str(t.args) for t in image.tile):
            return image
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
        image.load()  # Which raises if the file is damaged.
        samples = cv2.imdecode(np.frombuffer(self._bytes(), np.uint8), flags)
        if (
            samples is None
            or samples.dtype != np.uint16
            or samples.shape[:2] != (self.height, self.width)
        ):
            return image
        return Image.fromarray(depth.as_bytes(samples[..., ::-1]))

    def _bytes(self, most: int | None = None) -> bytes:
        if isinstance(self._file, bytes):
            return self._file[:most]
        with Path(self._file).open("rb") as stream:
            return stream.read(most)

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
    def _opened(self) -> Iterator[ImageFile.ImageFile]:
        file = self._file
        with (
            _reading(),
            io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as stream,
        ):
            if not stream.read(1):
                raise PhotoError("the file is empty")
            with Image.open(stream, formats=FORMATS) as image:
                yield image


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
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


def _pixels_of(image: Image.Image) -> Pixels:
    """An image that somebody else has opened, upright and in sRGB. It is left as it is."""
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()
    if isinstance(image, ImageFile.ImageFile) and image.tile and image.fp is None:
        raise PhotoError("the Pillow image's file was closed before its pixels were loaded")
    with _reading():
        with _loading:
            image = image.copy()
        pixels = _upright(image, 1)
        _check_whole(pixels)
        return _in_srgb(pixels, colour.conversion(image))


def _upright(image: Image.Image, reduction: int) -> Pixels:
    """Decode with Pillow at one ``reduction``-th of the size, as RGB, or as CMYK if so stored."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode[0] in "IF":
        image = Image.fromarray(depth.as_bytes(np.asarray(image)))
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if reduction > 1:
        image = image.reduce(reduction)
    if image.mode == "L":
        image = image.convert("RGB")
    # In strips: converting it whole goes through two more copies of the photo.
    pixels = np.empty((image.height, image.width, len(image.mode)), np.uint8)
    for top in range(0, image.height, STRIP):
        pixels[top : top + STRIP] = np.asarray(
            image.crop((0, top, image.width, min(top + STRIP, image.height)))
        )
    return pixels


def _in_srgb(pixels: Pixels, conversion: colour.Conversion | None) -> Pixels:
    """RGB pixels are converted in place, in strips that fit the processor's cache."""
    cmyk = pixels.shape[2] == 4
    if conversion is None and not cmyk:
        return pixels
    convert = conversion or _plain_inks
    result = np.empty((*pixels.shape[:2], 3), np.uint8) if cmyk else pixels
    for top in range(0, len(pixels), STRIP):
        result[top : top + STRIP] = convert(pixels[top : top + STRIP])
    return result


def _plain_inks(strip: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(strip, "CMYK").convert("RGB"))


def _check_whole(pixels: Pixels) -> None:
    """Refuse a photo whose end was lost and filled with grey, however it was saved or turned since.

    Such grey lies along one edge. The bars of a letterboxed photo are equal, and a mat lies along
    all four.
    """
    columns = pixels.swapaxes(0, 1)
    shares = [_grey_share(rows) for rows in (pixels, pixels[::-1], columns, columns[::-1])]
    top, bottom, left, right = shares
    lopsided = max(abs(top - bottom), abs(left - right)) >= LOST_SHARE and not all(shares)
    if lopsided or top == 1:
        raise PhotoError("the file is cut short or damaged (part of the picture is plain grey)")


def _grey_share(rows: Pixels) -> float:
    """The share of the rows, from the first on, that hold nothing but that grey."""
    for number, row in enumerate(rows):
        # A file that was made CMYK later has the grey in its three colours, with no black.
        if (
            abs(int(row[0, 0]) - LOST_GREY) > 2
            or np.abs(row[:, :3] - np.int16(LOST_GREY)).max() > 2
        ):
            return number / len(rows)
    return 1
