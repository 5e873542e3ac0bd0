"""Finding the trap in a photo, so that only the trap is searched."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from trapcount.core.boxes import Detections, Floats, Pixels, areas, clipped
from trapcount.core.photos import resized
from trapcount.core.regions import Region
from trapcount.detect.merge import merge
from trapcount.detect.settings import Merging
from trapcount.detect.tiling import NEUTRAL

SIZE = 224
"""The side of the square thumbnail that the finder's network sees."""

BARE = 0.3
"""The finder's answer for what is no trap but could be one, such as a bench or a wall.

It answers 1 for an open trap, and 0 for plants and for cards with an outline.
"""
PLANTS, OPEN_TRAP = 0.1, 0.75
"""The bounds between those three answers."""
MOST_DOUBT = 0.08
"""With more of the frame than this half like a card, all of it is searched."""

BOX_FINDER_SIZE = 640

SMALLEST_CARD = 0.004
"""As a share of the frame."""
SURE_CARD = 0.85
EDGE_SLACK = 1.5
"""How far outside its outline a card still reaches, in thumbnail pixels."""


class Sighting(NamedTuple):
    regions: list[Region]
    """What to search. Nothing where there are only plants."""
    plainly_a_trap: bool = True
    """If not, only insects on it can show that it is one."""


def thumbnail(pixels: Pixels) -> Pixels:
    """Sixteen samples a pixel are ample, and spare reading the whole photo."""
    return resized(cv2.resize(pixels, (2 * SIZE, 2 * SIZE)), SIZE, SIZE)


def sighting_from(cards: Floats, open_trap: float, width: int, height: int) -> Sighting:
    """What to search, given the network's map of cards and its belief in an open trap.

    An open trap has no card outline: a close-up, a tray, a dish, a sheet.
    The cards where there are clear ones, nothing where there is plainly no trap, and the whole
    frame in every doubtful case: searching too much costs less than missing insects.
    """
    whole = [Region.of((0, 0, width, height))]
    if open_trap > 0.5:
        return Sighting(whole, open_trap > OPEN_TRAP)
    card = cv2.resize(cards, (SIZE, SIZE), interpolation=cv2.INTER_LINEAR)
    mask = (card > 0.5).astype(np.uint8)
    sure, doubtful = [], 0.0
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        share = cv2.contourArea(contour) / SIZE**2
        inside = cv2.drawContours(np.zeros_like(mask), [contour], 0, (1,), cv2.FILLED)
        if share >= SMALLEST_CARD and np.median(card[inside > 0]) >= SURE_CARD:
            sure.append(_outline(contour[:, 0], width, height))
        else:
            doubtful += share
    unclear = doubtful > MOST_DOUBT or (not sure and open_trap > PLANTS)
    return Sighting(whole if unclear else sure, bool(sure))


def letterboxed(pixels: Pixels) -> Pixels:
    """A photo already resized to fit, padded to the square that a box finder sees."""
    below, beside = BOX_FINDER_SIZE - pixels.shape[0], BOX_FINDER_SIZE - pixels.shape[1]
    return cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=NEUTRAL)


def regions_from_boxes(boxes: Floats, scores: Floats, width: int, height: int) -> list[Region]:
    """The cards among a box finder's candidates."""
    boxes = clipped(boxes * max(width, height) / BOX_FINDER_SIZE, width, height)
    likely = (scores[:, 0] >= 0.5) & (areas(boxes) >= SMALLEST_CARD * width * height)
    cards = merge(Detections.of(boxes, scores[:, 0])[likely], Merging(overlap=0.2), 0.5)
    return [Region.of(box) for box in cards.boxes.tolist()]


def _outline(contour: Pixels, width: int, height: int) -> Region:
    around = EDGE_SLACK * np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])
    hull = cv2.convexHull((contour[:, None] + 0.5 + around).reshape(-1, 2).astype(np.float32))
    # The network rounds corners off; four straight sides put them back.
    sides = cv2.approxPolyN(hull, 4).astype(np.float32)
    shape = sides if cv2.contourArea(sides) < 1.08 * cv2.contourArea(hull) else hull
    frame = Region.of((-1, -1, SIZE + 1, SIZE + 1)).outline
    points = np.clip(cv2.intersectConvexConvex(shape, frame)[1].reshape(-1, 2) / SIZE, 0, 1)
    corners = cv2.convexHull((points * (width, height)).astype(np.float32))
    return Region(corners.reshape(-1, 2).astype(np.float32))
