"""A trap's QR label: the address of the upload page, with that trap chosen."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

import cv2
import segno

from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo
from trapcount.store.traps import Trap

READING_SIDES = (1200, 600, 2400)
MASK = 2
"""Any of a QR code's eight masks is valid, and trying them all takes most of the time."""


class Label(NamedTuple):
    trap: str
    share: float
    """Of the photo, that its code covers."""


def code_for(text: str) -> str:
    """As SVG."""
    return segno.make_qr(text, error="m", mask=MASK).svg_inline(omitsize=True)


def label_text(address: str, trap: Trap) -> str:
    """It holds no token, since anybody may see a label."""
    return f"{address}/upload?{urlencode({'trap': trap.full_name})}"


def label_in(file: bytes | Path) -> Label | None:
    """The largest. Its address plays no part, so that labels outlive a change of that."""
    photo = Photo(file)
    for scale in dict.fromkeys(min(1.0, s / max(photo.width, photo.height)) for s in READING_SIDES):
        pixels = photo.view(scale)
        _, texts, outlines, _ = cv2.QRCodeDetectorAruco().detectAndDecodeMulti(pixels)
        labels = [
            Label(named[0], cv2.contourArea(outlines[place]) / pixels[..., 0].size)
            for place, text in enumerate(texts)
            if (named := parse_qs(urlsplit(text.partition("/upload")[2]).query).get("trap"))
        ]
        if labels:
            return max(labels, key=lambda label: label.share)
    return None


def trap_on_label(content: bytes) -> str:
    if not (label := label_in(content)):
        raise PhotoError("No trap label was found in that photo. Fill half the frame with it.")
    return label.trap
