"""Training one detector on photos whose scale and tiling are settled."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from trapcount.core.boxes import Floats, Pixels, areas, as_boxes
from trapcount.detect.settings import ModelSettings
from trapcount.networks.build import build
from trapcount.networks.specs import AnchoredSpec, NetworkSpec
from trapcount.train.anchors import fitted_anchors
from trapcount.train.batch import Batch
from trapcount.train.export import Deployed
from trapcount.train.learner import Loss
from trapcount.train.loop import Report, Schedule, Validate, fit
from trapcount.train.loss_anchored import anchored_batch, anchored_loss
from trapcount.train.loss_trapnet import trapnet_batch, trapnet_loss
from trapcount.train.machine import Machine
from trapcount.train.patch import Rng
from trapcount.train.plan import Scaled, scaled_sides
from trapcount.train.sampler import Sampler
from trapcount.train.settings import Recipe
from trapcount.train.start import initialise

FEWEST_EPOCH_STEPS = 10


def fitted(recipe: Recipe, photos: Sequence[Scaled]) -> Recipe:
    """The recipe with its anchors fitted to the boxes."""
    if isinstance(recipe.network, AnchoredSpec) and recipe.network.refit_anchors:
        return recipe.changed({"network.anchors": fitted_anchors(scaled_sides(photos))})
    return recipe


def epoch_steps(recipe: Recipe, photos: Sequence[Scaled]) -> int:
    """The steps whose pictures add up to the area of all training photos."""
    shown = areas(as_boxes([item.rect for item in photos])) * [item.scale**2 for item in photos]
    pictures = np.maximum(1, shown / recipe.crop**2).sum()
    return max(FEWEST_EPOCH_STEPS, round(pictures / recipe.batch / Machine.detect().processes))


def _batch(rng: Rng, sampler: Sampler, spec: NetworkSpec) -> Batch:
    patches = sampler.patches(rng)
    return (
        anchored_batch(patches, spec) if isinstance(spec, AnchoredSpec) else trapnet_batch(patches)
    )


def train_detector(
    photos: Sequence[Scaled],
    recipe: Recipe,
    settings: ModelSettings,
    schedule: Schedule,
    checkpoint: Path,
    say: Callable[[str], None],
    report: Callable[[Report], None],
    validate: Validate | None = None,
) -> nn.Module:
    torch.manual_seed(schedule.seed)
    spec = recipe.network
    network = build(spec, len(settings.classes))
    if not checkpoint.exists():
        say(initialise(network, recipe.start, settings.classes))
    loss: Loss = (
        partial(anchored_loss, spec=spec) if isinstance(spec, AnchoredSpec) else trapnet_loss
    )
    make_batch = partial(_batch, sampler=Sampler(photos, recipe, settings), spec=spec)
    return fit(network, make_batch, loss, recipe.optimiser, schedule, checkpoint, report, validate)


class TorchNetwork:
    """A network in training, in the place of its ONNX export in the counting pipeline."""

    def __init__(self, network: nn.Module) -> None:
        self._deployed = Deployed(network)
        self._device = next(network.parameters()).device

    def __call__(self, pixels: Pixels, threads: int = 1) -> list[Floats]:
        with torch.inference_mode():
            outputs = self._deployed(torch.tensor(pixels[None], device=self._device))
        return [output[0].cpu().numpy() for output in outputs]
