"""Copies of photos with their boxes drawn."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trapcount.core.boxes import Floats, Pixels, sizes
from trapcount.core.files import replacing
from trapcount.core.photos import DRAWN_MARK, Photo
from trapcount.detect.result import Result

Colour = tuple[int, int, int]
MOST_PIXELS = 20_000_000
COLOURS: Sequence[Colour] = (
    (255, 0, 130), (0, 70, 255), (0, 150, 40), (255, 80, 0), (140, 0, 220), (0, 175, 200),
    (150, 75, 0), (0, 0, 0), (190, 0, 0), (0, 90, 110), (120, 130, 0), (130, 110, 255),
)  # fmt: skip
"""Strong on yellow, blue and white cards alike."""
OUTLINE: Colour = (0, 200, 220)


def draw_boxes(pixels: Pixels, boxes: Floats, colours: Sequence[Colour]) -> None:
    """Draw in place: thin lines just outside each box, so that the insect stays visible."""
    if not len(boxes):
        return
    by_insect, by_photo = np.median(sizes(boxes)) / 12, max(pixels.shape) / 1000
    thickness = max(1, round(min(float(by_insect), by_photo)))
    around = (boxes + np.array([-1, -1, 1, 1]) * thickness / 2).round().astype(int).tolist()
    for (left, top, right, bottom), colour in zip(around, colours, strict=True):
        for inset in range(thickness):
            cv2.rectangle(
                pixels, (left - inset, top - inset), (right + inset, bottom + inset), colour
            )


def drawn(photo: Photo, result: Result) -> Image.Image:
    """The upright photo with boxes and card outlines. The counts are in a strip below it."""
    scale = min(1.0, math.sqrt(MOST_PIXELS / (photo.width * photo.height)))
    pixels = photo.view(scale)
    height, width = pixels.shape[:2]
    outlines = [(outline * scale).round().astype(np.int32) for outline in result.regions]
    cv2.polylines(pixels, outlines, True, OUTLINE, max(1, max(width, height) // 1200))
    found = result.detections
    draw_boxes(pixels, found.boxes * scale, [COLOURS[i % len(COLOURS)] for i in found.classes])
    counts = enumerate(result.counts.items())
    legend = [(f"{name}: {n}", COLOURS[i % len(COLOURS)]) for i, (name, n) in counts if n]
    return _with_legend(Image.fromarray(pixels), legend or [("no insects", (0, 0, 0))])


def _with_legend(image: Image.Image, entries: Sequence[tuple[str, Colour]]) -> Image.Image:
    size = max(12, image.width // 45)
    font = ImageFont.load_default(size)
    places: list[tuple[float, float]] = []
    x, y = size / 2, image.height + size / 4
    for text, _ in entries:
        if places and x + font.getlength(text) > image.width:
            x, y = size / 2, y + 1.3 * size
        places.append((x, y))
        x += font.getlength(text) + size
    page = Image.new("RGB", (image.width, round(y + 1.4 * size)), "white")
    page.paste(image)
    for place, (text, colour) in zip(places, entries, strict=True):
        ImageDraw.Draw(page).text(place, text, colour, font)
    return page


def save_drawn(image: Image.Image, path: Path) -> None:
    with replacing(path) as draft:
        image.save(draft, "JPEG", quality=90, subsampling=0, comment=DRAWN_MARK)
