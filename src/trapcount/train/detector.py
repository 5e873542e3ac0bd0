"""Training one detector on photos whose scale and tiling are settled."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import nn

from trapcount.core.boxes import Floats, Pixels
from trapcount.networks.build import build
from trapcount.networks.specs import AnchoredSpec, NetworkSpec
from trapcount.train.anchors import fitted_anchors
from trapcount.train.batch import Batch
from trapcount.train.export import Deployed
from trapcount.train.learner import Loss
from trapcount.train.loop import Report, Schedule, Validate, fit
from trapcount.train.loss_anchored import anchored_batch, anchored_loss
from trapcount.train.loss_trapnet import trapnet_batch, trapnet_loss
from trapcount.train.memory import memory_note
from trapcount.train.patch import Rng
from trapcount.train.plan import Scaled, scaled_sides
from trapcount.train.run import Run
from trapcount.train.sampler import Sampler
from trapcount.train.settings import Recipe
from trapcount.train.start import initialise


def fitted(recipe: Recipe, photos: Sequence[Scaled]) -> Recipe:
    """The recipe with its anchors fitted to the boxes."""
    if isinstance(recipe.network, AnchoredSpec) and recipe.network.refit_anchors:
        return recipe.changed({"network.anchors": fitted_anchors(scaled_sides(photos))})
    return recipe


def _batch(rng: Rng, sampler: Sampler, spec: NetworkSpec) -> Batch:
    patches = sampler.patches(rng)
    return (
        anchored_batch(patches, spec) if isinstance(spec, AnchoredSpec) else trapnet_batch(patches)
    )


def started(sampler: Sampler, run: Run, stage: str) -> nn.Module:
    """The recipe's network with its first weights, unless a checkpoint will bring them."""
    torch.manual_seed(run.job.seed)
    recipe, classes = sampler.recipe, sampler.settings.classes
    network = build(recipe.network, len(classes))
    if not run.checkpoint(stage).exists():
        run.say(initialise(network, recipe.start, classes))
    if run.machine.device.type == "cpu" and (note := memory_note(network, recipe)):
        run.say(note)
    return network


def train_detector(
    network: nn.Module,
    sampler: Sampler,
    schedule: Schedule,
    checkpoint: Path,
    report: Callable[[Report], None],
    validate: Validate | None = None,
) -> nn.Module:
    recipe, spec = sampler.recipe, sampler.recipe.network
    loss: Loss = (
        partial(anchored_loss, spec=spec) if isinstance(spec, AnchoredSpec) else trapnet_loss
    )
    make_batch = partial(_batch, sampler=sampler, spec=spec)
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
