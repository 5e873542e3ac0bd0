"""Telling a photo that cannot be counted from a trap with few insects."""

import numpy as np

from trapcount.boxes import Pixels

DARKEST = 28
BRIGHTEST = 250


def exposure_fault(thumbnail: Pixels) -> str | None:
    if np.percentile(thumbnail[::2, ::2].max(2), 99) < DARKEST:
        return "the photo is black or too dark"
    if thumbnail.min() > BRIGHTEST:
        return "the photo is blank white"
    return None


def focus_fault(pixels: Pixels) -> str | None:
    return None
