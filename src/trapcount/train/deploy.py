"""Exporting a trained detector, with the 8-bit copy and the judge where they do no harm."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import nn

from trapcount.counter import Counter
from trapcount.detect.model import DETECTOR_FILE, INT8_FILE, JUDGE_FILE, Model, read_settings
from trapcount.detect.settings import ModelSettings
from trapcount.evaluate.run import LOW_SCORE, Evaluation, evaluate_photos
from trapcount.labels.dataset import LabelledPhoto
from trapcount.networks.trapnet import TrapNet
from trapcount.train.export import export_detector
from trapcount.train.quantise import write_int8
from trapcount.train.sampler import Sampler
from trapcount.train.start import start_folder

CALIBRATION_BATCHES = 6
BEARABLE_LOSS = 0.005
"""The most mAP50 that the 8-bit copy, or the judge, may cost."""


class Learned(NamedTuple):
    network: nn.Module
    settings: ModelSettings
    sampler: Sampler


class Scored(NamedTuple):
    settings: ModelSettings
    evaluation: Evaluation

    @property
    def map50(self) -> float:
        return self.evaluation.scores.overall()["map50"]


def deploy(learned: Learned, valid: Sequence[LabelledPhoto], out: Path, seed: int) -> Scored:
    """Write the networks into ``out``. Returns the settings to store with them."""

    def scored(settings: ModelSettings) -> Scored:
        counter = Counter(Model.with_settings(out, settings), min_score=LOW_SCORE)
        return Scored(settings, evaluate_photos(valid, settings.classes, counter, None, "valid"))

    def with_file(before: Scored, file: str, **change: object) -> Scored:
        after = scored(before.settings.model_copy(update=change))
        if after.map50 >= before.map50 - BEARABLE_LOSS > 0:
            return after
        (out / file).unlink()
        return before

    recipe = learned.sampler.recipe
    export_detector(learned.network, out, recipe.crop)
    best = scored(learned.settings)
    if isinstance(learned.network, TrapNet):
        rng = np.random.default_rng(seed)
        batches = (learned.sampler.patches(rng) for _ in range(CALIBRATION_BATCHES))
        pictures = (np.vstack([patch.pixels for patch in batch]) for batch in batches)
        write_int8(out / DETECTOR_FILE, out / INT8_FILE, pictures)
        best = with_file(best, INT8_FILE, int8=True)
    if (start := start_folder(recipe.start)) and (judging := read_settings(start).judging):
        shutil.copyfile(start / JUDGE_FILE, out / JUDGE_FILE)
        best = with_file(best, JUDGE_FILE, judging=judging)
    return best
