"""Real insects lifted off their ground, to be pasted onto others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from trapcount.core.boxes import Detections, Floats, Pixels, as_boxes, intersections, sides, sizes
from trapcount.detect.seams import OUTWARDS
from trapcount.train.crops import Pyramid
from trapcount.train.patch import Patch, Rng, log_uniform

MARGIN = 4
INSECT, THING = 0, 1
"""The classes of a scene's labels. A thing is known to be no insect."""
HUES = ((1, 1, 1),) * 4 + ((1.15, 0.9, 0.55), (1.2, 0.8, 0.6), (1.1, 0.95, 0.7), (0.8, 1, 0.6),
                           (0.9, 0.95, 1.1), (1.45, 0.7, 0.35))  # fmt: skip


@dataclass(frozen=True)
class Cutout:
    pixels: Floats
    """Colour times opacity in 0-255, and opacity in 0-1: (height, width, 4)."""
    outline: Floats
    """(n, 2) points around the insect."""

    @classmethod
    def of(cls, pixels: Floats) -> "Cutout":
        """Outlined where it is at least half opaque."""
        solid = cv2.findNonZero(np.uint8(pixels[..., 3] >= 0.5 * pixels[..., 3].max()))
        return cls(np.float32(pixels), cv2.convexHull(solid).reshape(-1, 2) + 0.0)

    @classmethod
    def read(cls, path: Path) -> "Cutout":
        """From a picture with a see-through ground."""
        pixels = np.asarray(Image.open(path).convert("RGBA").convert("RGBa"), np.float32)
        return cls.of(np.pad(pixels / (1, 1, 1, 255), ((2, 2), (2, 2), (0, 0))))


def cut_out(pyramids: Sequence[Pyramid], smallest: float, solid: bool) -> list[Cutout]:
    """Every labelled insect that lies alone on even ground.

    ``solid`` insects (moths, beetles) hide the ground; the others (flies) have see-through wings.
    """
    cutouts = []
    for pyramid in pyramids:
        level, boxes = pyramid.levels[0], pyramid.photo.labels.boxes
        boxes = boxes * level.shape[1] / pyramid.photo.size[0]
        alone = (intersections(boxes[:, None], boxes) > 0).sum(1) == 1
        for box in boxes[alone & (sizes(boxes) >= smallest)]:
            left, top, right, bottom = (box + np.array([-1, -1, 1, 1]) * MARGIN).astype(int)
            if min(left, top) >= 0 and right <= level.shape[1] and bottom <= level.shape[0]:
                cutout = _matte(level[top:bottom, left:right], solid)
                if cutout:
                    cutouts.append(cutout)
    return cutouts


