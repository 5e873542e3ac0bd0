"""A training run's folder: what was asked for, kept so that the run can be resumed."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, ValidationError

from trapcount.core.errors import TrapcountError
from trapcount.core.files import replacing, seen_from
from trapcount.core.settings import Settings
from trapcount.detect.model import SETTINGS_FILE
from trapcount.labels.dataset import Dataset
from trapcount.train.machine import Machine
from trapcount.train.settings import Recipe

FOLDER = "training"


class Job(Settings):
    arch: str
    recipe: Recipe
    classes: tuple[str, ...] | None = None
    card_class: str | None = None
    minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    epochs_given: bool = False
    seed: int = Field(default=0, ge=0)
    group: str | None = None
    skip_bad: bool = False
    mlflow: str | None = None
    mlflow_run: str | None = None
    stage_seconds: dict[str, float] = Field(default_factory=dict)
    """The part of the budget given to the finder and to the detector."""
    pace: float | None = None
    """The seconds that scoring a photo took, which settles how many a budget allows."""


@dataclass
class Run:
    """A job under way, as one of its processes sees it."""

    job: Job
    out: Path
    machine: Machine
    say: Callable[[str], None]
    began: float
    """By `time.monotonic`."""

    def remember(self, **facts: object) -> None:
        self.job = self.job.model_copy(update=facts)
        if self.machine.leads:
            with replacing(self.out / FOLDER / "job.json") as draft:
                draft.write_text(self.job.model_dump_json(indent=2), "utf-8")

    def checkpoint(self, stage: str) -> Path:
        return self.out / FOLDER / f"{stage}.safetensors"


def has_checkpoint(out: Path) -> bool:
    return any((out / FOLDER).glob("*.safetensors"))


def begin(job: Job, out: Path, resume: bool) -> Job:
    """The job to run: the stored one when resuming. A new run never replaces a model."""
    stored = out / FOLDER / "job.json"
    if resume and stored.exists():
        try:
            return Job.model_validate_json(stored.read_bytes())
        except ValidationError:
            raise TrapcountError(f"{stored} is damaged, so the run cannot be resumed.") from None
    if (out / SETTINGS_FILE).exists():
        raise TrapcountError(f"{out} already holds a model; choose another folder.")
    if has_checkpoint(out):
        raise TrapcountError(
            f"{out} holds an unfinished run: add --resume, or choose another folder."
        )
    return job


def record_split(dataset: Dataset, out: Path, resumed: bool) -> None:
    """Store which photo is in which split. A resumed run must find the same photos and classes."""
    path = out / FOLDER / "split.json"
    record = {
        "classes": list(dataset.classes),
        "photos": {seen_from(dataset.folder, p.path): p.split for p in dataset.photos},
    }
    if resumed and path.exists() and json.loads(path.read_bytes()) != record:
        raise TrapcountError(
            f"The photos or classes have changed since {out} began; start a new run."
        )
    with replacing(path) as draft:
        draft.write_text(json.dumps(record, indent=0), "utf-8")
