"""The trap finder of a user's model: the bundled one, or one trained on the user's card boxes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from trapcount.core.boxes import Detections, centres
from trapcount.core.choices import DEFAULT_MODEL
from trapcount.core.photos import Photo
from trapcount.core.regions import Region
from trapcount.detect import finder
from trapcount.detect.model import FINDER_FILE, FINDER_WEIGHTS_FILE, Model, model_folder
from trapcount.detect.pipeline import find_trap
from trapcount.detect.settings import ModelSettings, Tiling
from trapcount.labels.dataset import LabelledPhoto
from trapcount.networks.findernet import FinderNet
from trapcount.networks.weights import read_tensors
from trapcount.train.batch import Batch
from trapcount.train.colour import photographed
from trapcount.train.crops import Pyramid
from trapcount.train.detector import fitted, train_detector
from trapcount.train.export import export_boxes, export_finder
from trapcount.train.loop import Report, Schedule, fit
from trapcount.train.loss_finder import Scene, finder_batch, finder_loss
from trapcount.train.machine import Machine
from trapcount.train.patch import Rng
from trapcount.train.plan import Scaled
from trapcount.train.sampler import Sampler
from trapcount.train.settings import RECIPES, Optimiser, Recipe

TRIAL_PHOTOS = 40
FINE_TUNING_EPOCHS = 8


def cards_in(photos: Sequence[LabelledPhoto], model: Model) -> list[list[Region]]:
    return [find_trap(Photo(photo.path), model, cv2.getNumberOfCPUs()).regions for photo in photos]


def suits(photos: Sequence[LabelledPhoto], model: Model) -> bool:
    """Whether the model's finder sees cards in these photos, and loses no insects by it."""
    trial = photos[:: max(1, len(photos) // TRIAL_PHOTOS)]
    outlined = lost = 0
    for photo, regions in zip(trial, cards_in(trial, model), strict=True):
        if not regions:
            return False
        outlined += sum(region.area for region in regions) < 0.95 * photo.size[0] * photo.size[1]
        lost += int(
            (~np.any([r.holds(centres(photo.labels.boxes)) for r in regions], axis=0)).sum()
        )
    return outlined >= len(trial) / 2 and lost <= 0.01 * sum(len(photo.labels) for photo in trial)


def model_labelled_cards(photos: Sequence[LabelledPhoto], model: Model) -> list[LabelledPhoto]:
    return [
        replace(photo, labels=Detections.of([region.rect for region in regions]))
        for photo, regions in zip(photos, cards_in(photos, model), strict=True)
    ]


def _thumbnail_batch(rng: Rng, cards: Sequence[LabelledPhoto]) -> Batch:
    scenes = []
    for index in rng.integers(len(cards), size=8):
        photo = cards[index]
        pyramid = Pyramid(photo, 1.5 * finder.SIZE / min(photo.size))
        for _ in range(2):
            zoom = finder.SIZE / np.array(photo.size) * rng.uniform(1, 1.4, 2)
            linear = rng.permutation(np.diag(zoom * rng.choice([-1, 1], 2)))
            middle = (
                photo.size / np.float64(2)
                + rng.uniform(-1, 1, 2) * (photo.size - finder.SIZE / zoom) / 2
            )
            matrix = np.column_stack([linear, finder.SIZE / 2 - linear @ middle])
            patch = pyramid.warped(matrix, finder.SIZE)
            mask = np.zeros(patch.pixels.shape[:2], np.uint8)
            for left, top, right, bottom in (
                np.concatenate([patch.labels.boxes, patch.ignored]).round().astype(int)
            ):
                mask[top:bottom, left:right] = 255
            scenes.append(
                Scene(photographed(rng, patch.pixels), mask if len(photo.labels) else None)
            )
    return finder_batch(scenes)


def train_finder(
    cards: Sequence[LabelledPhoto],
    recipe: Recipe,
    schedule: Schedule,
    checkpoint: Path,
    out: Path,
    say: Callable[[str], None],
    report: Callable[[Report], None],
) -> None:
    """Write a finder into ``out``: the paper's YOLOv5s, or the bundled network fine-tuned."""
    if recipe.finder == "yolov5s":
        size = finder.BOX_FINDER_SIZE
        photos = [Scaled(photo, (0, 0, *photo.size), size / max(photo.size)) for photo in cards]
        start = recipe.start if recipe.start.endswith(".safetensors") else RECIPES["yolov5s"].start
        paper = fitted(RECIPES["yolov5s"].changed({"start": start, "batch": recipe.batch}), photos)
        tiling = Tiling(kind="oss", size=size, overlap=0)
        settings = ModelSettings(classes=("card",), min_score=0.5, uses_finder=False, tiling=tiling)
        sampler = Sampler(photos, paper, settings)
        schedule = replace(schedule, epoch_steps=sampler.epoch_steps())
        boxes = train_detector(sampler, schedule, checkpoint, say, report)
        if Machine.detect().leads:
            export_boxes(boxes, out / FINDER_FILE, size)
        return
    network = FinderNet()
    network.load_state_dict(read_tensors(model_folder(DEFAULT_MODEL) / FINDER_WEIGHTS_FILE))
    schedule = replace(schedule, epoch_steps=50, epochs=min(schedule.epochs, FINE_TUNING_EPOCHS))
    make_batch, optimiser = partial(_thumbnail_batch, cards=cards), Optimiser(learning_rate=5e-4)
    tuned = fit(network, make_batch, finder_loss, optimiser, schedule, checkpoint, report)
    if Machine.detect().leads:
        export_finder(tuned, out)
