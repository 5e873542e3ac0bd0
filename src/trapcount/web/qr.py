"""A trap's QR label: the address of the upload page, with that trap chosen."""

from urllib.parse import parse_qs, urlencode, urlsplit

import cv2
import segno

from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo

READING_SIDES = (1200, 600, 2400)


def label_for(address: str, trap: str) -> str:
    """As SVG. It holds no token, since anybody may see a label."""
    code = segno.make_qr(f"{address}/upload?{urlencode({'trap': trap})}", error="m")
    return code.svg_inline(omitsize=True)


def trap_on_label(content: bytes) -> str:
    """Whatever address the label names, so that labels outlive a change of it."""
    photo = Photo(content)
    for side in READING_SIDES:
        pixels = photo.view(min(1.0, side / max(photo.width, photo.height)))
        text = cv2.QRCodeDetectorAruco().detectAndDecode(pixels)[0]
        if named := parse_qs(urlsplit(text.partition("/upload")[2]).query).get("trap"):
            return named[0]
    raise PhotoError("No trap label was found in that photo. Fill half the frame with it.")