def _matte(pixels: Pixels, solid: bool) -> Cutout | None:
    colours = pixels.astype(np.float32)
    rim = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    ground = np.median(rim, 0)
    unevenness = np.percentile(np.abs(rim - ground).max(1), 85)
    distance = np.abs(colours - ground).max(2)
    strongest = np.percentile(distance, 98)
    if unevenness > 16 or strongest < 2 * unevenness + 22:
        return None
    floor = unevenness + 6
    opacity = np.clip((distance - floor) / (22 if solid else 0.75 * (strongest - floor)), 0, 1)
    body = cv2.morphologyEx((opacity > 0.25).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    contours, _ = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = max(contours, key=cv2.contourArea)
    if min(np.array(cv2.boundingRect(contour)[2:]) / pixels.shape[1::-1]) < 0.4:
        return None
    filled = cv2.drawContours(np.zeros_like(body), [contour], 0, 1, -1)
    opacity *= cv2.dilate(filled, np.ones((5, 5)))
    if solid:
        opacity = np.maximum(opacity, cv2.blur(cv2.erode(filled, np.ones((3, 3))) * 1.0, (3, 3)))
    opacity = opacity[..., None].astype(np.float32)
    colour = np.clip(colours - (1 - opacity) * ground, 0, 255 * opacity)
    return Cutout(np.concatenate([colour, opacity], 2), cv2.convexHull(contour)[:, 0] + 0.0)


def any_tint(rng: Rng) -> Floats:
    """A (3, 4) colour matrix that turns an insect into another species: paler, browner, greener."""
    saturation, hue = rng.uniform(0.2, 1.6), np.array(HUES[rng.integers(len(HUES))])
    mix = hue[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
    pallor = rng.uniform(0.2, 0.6) if rng.random() < 0.12 else 0
    gain = (1 - pallor) * log_uniform(rng, 0.4, 1.35)
    return np.column_stack([gain * mix, pallor * 255 * hue**0.4])


def own_colour(rng: Rng) -> Floats:
    return np.eye(3, 4) * rng.uniform(0.85, 1.2)


def paste(
    rng: Rng,
    pixels: Pixels,
    cutout: Cutout,
    centre: Floats,
    length: float,
    colour: Floats,
    shadow: bool,
) -> tuple[Floats, tuple[slice, slice], Floats]:
    """Draw the insect at a random angle, in place. Returns its box, and where it hides how much."""
    source, outline = cutout.pixels, cutout.outline
    scale = length / np.ptp(outline, axis=0).max()
    while scale < 0.55:
        source, outline, scale = cv2.pyrDown(source), outline / 2, scale * 2
    angle, stretch = rng.uniform(0, 2 * np.pi), log_uniform(rng, 0.85, 1.18)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * [scale * stretch * rng.choice([-1, 1]), scale / stretch]
    points = outline @ linear.T
    shift = centre - (points.min(0) + points.max(0)) / 2
    margin = 1 + 0.06 * length
    box = np.concatenate([points.min(0) + shift - margin, points.max(0) + shift + 1 + margin])
    left, top, right, bottom = np.clip(box + OUTWARDS * (2 + margin), 0, len(pixels)).astype(int)
    matrix = np.column_stack([linear, shift - (left, top)])
    layer = cv2.warpAffine(source, matrix, (right - left, bottom - top))
    place = np.s_[top:bottom, left:right]
    ground = pixels[place] * (1 - layer[..., 3:])
    if shadow and rng.random() < 0.5:
        fall = np.column_stack([np.eye(2), rng.normal(0, 0.04 * length, 2)])
        shade = cv2.warpAffine(layer[..., 3], fall, layer.shape[1::-1])
        shade = cv2.blur(shade, (3 + int(length / 12),) * 2)
        ground *= 1 - np.float32(rng.uniform(0.2, 0.6)) * shade[..., None]
    pixels[place] = np.clip(ground + cv2.transform(layer, colour), 0, 255)
    return box, place, layer[..., 3]


def scattered(
    rng: Rng,
    patch: Patch,
    cutouts: Sequence[Cutout],
    count: int,
    length: float,
    spacing: float,
    kind: int = INSECT,
    tint: Callable[[Rng], Floats] = any_tint,
) -> Patch:
    """Add up to ``count`` insects about ``length`` long, no closer than ``spacing`` lengths.

    A small spacing makes a heap; insects that end up mostly buried are ignored.
    """
    pixels, size = patch.pixels.copy(), len(patch.pixels)
    old = patch.labels.boxes
    taken = [(*((box[:2] + box[2:]) / 2), 1.3 * sides(box).max()) for box in old]
    on_top = np.zeros((size, size), np.int32)
    boxes, covered = [], []
    others = np.reshape(taken, (-1, 3))
    middle, spread = (
        rng.uniform(0.2, 0.8, 2) * size,
        min(size / 2, length * np.sqrt(count) * rng.uniform(0.15, 0.7)),
    )
    colour = tint(rng)
    for _ in range(count):
        centre = rng.normal(middle, spread)
        own = min(length * np.exp(rng.normal(0, 0.2 if rng.random() < 0.93 else 0.7)), 1.2 * size)
        own = max(own, 5)
        crowded = np.hypot(*(others[:, :2] - centre).T) < spacing * (others[:, 2] + own) / 2
        if crowded.any() or centre.min() < 0 or centre.max() >= size:
            continue
        colour = tint(rng) if rng.random() < 0.3 else colour
        # A large insect needs a large original, or it is only a blur.
        offered = rng.integers(len(cutouts), size=1 + int(own / 45) ** 2 * (kind == INSECT))
        cutout = max((cutouts[index] for index in offered), key=lambda cutout: cutout.pixels.size)
        box, place, opacity = paste(rng, pixels, cutout, centre, own, colour, tint is any_tint)
        others = np.vstack([others, (*centre, own)])
        boxes.append(box)
        on_top[place][opacity > 0.4] = len(boxes)
        covered.append((opacity > 0.4).sum())
    seen = np.bincount(on_top.ravel(), minlength=len(boxes) + 1)[1:] >= 0.45 * np.array(covered)
    added = Detections.of(boxes, classes=np.full(len(boxes), kind))
    labels = Detections.join([patch.labels, added[seen]])
    return Patch(pixels, labels, np.concatenate([patch.ignored, as_boxes(boxes)[~seen]])).trimmed()
