"""Scoring a model's trap finder against boxes around the cards."""

from collections.abc import Sequence

import cv2

from trapcount.core.boxes import Detections
from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo
from trapcount.detect.model import Model
from trapcount.detect.pipeline import find_trap
from trapcount.evaluate.figures import Scores
from trapcount.labels.dataset import LabelledPhoto


def found_cards(photo: LabelledPhoto, model: Model) -> Detections:
    """The rectangles that counting would search."""
    try:
        regions = find_trap(Photo(photo.path), model, cv2.getNumberOfCPUs()).regions
    except PhotoError:
        regions = []
    return Detections.of([region.rect for region in regions])


def card_figures(cards: Sequence[LabelledPhoto], model: Model) -> dict[str, float]:
    """``cards`` are photos whose labels are card boxes."""
    return Scores.of(cards, [found_cards(photo, model) for photo in cards], ("card",), 0.5).row()
