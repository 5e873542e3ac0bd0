"""The training loop: schedule, time budget, validation, early stopping and checkpoints."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from trapcount.core.errors import TrapcountError
from trapcount.networks.weights import read_tensors, write_tensors
from trapcount.train.batch import Batch, stream
from trapcount.train.learner import Learner, Loss, under
from trapcount.train.machine import Machine
from trapcount.train.patch import Rng
from trapcount.train.settings import Optimiser

Validate = Callable[[nn.Module], dict[str, float]]
"""From a network to its figures, with ``map50`` and ``map50_95`` among them."""
WARM_UP_STEPS = 200
SAVE_SECONDS = 120
VALIDATION_SHARE = 0.08
"""Under a time budget, epochs go unvalidated when validating would take more of it than this."""
UNVALIDATED_START, LEAST_LEARNING = 0.2, 0.7
"""Shares of a time budget: before the first validation, and what slow ones leave for learning."""


@dataclass(frozen=True)
class Schedule:
    """The learning rate falls to its end by whichever comes first: the epochs or the seconds."""

    epoch_steps: int
    epochs: float = math.inf
    seconds: float = math.inf
    patience: float = math.inf
    seed: int = 0


@dataclass
class Position:
    step: float = 0
    seconds: float = 0
    best_merit: float = -1
    best_epoch: float = 0
    finished: float = 0


class Report(NamedTuple):
    epoch: int
    done: float
    """The share of the run that is over."""
    seconds_left: float
    figures: dict[str, float]
    """Mean losses, and validation figures if there are new ones. Empty within an epoch."""


def learning_rate(step: int, done: float) -> float:
    """As a share of the peak: a short rise, then a cosine down to a hundredth."""
    warmth = min(1.0, max((step + 1) / WARM_UP_STEPS, done / 0.1))
    return warmth * (0.01 + 0.99 * (1 + math.cos(math.pi * done)) / 2)


def fit(
    network: nn.Module,
    make_batch: Callable[[Rng], Batch],
    loss: Loss,
    optimiser: Optimiser,
    schedule: Schedule,
    checkpoint: Path,
    report: Callable[[Report], None],
    validate: Validate | None = None,
    loaders: int | None = None,
) -> nn.Module:
    """Train, continuing from ``checkpoint`` if it exists.

    Returns the averaged network: the best that ``validate`` saw, or else the last.
    """
    machine = Machine.detect()
    learner = Learner(network, loss, optimiser, machine)
    at, best = Position(), dict[str, Tensor]()
    if saved := machine.leaders(read_tensors(checkpoint) if checkpoint.exists() else {}):
        learner.restore(saved)
        at, best = (
            Position(**{k: v.item() for k, v in under("at", saved).items()}),
            under("best", saved),
        )
    loaders = machine.loaders if loaders is None else loaders
    seed = [schedule.seed, machine.rank] if machine.rank else [schedule.seed]
    batches = stream(make_batch, seed, int(at.step), 0 if at.finished else loaders)
    started, saved_at = time.monotonic() - at.seconds, at.seconds
    budget = schedule.seconds
    validate_at = UNVALIDATED_START * budget if budget < math.inf else 0.0
    losses: dict[str, list[float]] = defaultdict(list)

    def share_done() -> float:
        at.seconds = time.monotonic() - started
        by_steps = at.step / (schedule.epoch_steps * schedule.epochs)
        return machine.leaders(min(1.0, max(by_steps, at.seconds / budget)))

    done = share_done()
    while not at.finished:
        step = int(at.step)
        for name, value in learner.learn(next(batches), step, learning_rate(step, done)).items():
            if not math.isfinite(value):
                raise TrapcountError(
                    "Training diverged: start again with a lower optimiser.learning_rate."
                )
            losses[f"{name}_loss"].append(value)
        at.step += 1
        done, epoch = share_done(), math.ceil(at.step / schedule.epoch_steps)
        figures = {}
        if machine.leads and (done == 1 or at.step % schedule.epoch_steps == 0):
            figures = {name: sum(values) / len(values) for name, values in losses.items()}
            losses.clear()
            at.finished = done == 1
            if validate and (at.finished or at.seconds >= validate_at):
                figures |= validate(learner.average)
                if (merit := figures["map50"] + figures["map50_95"]) >= at.best_merit:
                    at.best_epoch = epoch if merit > at.best_merit or merit == 0 else at.best_epoch
                    at.best_merit = merit
                    best = {
                        name: part.clone() for name, part in learner.average.state_dict().items()
                    }
                at.finished = at.finished or epoch - at.best_epoch >= schedule.patience
                if budget < math.inf:
                    took = time.monotonic() - started - at.seconds
                    validate_at = at.seconds + took / VALIDATION_SHARE
                    # The last validation, and scoring the export, must fit in the budget too.
                    budget = max(schedule.seconds - 2 * took, LEAST_LEARNING * schedule.seconds)
        if machine.leads:
            if figures or at.seconds > saved_at + SAVE_SECONDS:
                _save(checkpoint, learner, at, best)
                saved_at = at.seconds
            report(Report(epoch, done, at.seconds * (1 - done) / max(done, 1e-9), figures))
        at.finished = machine.leaders(at.finished)
    if best:
        learner.average.load_state_dict(best)
    return learner.average.cpu()


def _save(path: Path, learner: Learner, at: Position, best: dict[str, Tensor]) -> None:
    """One file, so that the best model and its merit cannot part in a crash."""
    numbers = {
        f"at.{f.name}": torch.tensor(getattr(at, f.name), dtype=torch.float64) for f in fields(at)
    }
    write_tensors(
        learner.state() | numbers | {f"best.{name}": part for name, part in best.items()}, path
    )
