"""Cutting a picture into tiles: large windows, or the sticky-trap paper's PS, PSB, ODS and OSS."""

import itertools
import math
from typing import NamedTuple

import cv2

from trapcount.core.boxes import Pixels, Rect
from trapcount.detect.settings import ALIGNMENT, Tiling

PADDINGS = {"black": (0, 0, 0), "yellow": (255, 215, 0), "white": (255, 255, 255)}
NEUTRAL = (114, 114, 114)
CORE_SLACK = 8
"""Cores overlap by this much, so that an insect on their border is lost by neither tile."""


class Tile(NamedTuple):
    rect: Rect
    core: tuple[float, float, float, float]
    """The tile answers for the insects whose centre lies here."""


def tiles(width: int, height: int, tiling: Tiling) -> list[Tile]:
    return [
        Tile((left, top, right, bottom), (core_left, core_top, core_right, core_bottom))
        for (top, bottom, core_top, core_bottom), (left, right, core_left, core_right) in (
            itertools.product(_spans(height, tiling), _spans(width, tiling))
        )
    ]


def padding_colour(tiling: Tiling) -> tuple[int, int, int]:
    return PADDINGS[tiling.padding] if tiling.kind == "psb" else NEUTRAL


def tile_pixels(pixels: Pixels, tile: Tile, tiling: Tiling) -> Pixels:
    """The tile, padded at the right and bottom to a size that the network takes."""
    left, top, right, bottom = tile.rect
    multiple = tiling.size if tiling.kind in ("psb", "oss") else ALIGNMENT
    below, beside = (top - bottom) % multiple, (left - right) % multiple
    part = pixels[top:bottom, left:right]
    return cv2.copyMakeBorder(
        part, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=padding_colour(tiling)
    )


def _spans(length: int, tiling: Tiling) -> list[tuple[int, int, float, float]]:
    """Start, end, and the core's start and end, of each tile along one side."""
    size = tiling.size
    overlap = 0 if tiling.kind in ("ps", "psb") else tiling.overlap
    step = size - overlap
    count = max(1, math.ceil((length - overlap) / step))
    if tiling.kind == "windows" and count > 1:
        # Equal windows on the network's own grid, so that tiling does not change what it sees.
        step = min(step, ALIGNMENT * math.ceil((length - overlap) / count / ALIGNMENT))
        size, count = step + overlap, math.ceil((length - overlap) / step)
    starts = [index * step for index in range(count)]
    if tiling.kind == "oss":
        starts[-1] = max(0, length - size)
    margin = max(0, overlap / 2 - CORE_SLACK) if tiling.kind == "windows" else 0
    spans = [(start, min(start + size, length)) for start in starts]
    return [
        (start, end, start + margin * (start > 0), end - margin * (end < length))
        for start, end in spans
    ]
