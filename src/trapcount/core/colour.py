"""From a photo's own colour space to sRGB, which the networks learned from."""

import io
import re
from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from trapcount.core.boxes import Floats, Pixels

Conversion = Callable[[Pixels], Pixels]
"""Takes a strip of stored pixels, and gives them in sRGB."""

LEVELS = np.linspace(0, 1, 256)
SRGB_CURVE = np.where(LEVELS <= 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)
"""The light that each level stands for."""
LEVEL_OF_ROOT = np.interp(LEVELS**2, SRGB_CURVE, np.arange(256)).round().astype(np.uint8)
"""The level for the square root of an amount of light, which 256 steps are enough for."""
UNSEEN = 2
"""Two conversions that differ by no more levels than this are the same."""

WHITE = (0.3127, 0.3290)
SRGB, ADOBE_RGB = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06), (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
P3, BT_2020 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06), (0.708, 0.292, 0.17, 0.797, 0.131, 0.046)
PRIMARIES = {9: BT_2020, 11: P3, 12: P3}
"""The x and y of red, green and blue, by their code in ITU-T H.273. The rest are close to sRGB."""
_pq = LEVELS ** (1 / 78.84375)
_PQ = (np.maximum(_pq - 0.8359375, 0) / (18.8515625 - 18.6875 * _pq)) ** (1 / 0.1593017578125)
_HLG = np.where(
    LEVELS <= 0.5, LEVELS**2 / 3, (np.exp((LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
)
CURVES = {4: LEVELS**2.2, 5: LEVELS**2.8, 8: LEVELS, 16: _PQ * 10_000 / 203, 18: _HLG / 0.265}
"""Likewise. In the two of high dynamic range, paper white is where ITU-R BT.2408 puts it."""
CODES = {
    "AVIF": re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL),
    "PNG": re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL),
}
"""Where the two codes stand in the formats for which Pillow does not pass them on."""


def conversion(image: Image.Image, head: bytes = b"") -> Conversion | None:
    """For an image's pixels as RGB, or as CMYK if so stored. None if they need none.

    ``head`` is the start of its file.
    """
    if profile := image.info.get("icc_profile"):
        return _from_profile(profile, image.mode == "CMYK") if type(profile) is bytes else None
    if image.mode == "CMYK":
        return None
    if nclx := image.info.get("nclx_profile"):
        return _from_codes(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format in CODES and (codes := CODES[image.format].search(head)):
        return _from_codes(ord(codes[1]), ord(codes[2]))
    # A camera set to Adobe RGB embeds no profile, and says so in this one EXIF tag.
    if b"R03\0" in (image.info.get("exif") or b"") and _interoperability(image) == "R03":
        return _by_matrix(CURVES[4], _to_xyz(ADOBE_RGB), _to_xyz(SRGB))
    return None


def _interoperability(image: Image.Image) -> object:
    exif = image.getexif()
    if ExifTags.IFD.Interop not in exif.get_ifd(ExifTags.IFD.Exif):
        return None
    return exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)


def _from_codes(primaries: int, curve: int) -> Conversion | None:
    if primaries not in PRIMARIES and curve not in CURVES:
        return None
    source = _to_xyz(PRIMARIES.get(primaries, SRGB))
    return _by_matrix(CURVES.get(curve, SRGB_CURVE), source, _to_xyz(SRGB))


@lru_cache(maxsize=16)
def _from_profile(content: bytes, cmyk: bool) -> Conversion | None:
    """LittleCMS is the reference. Where a curve and a matrix agree with it, they are quicker."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(content))
        mode = "CMYK" if cmyk else "L" if source.profile.xcolor_space == "GRAY" else "RGB"
        flags = ImageCms.Flags.NOCACHE | ImageCms.Flags.BLACKPOINTCOMPENSATION
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        transform = ImageCms.buildTransform(source, srgb, mode, "RGB", intent, flags=flags)
    except (OSError, ImageCms.PyCMSError):
        return None  # As viewers do with a profile that is broken, or meant for another mode.

    def exact(strip: Pixels) -> Pixels:
        image = Image.fromarray(strip, "CMYK" if cmyk else "RGB").convert(mode)
        return np.asarray(transform.apply(image))

    if cmyk:
        return exact
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, -1, 3)
    cube = np.mgrid[20:256:47, 20:256:47, 20:256:47].reshape(3, 1, -1).transpose(1, 2, 0)
    probe = np.hstack([greys, cube]).astype(np.uint8)
    wanted = exact(probe).astype(int)
    if np.abs(wanted - probe).max() <= UNSEEN:
        return None
    if source.profile.is_matrix_shaper and mode == "RGB":
        curve = SRGB_CURVE[wanted[0, :256, 1]]
        quick = _by_matrix(curve, _colorants(source), _colorants(srgb))
        # Levels near black are so close in light that rounding moves them by several.
        if np.percentile(np.abs(wanted - quick(probe)), 97) <= UNSEEN:
            return quick
    return exact


def _colorants(source: ImageCms.ImageCmsProfile) -> Floats:
    profile = source.profile
    colorants = profile.red_colorant, profile.green_colorant, profile.blue_colorant
    return np.array([colorant[0] for colorant in colorants if colorant]).T


def _to_xyz(primaries: tuple[float, ...]) -> Floats:
    x, y = np.reshape([*primaries, *WHITE], (4, 2)).T
    xyz = np.array([x, y, 1 - x - y]) / y
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])


def _by_matrix(curve: Floats, source_to_xyz: Floats, srgb_to_xyz: Floats) -> Conversion:
    matrix = np.linalg.solve(srgb_to_xyz, source_to_xyz)
    return partial(_mixed, curve.astype(np.float32), matrix.astype(np.float32))


def _mixed(curve: Floats, matrix: Floats, strip: Pixels) -> Pixels:
    light = cv2.transform(cv2.LUT(strip, curve), matrix)
    root = cv2.sqrt(cv2.threshold(light, 0, 0, cv2.THRESH_TOZERO, light)[1], light)
    return cv2.LUT(cv2.convertScaleAbs(root, alpha=255), LEVEL_OF_ROOT)
