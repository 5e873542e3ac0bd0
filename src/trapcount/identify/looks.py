"""How an insect looks, as a short vector that can be stored and compared.

Every insect is shown to the backbone at one size, whatever its size in the photo.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from trapcount.core.boxes import Floats, Pixels, centres, sides
from trapcount.core.photos import Photo, resized
from trapcount.core.workers import in_order
from trapcount.detect.backbone import BATCH_PATCHES, PATCH, Backbone
from trapcount.detect.views import View, square_crop

KIND = "dinov2-small-1"
"""Looks of one kind and side can be compared. It changes whenever this file gives other values."""
SIDE = 84
"""The side, in pixels, at which an insect is shown unless its names need more.
Less is quicker, but then more strangers pass for a name."""
SMALLEST_SIDE, LARGEST_SIDE = 56, 224
WIDTH = 768
CONTEXT = 1.25
"""A crop's side, in lengths of its insect."""
DEEPEST, MIDDLE = slice(768, 1152), slice(384, 768)
FOCUS = 0.2
"""Patches count by a bell curve about the crop's middle, this wide as a share of its side."""


def spans_of(boxes: Floats) -> Floats:
    """The side of each box's crop, in the photo's pixels."""
    return np.maximum(CONTEXT * sides(boxes).max(1), 1)


def crops_of(photo: Photo, boxes: Floats, side: int | None = SIDE) -> Iterable[Pixels]:
    """A square picture around each box: ``side`` pixels wide, or with all of its detail."""
    spans = spans_of(boxes)
    if not len(spans):
        return
    pixels = photo.decoded(min(1, side / spans.min()) if side else 1)
    whole, limits = View(pixels, photo.frame), pixels.shape[1::-1]
    for middle, span in zip(centres(boxes), spans.tolist(), strict=True):
        first = np.clip((middle - span / 2) * whole.scales - 1, 0, np.subtract(limits, 1))
        last = np.clip((middle + span / 2) * whole.scales + 2, first + 1, limits)
        (left, top), (right, bottom) = first.astype(int), last.astype(int)
        part = pixels[top:bottom, left:right]
        within = middle * whole.scales - (left, top)
        yield _square(part, within, span * whole.scale, side or max(SIDE, round(span)))


def squared(picture: Pixels, side: int = SIDE) -> Pixels:
    """A picture of one insect, as a crop. The shorter sides are drawn out to a square."""
    height, width = picture.shape[:2]
    return _square(picture, np.array([width, height]) / 2, max(width, height), side)


def _square(pixels: Pixels, middle: Floats, span: float, side: int) -> Pixels:
    height, width = pixels.shape[:2]
    if span > 2 * side:
        pixels = resized(pixels, *(max(1, round(n * 2 * side / span)) for n in (width, height)))
    return square_crop([View(pixels, (0, 0, width, height))], middle, span, side)


def looks_of_crops(crops: Iterable[Pixels], threads: int = 1) -> Floats:
    """(n, `WIDTH`) unit vectors in 16 bits, for square crops of one side.

    The product of two is their likeness. One half says what the whole crop is, and the other gives
    the colours and textures in its middle.
    """
    batches = _batches(iter(crops))
    parts = in_order(_looks, batches, threads) if threads > 1 else map(_looks, batches)
    return np.concatenate([np.zeros((0, WIDTH), np.float16), *parts])


def _batches(crops: Iterator[Pixels]) -> Iterator[Pixels]:
    for crop in crops:
        more = BATCH_PATCHES // (len(crop) // PATCH) ** 2 - 1
        yield np.stack([crop, *islice(crops, max(0, more))])


def _looks(batch: Pixels) -> Floats:
    patches, features = batch.shape[1] // PATCH, Backbone.named("dinov2-small")(batch)
    bell = np.exp(-(((np.arange(patches) + 0.5) / patches - 0.5) ** 2) / (2 * FOCUS**2))
    middle = np.outer(bell, bell).ravel().astype(np.float32) @ features[:, 1:, MIDDLE]
    halves = np.stack([features[:, 0, DEEPEST], middle], axis=1)
    halves /= np.sqrt(2) * np.linalg.norm(halves, axis=2, keepdims=True)
    return halves.reshape(-1, WIDTH).astype(np.float16)


def looks_of(photo: Photo, boxes: Floats, side: int = SIDE, threads: int = 1) -> Floats:
    """The looks of the insects at these boxes."""
    return looks_of_crops(crops_of(photo, boxes, side), threads)
