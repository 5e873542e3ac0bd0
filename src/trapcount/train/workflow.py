"""From a folder of labelled photos to a model folder."""

from __future__ import annotations

import math
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from torch import nn

from trapcount.core.choices import DEFAULT_MODEL, Device, Split
from trapcount.core.errors import LabelError
from trapcount.core.regions import Region
from trapcount.core.settings import validated
from trapcount.counter import Counter
from trapcount.data import read_data
from trapcount.detect.model import (
    FINDER_FILE,
    Model,
    finder_network,
    model_files,
)
from trapcount.detect.settings import ModelSettings
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.report import curve_charts, write_report
from trapcount.evaluate.run import LOW_SCORE, Evaluation, predict
from trapcount.labels.check import class_problems
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.screen import readable
from trapcount.labels.split import with_splits
from trapcount.train import finder, run
from trapcount.train.deploy import Learned, deploy
from trapcount.train.detector import TorchNetwork, fitted, train_detector
from trapcount.train.export import write_settings
from trapcount.train.loop import Report, Schedule
from trapcount.train.machine import Machine
from trapcount.train.plan import plan, region_for
from trapcount.train.progress import showing
from trapcount.train.sampler import Sampler
from trapcount.train.start import chosen_recipe
from trapcount.train.tracking import Tracker

EPOCH_PHOTOS, FINAL_PHOTOS = 150, 1000
"""The most validation photos scored after an epoch, and at the end."""
FINDER_SHARE = 0.25
"""Of a time budget, where a finder is trained too."""


def train(
    data: str | Path,
    out: str | Path,
    *,
    arch: str | None = None,
    start: str | Path | None = None,
    classes: Sequence[str] | None = None,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    card_class: str | None = None,
    group: str | None = None,
    seed: int = 0,
    skip_bad: bool = False,
    mlflow: str | None = None,
    resume: bool = False,
    device: Device | None = None,
    say: Callable[[str], None] = print,
) -> Evaluation | None:
    """Train a model into the folder ``out``; the arguments are those of ``trapcount train``.

    Returns its evaluation on the validation photos; None in the other processes of a DDP run.
    """
    began, out, machine = time.monotonic(), Path(out), Machine.choose(device)
    changes = {**(settings or {}), **({"start": str(start)} if start else {})}
    arch, recipe = chosen_recipe(arch, changes)
    asked = {
        "arch": arch,
        "recipe": recipe,
        "classes": classes or None,
        "card_class": card_class,
        "minutes": minutes,
        "epochs_given": "epochs" in changes,
        "seed": seed,
        "group": group,
        "skip_bad": skip_bad,
        "mlflow": mlflow,
    }
    job = validated(run.Job, asked)
    job = machine.leaders(run.begin(job, out, resume) if machine.leads else job)
    training = _Training(job, out, machine, say if machine.leads else lambda _: None, began)
    return training.run(Path(data))


