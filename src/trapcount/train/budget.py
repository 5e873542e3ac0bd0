"""Sharing a run's minutes between learning and scoring."""

import math
import time
from typing import NamedTuple

from trapcount.train.loop import Schedule
from trapcount.train.run import Run

EPOCH_PHOTOS, FINAL_PHOTOS = 150, 1000
"""The most photos of a split that are scored after an epoch, and at the end."""
FEWEST_PHOTOS = 8
EPOCH_SHARE, FINAL_SHARE = 0.04, 0.3
"""Of the minutes: one validation during training, and all scoring after it."""
WRITING_SECONDS = 8
"""For exporting the model and writing its report."""


class Scoring(NamedTuple):
    epoch_photos: int
    """0 where time allows too few to choose an epoch by: the last one is kept."""
    final_photos: int
    seconds: float
    """What is kept back for the end."""


def scoring(run: Run, passes: float, photos: int) -> Scoring:
    """The end of the run takes so many ``passes`` over the validation ``photos``."""
    minutes, pace = run.job.minutes, run.job.pace
    if not (minutes and pace):
        return Scoring(EPOCH_PHOTOS, FINAL_PHOTOS, 0)
    affordable = 60 * minutes / pace
    epoch = int(EPOCH_SHARE * affordable) if run.machine.device.type == "cpu" else photos
    final = min(FINAL_PHOTOS, max(FEWEST_PHOTOS, int(FINAL_SHARE * affordable / passes)))
    return Scoring(
        min(EPOCH_PHOTOS, epoch) if epoch >= min(FEWEST_PHOTOS, photos) else 0,
        final,
        WRITING_SECONDS + pace * passes * min(final, photos),
    )


def schedule(run: Run, stage: str, steps: int, share: float = 1, kept: float = 0) -> Schedule:
    """Minutes alone set a stage's length: its ``share`` of those left, less the seconds ``kept``.

    A resumed stage keeps the seconds that it had.
    """
    job, seconds = run.job, math.inf
    if job.minutes:
        left = 60 * job.minutes - kept - (time.monotonic() - run.began)
        seconds = job.stage_seconds.get(stage, max(1.0, share * left))
        run.remember(stage_seconds={**job.stage_seconds, stage: seconds})
    if job.minutes and not job.epochs_given:
        return Schedule(steps, seconds=seconds, seed=job.seed)
    return Schedule(steps, job.recipe.epochs, seconds, job.recipe.patience, job.seed)
