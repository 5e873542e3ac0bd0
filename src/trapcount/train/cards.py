"""Which trap finder a user's model gets: none, the bundled one, or one trained on card boxes."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from trapcount.core.boxes import Detections, centres
from trapcount.core.choices import DEFAULT_MODEL
from trapcount.core.photos import Photo
from trapcount.core.regions import Region
from trapcount.detect.model import FINDER_FILE, FINDER_WEIGHTS_FILE, Model, finder_network
from trapcount.detect.pipeline import find_trap
from trapcount.detect.settings import ModelSettings
from trapcount.evaluate.cards import card_figures, found_cards
from trapcount.evaluate.run import spread
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.train.budget import EPOCH_PHOTOS, schedule
from trapcount.train.finder import train_finder
from trapcount.train.progress import showing
from trapcount.train.run import Run

TRIAL_PHOTOS = 40
FINDER_SHARE = 0.25
"""Of a time budget, where a finder is trained too."""
LEAST_RECALL = 0.8
"""A finder that finds fewer of the cards would have good photos refused."""


class Finder(NamedTuple):
    model: Model
    """The new model's folder, settings and finder. The bundled detector stands in for its own."""
    figures: dict[str, float]
    """On the validation cards, if the finder was trained."""


def with_finder(run: Run, everything: Dataset, insects: Dataset, settings: ModelSettings) -> Finder:
    """Put a trap finder into the run's folder if the model should have one."""
    job, bundled = run.job, Model.load(DEFAULT_MODEL)
    without = Model(run.out, settings, bundled.detector, None)

    def with_written() -> Model:
        kind = "boxes" if job.recipe.finder == "yolov5s" else "map"
        own = settings.model_copy(update={"uses_finder": True, "finder_kind": kind})
        network = finder_network(run.out, own) if run.machine.leads else None
        return replace(without, settings=own, finder=network)

    if job.recipe.finder == "none":
        return Finder(without, {})
    if job.card_class:
        cards = everything.with_classes([job.card_class])
    elif not _suits(insects.part("train"), bundled):
        run.say("The bundled trap finder does not suit these photos, so they are searched whole.")
        return Finder(without, {})
    elif job.recipe.finder == "yolov5s":
        run.say("No --card-class: the card boxes are model-labelled by the bundled finder.")
        photos = [replace(p, labels=found_cards(p, bundled)) for p in insects.photos]
        cards = replace(insects, photos=photos)
    else:
        if run.machine.leads:
            shutil.copyfile(bundled.folder / FINDER_FILE, run.out / FINDER_FILE)
        return Finder(with_written(), {})
    run.say("Training the trap finder.")
    with showing(run.say) as show:
        train_finder(cards.part("train"), run, schedule(run, "finder", 1, FINDER_SHARE), show)
    model = with_written()
    kept, figures = run.machine.leaders(_trial(run, model, cards) if model.finder else (True, {}))
    return Finder(model if kept else without, figures)


def cards_in(photos: Sequence[LabelledPhoto], model: Model) -> list[list[Region]]:
    return [find_trap(Photo(photo.path), model, cv2.getNumberOfCPUs()).regions for photo in photos]


def _trial(run: Run, model: Model, cards: Dataset) -> tuple[bool, dict[str, float]]:
    """Whether to keep the trained finder, and its figures."""
    valid = spread(cards.part("valid"), EPOCH_PHOTOS)
    if not len(Detections.join([photo.labels for photo in valid])):
        run.say("No validation photo has a card box, so the trap finder is not scored.")
        return True, {}
    figures = card_figures(valid, model)
    run.say(
        f"The trap finder finds {figures['recall']:.0%} of the validation cards "
        f"(precision {figures['precision']:.2f})."
    )
    if figures["recall"] >= LEAST_RECALL:
        return True, figures
    run.say("It is left out, and photos are searched whole. Train for longer to keep it.")
    for name in (FINDER_FILE, FINDER_WEIGHTS_FILE):
        (run.out / name).unlink(missing_ok=True)
    return False, figures


def _suits(photos: Sequence[LabelledPhoto], model: Model) -> bool:
    """Whether the model's finder sees cards in these photos, and loses no insects by it."""
    trial = spread(photos, TRIAL_PHOTOS)
    outlined = lost = 0
    for photo, regions in zip(trial, cards_in(trial, model), strict=True):
        if not regions:
            return False
        outlined += sum(region.area for region in regions) < 0.95 * photo.size[0] * photo.size[1]
        held = np.any([r.holds(centres(photo.labels.boxes)) for r in regions], axis=0)
        lost += int((~held).sum())
    return outlined >= len(trial) / 2 and lost <= 0.01 * sum(len(photo.labels) for photo in trial)
