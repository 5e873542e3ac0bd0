"""Insects' lengths in millimetres, where something gives the scale of the photo."""

import re
from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from trapcount.core.boxes import Floats, centres, sides
from trapcount.core.errors import TrapcountError
from trapcount.core.regions import Region
from trapcount.core.settings import Settings, validated
from trapcount.detect import finder

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
MOST_DISTORTION = 1.2
"""An outline whose shape is further from the card's is part of it, a folded one, or another."""
CENTIMETRES = {"mm": 0.1, "cm": 1, "in": 2.54}
CARD_SIZE = re.compile(r"(\d*\.?\d+)(mm|cm|in)?[x\u00d7*](\d*\.?\d+)(mm|cm|in)?")


class Scale(Settings):
    """What is known of a photo's scale. With both, ``pixels_per_mm`` holds."""

    card_cm: tuple[Positive, Positive] | None = None
    """The card's sides, in either order."""
    pixels_per_mm: Positive | None = None


def scale_from(card_size: str | None, pixels_per_mm: float | None) -> Scale | None:
    """``card_size`` is as typed: ``25x10`` in centimetres, or with a unit, as in ``3x5in``."""
    if card_size is None and pixels_per_mm is None:
        return None
    card_cm = None
    if card_size is not None:
        typed = CARD_SIZE.fullmatch("".join(card_size.lower().replace(",", ".").split()))
        if not typed:
            raise TrapcountError(f"Give the card's size as 25x10 (cm) or 3x5in, not {card_size!r}.")
        unit = CENTIMETRES[typed[4] or typed[2] or "cm"]
        card_cm = float(typed[1]) * CENTIMETRES.get(typed[2], unit), float(typed[3]) * unit
    return validated(Scale, {"card_cm": card_cm, "pixels_per_mm": pixels_per_mm})


def lengths_mm(
    boxes: Floats, outlines: Sequence[Floats], size: tuple[int, int], scale: Scale | None
) -> Floats:
    """The longer side of each box. NaN where the scale is unknown.

    A card gives the scale only if all four of its corners are in the photo of this ``size``.
    """
    if scale and scale.pixels_per_mm:
        return np.asarray(sides(boxes).max(1) / scale.pixels_per_mm, np.float32)
    lengths = np.full(len(boxes), np.nan, np.float32)
    if not (scale and scale.card_cm):
        return lengths
    for outline in (np.asarray(outline, np.float32) for outline in outlines):
        on_card = Region(outline).holds(centres(boxes))
        if on_card.any() and (flat := _flattening(outline, size, scale.card_cm)) is not None:
            middles, halves = centres(boxes[on_card])[:, None], sides(boxes[on_card])[:, None] / 2
            reach = halves * np.eye(2)
            start, end = (cv2.perspectiveTransform(middles + s * reach, flat) for s in (-1, 1))
            lengths[on_card] = np.linalg.norm(end - start, axis=2).max(1)
    return lengths


def _flattening(
    outline: Floats, size: tuple[int, int], card_cm: tuple[float, float]
) -> Floats | None:
    """The map from the photo to millimetres on the card, which undoes a tilt."""
    if len(outline) < 4 or outline.min() < 1 or (outline > np.subtract(size, 1)).any():
        return None
    corners = cv2.approxPolyN(outline, 4).reshape(-1, 2).astype(np.float32)
    if len(corners) < 4 or cv2.contourArea(corners) > MOST_DISTORTION * cv2.contourArea(outline):
        return None
    edges = np.roll(corners, -1, 0) - corners
    drawn = np.linalg.norm(edges, axis=1)
    # The finder draws its outline a little outside each edge of the card.
    outward = np.abs(edges[:, ::-1]) / drawn[:, None]
    slack = (finder.EDGE_SLACK / finder.SIZE * outward * size).max(1)
    drawn, slack = drawn.reshape(2, 2).mean(0), slack.reshape(2, 2).sum(0)[::-1]
    seen = drawn - slack
    millimetres = 10 * np.sort(card_cm)[np.argsort(np.argsort(seen))]
    if seen.min() <= 0 or np.ptp(np.log(seen / millimetres)) > np.log(MOST_DISTORTION):
        return None
    flat = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * millimetres * drawn / seen
    return np.asarray(cv2.getPerspectiveTransform(corners, flat.astype(np.float32)), float)