@dataclass
class _Training:
    job: run.Job
    out: Path
    machine: Machine
    say: Callable[[str], None]
    began: float

    def run(self, data: Path) -> Evaluation | None:
        everything = self._read(data)
        dataset = self._insects(everything)
        if not self.machine.leads:
            self._learn(everything, dataset, None)
            return None
        run.record_split(dataset, self.out, resumed=self.job.mlflow_run is not None)
        tracker = Tracker(self.out, self.job.mlflow, self.job.mlflow_run)
        self.job = self.job.model_copy(update={"mlflow_run": tracker.run_id})
        self.job.save(self.out)
        try:
            evaluation = self._finish(self._learn(everything, dataset, tracker), dataset, tracker)
        except BaseException as error:
            tracker.end("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
        tracker.end("FINISHED")
        self.say(tracker.how_to_open())
        return evaluation

    def _read(self, data: Path) -> Dataset:
        dataset = readable(read_data(data, skip_bad=self.job.skip_bad), self.job.skip_bad)
        recipe = self.job.recipe
        shares: dict[Split, float] = {"valid": recipe.valid_share, "test": recipe.test_share}
        dataset, how = with_splits(dataset, shares, self.job.seed, self.job.group)
        sizes = [len(dataset.part(split)) for split in ("train", "valid", "test")]
        self.say("{} training, {} validation and {} test photos, split {}.".format(*sizes, how))
        if serious := [problem for problem in dataset.problems if problem.level != "mended"]:
            self.say(f"{len(serious)} label problems; the first: {serious[0]}")
        return dataset

    def _insects(self, dataset: Dataset) -> Dataset:
        card = self.job.card_class and dataset.class_named(self.job.card_class)
        present = [name for name, count in dataset.class_counts().items() if count and name != card]
        dataset = dataset.with_classes(self.job.classes or present)
        for split in ("train", "valid"):
            if not any(len(photo.labels) for photo in dataset.part(split)):
                raise LabelError(
                    f"No photo of the {split} split has a box of {', '.join(dataset.classes)}."
                )
        for problem in class_problems(dataset):
            self.say(f"Note: {problem.message}.")
        return dataset

    def _schedule(self, steps: int, share: float, name: str) -> Schedule:
        """A budget alone sets the run's length. A resumed stage keeps the seconds that it had."""
        job, seconds = self.job, math.inf
        if job.minutes:
            # Leave time to export the model.
            left = 60 * job.minutes - min(30, 15 * job.minutes) - (time.monotonic() - self.began)
            seconds = job.stage_seconds.get(name, max(1.0, share * left))
            self.job = job.model_copy(
                update={"stage_seconds": {**job.stage_seconds, name: seconds}}
            )
            if self.machine.leads:
                self.job.save(self.out)
        by_budget = job.minutes and not job.epochs_given
        epochs, patience = (
            (math.inf,) * 2 if by_budget else (job.recipe.epochs, job.recipe.patience)
        )
        return Schedule(steps, epochs, seconds, patience, job.seed)

    def _finder(self, everything: Dataset, photos: list[LabelledPhoto]) -> bool:
        """Put a trap finder into the model's folder if the model should have one."""
        recipe, bundled = self.job.recipe, Model.load(DEFAULT_MODEL)
        if recipe.finder == "none":
            return False
        if self.job.card_class:
            cards = everything.with_classes([self.job.card_class]).part("train")
        elif not finder.suits(photos, bundled):
            return False
        elif recipe.finder == "yolov5s":
            self.say("No --card-class: the card boxes are model-labelled by the bundled finder.")
            cards = finder.model_labelled_cards(photos, bundled)
        else:
            if self.machine.leads:
                shutil.copyfile(bundled.folder / FINDER_FILE, self.out / FINDER_FILE)
            return True
        self.say("Training the trap finder.")
        schedule, checkpoint = (
            self._schedule(1, FINDER_SHARE, "finder"),
            self.out / run.FOLDER / "finder.safetensors",
        )
        with showing(self.say) as show:
            finder.train_finder(cards, recipe, schedule, checkpoint, self.out, self.say, show)
        return True

    def _learn(self, everything: Dataset, dataset: Dataset, tracker: Tracker | None) -> Learned:
        photos, recipe = dataset.part("train"), self.job.recipe
        uses_finder = self._finder(everything, photos)
        settings = ModelSettings(
            classes=dataset.classes,
            min_score=0.3,
            uses_finder=uses_finder,
            finder_kind="boxes" if recipe.finder == "yolov5s" else "map",
            merging=recipe.merging,
            left_out=tuple(name for name in everything.classes if name not in dataset.classes),
        )
        bundled = Model.load(DEFAULT_MODEL)
        own_finder = finder_network(self.out, settings) if self.machine.leads else None
        model = Model(self.out, settings, bundled.detector, own_finder)
        cards: list[list[Region]] = self.machine.leaders(
            finder.cards_in(photos, model) if own_finder else [[]] * len(photos)
        )
        scaled, scaling, tiling = plan(photos, list(map(region_for, photos, cards)), recipe)
        recipe = fitted(recipe, scaled)
        origin = {
            "network": self.job.arch,
            "layout": recipe.network.model_dump(mode="json"),
            "trapcount": version("trapcount"),
            "photos": len(photos),
        }
        settings = settings.model_copy(
            update={"scaling": scaling, "tiling": tiling, "origin": origin}
        )
        self.say(
            f"{'Cards' if uses_finder else 'Photos'} are seen at {scaling.pixels / 1e6:.2f} MP, "
            f"in {tiling.kind} of {tiling.size} px. "
            f"Training on {self.machine.processes} x {self.machine.device.type}."
        )
        valid = _spread(dataset.part("valid"), EPOCH_PHOTOS)

        def validate(network: nn.Module) -> dict[str, float]:
            now = replace(model, settings=settings, detector=TorchNetwork(network))
            return self._score(now, valid, workers=1).overall()

        if tracker:
            asked = self.job.model_dump(include={"arch", "minutes", "seed"})
            tracker.settings(
                asked | recipe.flat() | {"classes": dataset.classes, "pixels": scaling.pixels}
            )
        sampler = Sampler(scaled, recipe, settings)
        schedule = self._schedule(sampler.epoch_steps(), 1, "detector")
        checkpoint = self.out / run.FOLDER / "detector.safetensors"
        with showing(self.say) as show:

            def report(report: Report) -> None:
                if tracker and report.figures:
                    tracker.figures(report.figures, report.epoch)
                show(report)

            network = train_detector(sampler, schedule, checkpoint, self.say, report, validate)
        return Learned(network, settings, sampler)

    def _score(
        self, model: Model, photos: list[LabelledPhoto], workers: int | None = None
    ) -> Scores:
        """At the threshold with the best F1."""
        results = predict(Counter(model, min_score=LOW_SCORE, workers=workers), photos)
        return Scores.of(photos, [result.detections for result in results], model.settings.classes)

    def _finish(self, learned: Learned, dataset: Dataset, tracker: Tracker) -> Evaluation:
        valid = _spread(dataset.part("valid"), FINAL_PHOTOS)
        settings, evaluation = deploy(learned, valid, self.out, self.job.seed)
        figures = evaluation.scores.overall()
        measured = {"min_score": evaluation.scores.min_score, "count_error": figures["count_error"]}
        write_settings(settings.model_copy(update=measured), self.out)
        tracker.figures({f"final_{name}": value for name, value in figures.items()})
        report = write_report(evaluation, self.out)
        tracker.files(None, [report])
        for name, chart in curve_charts(evaluation.scores).items():
            tracker.text(f"curves/{name}.svg", chart)
        tracker.files("model", model_files(self.out))
        self.say(
            f"On {len(valid)} validation photos: mAP50 {figures['map50']:.3f}, "
            f"count error {figures['count_error']:.0%} "
            f"at the threshold {evaluation.scores.min_score}."
        )
        self.say(f"Report: {report}\nCount with it: trapcount count PHOTOS --model {self.out}")
        return evaluation


def _spread(photos: list[LabelledPhoto], most: int) -> list[LabelledPhoto]:
    return photos[:: math.ceil(len(photos) / most)]
