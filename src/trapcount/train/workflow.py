"""From a folder of labelled photos to a model folder: the steps of a run, in order."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from trapcount.core.choices import Device
from trapcount.core.regions import Region
from trapcount.core.settings import validated
from trapcount.counter import Counter
from trapcount.detect.model import Model
from trapcount.detect.settings import ModelSettings
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.report import write_report
from trapcount.evaluate.run import LOW_SCORE, Evaluation, predict, spread
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.train import budget, closing
from trapcount.train.cards import cards_in, with_finder
from trapcount.train.deploy import Trained, deploy, scoring_passes
from trapcount.train.detector import TorchNetwork, fitted, started, train_detector
from trapcount.train.labelled import insects_of, read_and_split
from trapcount.train.loop import Report
from trapcount.train.machine import Machine
from trapcount.train.plan import plan, region_for
from trapcount.train.progress import print_now, showing
from trapcount.train.run import Job, Run, begin, record_split
from trapcount.train.sampler import Sampler
from trapcount.train.settings import setting_name
from trapcount.train.start import chosen_recipe, start_name
from trapcount.train.tracking import Tracker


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
    say: Callable[[str], None] = print_now,
) -> Evaluation | None:
    """Train a model into the folder ``out``; the arguments are those of ``trapcount train``.

    Returns its evaluation on the validation photos; None in the other processes of a DDP run.
    """
    began, out, machine = time.monotonic(), Path(out), Machine.choose(device)
    changes = {setting_name(name): value for name, value in (settings or {}).items()}
    changes |= {"start": str(start)} if start else {}
    arch, recipe = chosen_recipe(arch, changes)
    if card_class and recipe.finder == "none" and "finder" not in changes:
        recipe = recipe.changed({"finder": "auto"})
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
    job = validated(Job, asked)
    job = machine.leaders(begin(job, out, resume) if machine.leads else job)
    run = Run(job, out, machine, say if machine.leads else lambda _: None, began)
    everything = read_and_split(Path(data), run)
    insects = insects_of(everything, run)
    if not machine.leads:
        _learn(run, everything, insects, None)
        return None
    record_split(insects, out, resumed=job.mlflow_run is not None)
    with Tracker(out, job.mlflow, job.mlflow_run) as tracker:
        run.remember(mlflow_run=tracker.run_id)
        valid, test = deploy(_learn(run, everything, insects, tracker), insects, run)
        report = write_report(valid, out)
        tracker.outcome(valid, test, out, report)
    for scored, split in ((valid, insects.part("valid")), (test, insects.part("test"))):
        if scored:
            say(closing.figures(scored, len(split)))
    if job.minutes and (took := (time.monotonic() - began) / 60) > 1.1 * job.minutes:
        say(f"This took {took:.1f} minutes: reading and scoring the photos did not fit in less.")
    say(f"Report: {report}\n{closing.verdict(test or valid, out)}\n{tracker.how_to_open()}")
    return valid


def _learn(run: Run, everything: Dataset, insects: Dataset, tracker: Tracker | None) -> Trained:
    settings = ModelSettings(
        classes=insects.classes,
        min_score=0.3,
        uses_finder=False,
        merging=run.job.recipe.merging,
        left_out=tuple(name for name in everything.classes if name not in insects.classes),
    )
    finder = with_finder(run, everything, insects, settings)
    sampler = _planned(run, insects.part("train"), finder.model)
    model, valid = replace(finder.model, settings=sampler.settings), insects.part("valid")
    if tracker:
        asked = run.job.model_dump(include={"arch", "minutes", "seed"}) | sampler.recipe.flat()
        pixels = sampler.settings.scaling.pixels
        tracker.settings(asked | {"classes": insects.classes, "pixels": pixels})
    network = started(sampler, run, "detector")
    if run.job.minutes and run.machine.leads and not run.job.pace:
        run.remember(pace=_pace(network.eval(), model, valid))
    passes = scoring_passes(sampler.recipe, insects)
    scoring = budget.scoring(run, passes, len(valid))
    schedule = budget.schedule(run, "detector", sampler.epoch_steps(), kept=scoring.seconds)

    def validate(network: nn.Module) -> dict[str, float]:
        return _scores(network, model, spread(valid, scoring.epoch_photos)).overall()

    with showing(run.say) as show:

        def report(report: Report) -> None:
            if tracker and report.figures:
                tracker.figures(report.figures, report.epoch)
            show(report)

        checkpoint, check = run.checkpoint("detector"), validate if scoring.epoch_photos else None
        network = train_detector(network, sampler, schedule, checkpoint, report, check)
    return Trained(network, sampler, scoring.final_photos, finder.figures)


def _planned(run: Run, photos: list[LabelledPhoto], model: Model) -> Sampler:
    """Settle scale, tiling and anchors for the traps that the ``model``'s finder sees."""
    cards: list[list[Region]] = run.machine.leaders(
        cards_in(photos, model) if model.finder else [[]] * len(photos)
    )
    scaled, scaling, tiling = plan(photos, list(map(region_for, photos, cards)), run.job.recipe)
    recipe = fitted(run.job.recipe, scaled)
    origin = {
        "network": run.job.arch,
        "layout": recipe.network.model_dump(mode="json"),
        "trapcount": version("trapcount"),
        "started_from": start_name(recipe.start),
        "photos": len(photos),
    }
    settled = {"scaling": scaling, "tiling": tiling, "origin": origin}
    sampler = Sampler(scaled, recipe, model.settings.model_copy(update=settled))
    run.say(f"Training on {run.machine.processes} x {run.machine.device.type}. {sampler.summary()}")
    return sampler


def _scores(network: nn.Module, model: Model, photos: list[LabelledPhoto]) -> Scores:
    """At the least score with the best F1."""
    counter = Counter(
        replace(model, detector=TorchNetwork(network)), min_score=LOW_SCORE, workers=1
    )
    found = [result.detections for result in predict(counter, photos)]
    return Scores.of(photos, found, model.settings.classes)


def _pace(network: nn.Module, model: Model, photos: list[LabelledPhoto]) -> float:
    """The seconds that scoring a photo takes on the CPU, where the export will be scored."""
    TorchNetwork(network)(np.zeros((64, 64, 3), np.uint8))  # The first call is slow.
    began = time.monotonic()
    _scores(network, model, [photos[len(photos) // 2]])
    return max(time.monotonic() - began, 0.001)
