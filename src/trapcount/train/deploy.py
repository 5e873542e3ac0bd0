"""Writing a trained model's folder, with the 8-bit copy and the judge where they do no harm."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import nn

from trapcount.counter import Counter
from trapcount.detect.model import DETECTOR_FILE, INT8_FILE, JUDGE_FILE, Model
from trapcount.detect.settings import Judging, ModelSettings
from trapcount.evaluate.run import LOW_SCORE, Evaluation, evaluate_photos, spread
from trapcount.evaluate.seen import write_seen
from trapcount.labels.dataset import Dataset
from trapcount.networks.trapnet import TrapNet
from trapcount.train.closing import is_usable
from trapcount.train.export import export_detector, write_settings
from trapcount.train.quantise import write_int8
from trapcount.train.run import Run
from trapcount.train.sampler import Sampler
from trapcount.train.settings import Recipe
from trapcount.train.start import start_model

CALIBRATION_BATCHES = 6
BEARABLE_LOSS = 0.005
"""The most mAP50 that the 8-bit copy, or the judge, may cost."""
JUDGED_PASSES = 3
"""A pass with the judge takes about as long as this many without."""


class Trained(NamedTuple):
    network: nn.Module
    sampler: Sampler
    most_photos: int
    """Of each split, that there is time to score."""
    cards: dict[str, float]
    """The trap finder's figures."""


class Scored(NamedTuple):
    settings: ModelSettings
    evaluation: Evaluation

    @property
    def map50(self) -> float:
        return self.evaluation.scores.overall()["map50"]


def scoring_passes(recipe: Recipe, dataset: Dataset) -> float:
    """The work of `deploy`, in passes over the validation photos."""
    judged = JUDGED_PASSES * bool(_judge(recipe))
    tests = min(1, len(dataset.part("test")) / len(dataset.part("valid")))
    return 1 + (recipe.network.family == "trapnet") + judged + tests * max(1, judged)


def deploy(trained: Trained, dataset: Dataset, run: Run) -> tuple[Evaluation, Evaluation | None]:
    """Returns the model's evaluation on the validation photos, and on any test photos."""
    settings, valid = _best_form(trained, dataset, run)
    least, test = valid.scores.min_score, None
    settings = settings.model_copy(update={"min_score": least})
    photos = spread(dataset.part("test"), trained.most_photos)
    if any(len(photo.labels) for photo in photos):
        test = evaluate_photos(photos, settings.classes, _counter(run.out, settings), least, "test")
    start = start_model(run.job.recipe.start)
    write_seen(dataset.photos, run.out, start.networks if start else None)
    last = test or valid
    scored = (
        f"{len(last.photos)} {last.split} photos: mAP50 {last.scores.overall()['map50']:.3f}, "
        f"count error {last.count_error}"
    )
    origin = settings.origin | {"scored_on": scored, "fit_to_count": is_usable(last)}
    measured = {"count_error": round(last.count_error.value, 4), "origin": origin}
    write_settings(settings.model_copy(update=measured), run.out)
    return replace(valid, cards=trained.cards), test


def _counter(out: Path, settings: ModelSettings) -> Counter:
    return Counter(Model.with_settings(out, settings), min_score=LOW_SCORE)


def _judge(recipe: Recipe) -> tuple[Path, Judging] | None:
    start = start_model(recipe.start)
    judging = start.settings.judging if start else None
    return (start.networks / JUDGE_FILE, judging) if start and judging else None


def _best_form(trained: Trained, dataset: Dataset, run: Run) -> Scored:
    """Write the networks, keeping the quicker or surer forms that the validation photos allow."""
    out, recipe = run.out, trained.sampler.recipe
    valid = spread(dataset.part("valid"), trained.most_photos)

    def scored(settings: ModelSettings) -> Scored:
        counter = _counter(out, settings)
        return Scored(settings, evaluate_photos(valid, settings.classes, counter, None, "valid"))

    def with_file(before: Scored, file: str, **change: object) -> Scored:
        after = scored(before.settings.model_copy(update=change))
        if after.map50 >= before.map50 - BEARABLE_LOSS:
            return after
        (out / file).unlink()
        return before

    export_detector(trained.network, out, recipe.crop, quick=True)
    best = scored(trained.sampler.settings)
    if best.map50 <= BEARABLE_LOSS:
        return best
    if isinstance(trained.network, TrapNet):
        rng = np.random.default_rng(run.job.seed)
        batches = (trained.sampler.patches(rng) for _ in range(CALIBRATION_BATCHES))
        pictures = (np.vstack([patch.pixels for patch in batch]) for batch in batches)
        write_int8(out / DETECTOR_FILE, out / INT8_FILE, pictures)
        best = with_file(best, INT8_FILE, int8=True)
    if judge := _judge(recipe):
        shutil.copyfile(judge[0], out / JUDGE_FILE)
        best = with_file(best, JUDGE_FILE, judging=judge[1])
    return best
