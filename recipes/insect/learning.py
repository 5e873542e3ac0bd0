"""The recipe's training runs. Each resumes from its checkpoint, and returns at once if done."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from recipes.insect import judging, sources
from recipes.insect.crops import Crops
from recipes.insect.cutouts import cut_out
from recipes.insect.insect_scenes import DETECTOR_MIX, JUDGE_MIX, InsectScenes
from recipes.insect.moths import drawn_moth
from recipes.insect.slimming import slimmed
from recipes.insect.stock import Stock
from recipes.insect.trap_scenes import TrapScenes
from recipes.insect.twins import twin_batch, twin_loss
from trapcount.detect.model import FINDER_WEIGHTS_FILE, WEIGHTS_FILE
from trapcount.networks.findernet import FinderNet
from trapcount.networks.judgenet import JudgeNet
from trapcount.networks.trapnet import TrapNet
from trapcount.networks.weights import read_tensors, write_tensors
from trapcount.train.loop import Schedule, fit
from trapcount.train.loss_finder import finder_loss
from trapcount.train.progress import showing
from trapcount.train.settings import Optimiser

EPOCH_STEPS = 250
FINDER_BATCH, DETECTOR_BATCH = 16, 12
FROM_IMAGENET, FROM_MODEL = 2e-3, 8e-4
"""Peak learning rates."""


@dataclass
class Run:
    data: Path
    work: Path
    start: Path | None
    """A model folder whose finder and detector are trained further. None starts from ImageNet."""
    left_out: Collection[str] = ()

    @cached_property
    def stock(self) -> Stock:
        return Stock(self.data, self.work / "everyday", self.left_out)

    def finder(self, steps: int) -> FinderNet:
        def learn() -> nn.Module:
            network, rng = FinderNet(), np.random.default_rng(0)
            if self.start:
                network.load_state_dict(read_tensors(self.start / FINDER_WEIGHTS_FILE))
            else:
                network.backbone.load_imagenet()
            trays = Crops(sources.labelled(self.data / "light-tray" / "train"), 0.5)
            moths = cut_out(trays.pyramids, 30, solid=True) + [drawn_moth(rng) for _ in range(200)]
            scenes = TrapScenes(self.data, self.work / "everyday", moths)
            batch = partial(scenes.batch, size=FINDER_BATCH)
            return self._fit(network, batch, finder_loss, steps, "finder")

        return self._once(FinderNet(), learn, "finder")

    def detector(self, steps: int) -> TrapNet:
        def learn() -> nn.Module:
            scenes, rng = InsectScenes(self.stock, DETECTOR_MIX, 0.1), np.random.default_rng(0)
            network = TrapNet(1, "slim" if self.start else "small")
            if self.start:
                network.load_state_dict(read_tensors(self.start / WEIGHTS_FILE))
            else:
                network.backbone.load_imagenet()
                pictures = np.stack([scenes.scene(rng).pixels for _ in range(32)])
                network = slimmed(network, torch.from_numpy(pictures).permute(0, 3, 1, 2).float())
            batch = partial(twin_batch, scenes=scenes, size=DETECTOR_BATCH)
            return self._fit(network, batch, twin_loss, steps, "detector")

        return self._once(TrapNet(1, "slim"), learn, "detector")

    def judge(self, detector: TrapNet, candidates: int, steps: int) -> JudgeNet:
        def learn() -> nn.Module:
            scenes, each = (
                InsectScenes(self.stock, JUDGE_MIX, 0.3),
                candidates // len(judging.GRIDS),
            )
            banks = [judging.lessons(scenes, detector, grid, each) for grid in judging.GRIDS]
            return judging.train_judge(banks, steps)

        return self._once(JudgeNet(), learn, "judge")

    def _file(self, name: str) -> str:
        return "-without-".join([name, *self.left_out]) + ".safetensors"

    def _once(self, network, learn: Callable[[], nn.Module], name: str):
        path = self.work / self._file(name)
        if not path.exists():
            write_tensors(learn().state_dict(), path)
        network.load_state_dict(read_tensors(path))
        return network.eval()

    def _fit(self, network: nn.Module, batch, loss, steps: int, name: str) -> nn.Module:
        schedule = Schedule(EPOCH_STEPS, steps / EPOCH_STEPS)
        optimiser = Optimiser(learning_rate=FROM_MODEL if self.start else FROM_IMAGENET)
        checkpoint = self.work / "checkpoints" / self._file(name)
        with showing() as show:
            return fit(network, batch, loss, optimiser, schedule, checkpoint, show)
