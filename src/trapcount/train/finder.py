"""Training a trap finder on card boxes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from trapcount.core.choices import DEFAULT_MODEL
from trapcount.detect import finder
from trapcount.detect.model import FINDER_FILE, FINDER_WEIGHTS_FILE, model_folder
from trapcount.detect.settings import ModelSettings, Tiling
from trapcount.labels.dataset import LabelledPhoto
from trapcount.networks.findernet import FinderNet
from trapcount.networks.weights import read_tensors
from trapcount.train.batch import Batch
from trapcount.train.colour import photographed
from trapcount.train.crops import Pyramid
from trapcount.train.detector import fitted, started, train_detector
from trapcount.train.export import export_boxes, export_finder
from trapcount.train.loop import Report, Schedule, fit
from trapcount.train.loss_finder import Scene, finder_batch, finder_loss
from trapcount.train.patch import Rng
from trapcount.train.plan import Scaled
from trapcount.train.run import Run
from trapcount.train.sampler import Sampler
from trapcount.train.settings import RECIPES, Optimiser

FINE_TUNING_EPOCHS, FINE_TUNING_STEPS = 8, 50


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
    run: Run,
    schedule: Schedule,
    report: Callable[[Report], None],
) -> None:
    """Write the paper's YOLOv5s, or the bundled network fine-tuned, into the run's folder."""
    recipe, out, checkpoint = run.job.recipe, run.out, run.checkpoint("finder")
    if recipe.finder == "yolov5s":
        size = finder.BOX_FINDER_SIZE
        photos = [Scaled(photo, (0, 0, *photo.size), size / max(photo.size)) for photo in cards]
        start = recipe.start if recipe.start.endswith(".safetensors") else RECIPES["yolov5s"].start
        paper = fitted(RECIPES["yolov5s"].changed({"start": start, "batch": recipe.batch}), photos)
        tiling = Tiling(kind="oss", size=size, overlap=0)
        settings = ModelSettings(classes=("card",), min_score=0.5, uses_finder=False, tiling=tiling)
        sampler = Sampler(photos, paper, settings)
        schedule = replace(schedule, epoch_steps=sampler.epoch_steps())
        boxes = train_detector(
            started(sampler, run, "finder"), sampler, schedule, checkpoint, report
        )
        if run.machine.leads:
            export_boxes(boxes, out / FINDER_FILE, size, quick=True)
        return
    network = FinderNet()
    network.load_state_dict(read_tensors(model_folder(DEFAULT_MODEL) / FINDER_WEIGHTS_FILE))
    epochs = min(schedule.epochs, FINE_TUNING_EPOCHS)
    schedule = replace(schedule, epoch_steps=FINE_TUNING_STEPS, epochs=epochs)
    make_batch, optimiser = partial(_thumbnail_batch, cards=cards), Optimiser(learning_rate=5e-4)
    tuned = fit(network, make_batch, finder_loss, optimiser, schedule, checkpoint, report)
    if run.machine.leads:
        export_finder(tuned, out, quick=True)
