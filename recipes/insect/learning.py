"""The recipe's training runs. Each resumes from its checkpoint, and returns at once if done."""

import math
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from recipes.insect import judging, sources
from recipes.insect.crops import Crops
from recipes.insect.cutouts import cut_out
from recipes.insect.insect_scenes import DETECTOR_MIX, JUDGE_MIX, InsectScenes
from recipes.insect.moths import drawn_moth
from recipes.insect.slimming import slimmed
from recipes.insect.stock import Stock
from recipes.insect.trap_scenes import TrapScenes
from recipes.insect.twins import twin_batch, twin_loss
from trapcount.networks.findernet import FinderNet
from trapcount.networks.judgenet import JudgeNet
from trapcount.networks.trapnet import TrapNet
from trapcount.networks.weights import read_tensors, write_tensors
from trapcount.train.loop import Schedule, fit
from trapcount.train.loss_finder import finder_loss
from trapcount.train.progress import showing
from trapcount.train.settings import Optimiser

EPOCH_STEPS = 250
FINDER_BATCH, DETECTOR_BATCH = 16, 48


class Detectors(nn.Module):
    """Both learn from the same batches, since making scenes is what keeps a GPU waiting."""

    def __init__(self) -> None:
        super().__init__()
        self.slim, self.large = TrapNet(1, "slim"), TrapNet(1, "large")

    def forward(self, images: Tensor) -> dict[str, list[Tensor]]:
        return {name: network(images) for name, network in self.named_children()}

    @staticmethod
    def loss(outputs: dict[str, list[Tensor]], targets: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: sum(twin_loss(maps, targets).values()) for name, maps in outputs.items()}


@dataclass
class Run:
    data: Path
    work: Path
    left_out: Collection[str] = ()

    @cached_property
    def stock(self) -> Stock:
        return Stock(self.data, self.work / "everyday", self.left_out)

    @property
    def loaders(self) -> int:
        return cv2.getNumberOfCPUs() - 1

    def finder(self, steps: int) -> FinderNet:
        def learn(network: FinderNet) -> nn.Module:
            rng = np.random.default_rng(0)
            network.backbone.load_imagenet()
            trays = Crops(sources.labelled(self.data / "light-tray" / "train"), 0.5)
            moths = cut_out(trays.pyramids, 30, solid=True) + [drawn_moth(rng) for _ in range(200)]
            scenes = TrapScenes(self.data, self.work / "everyday", moths)
            batch = partial(scenes.batch, size=FINDER_BATCH)
            return self._fit(network, batch, finder_loss, "finder", steps)

        return self._once(FinderNet, learn, "finder")

    def detectors(self, steps: int, minutes: float) -> Detectors:
        def learn(both: Detectors) -> nn.Module:
            rng, scenes = np.random.default_rng(0), InsectScenes(self.stock, DETECTOR_MIX, 0.1)
            small = TrapNet(1, "small")
            for network in (small, both.large):
                network.backbone.load_imagenet()
            pictures = np.stack([scenes.scene(rng).pixels for _ in range(32)])
            both.slim = slimmed(small, torch.from_numpy(pictures).permute(0, 3, 1, 2).float())
            batch = partial(twin_batch, scenes=scenes, size=DETECTOR_BATCH)
            return self._fit(both, batch, both.loss, "detectors", steps, 60 * minutes)

        return self._once(Detectors, learn, "detectors")

    def judge(self, detector: TrapNet, candidates: int, steps: int) -> JudgeNet:
        def learn(judge: JudgeNet) -> nn.Module:
            scenes = InsectScenes(self.stock, JUDGE_MIX, 0.3)
            each = candidates // len(judging.GRIDS)
            banks = [
                judging.lessons(scenes, detector, grid, each, self.loaders)
                for grid in judging.GRIDS
            ]
            return judging.train_judge(judge, banks, steps)

        return self._once(JudgeNet, learn, "judge")

    def _file(self, name: str) -> str:
        return "-without-".join([name, *self.left_out]) + ".safetensors"

    def _once(self, build: Callable[[], nn.Module], learn: Callable, name: str):
        torch.manual_seed(0)
        path, network = self.work / self._file(name), build()
        if not path.exists():
            write_tensors(learn(build()).state_dict(), path)
        network.load_state_dict(read_tensors(path))
        return network.eval()

    def _fit(
        self, network: nn.Module, batch, loss, name: str, steps: int, seconds: float = math.inf
    ) -> nn.Module:
        torch.backends.cudnn.benchmark = True
        seed = zlib.crc32(name.encode())
        schedule = Schedule(EPOCH_STEPS, steps / EPOCH_STEPS, seconds, seed=seed)
        checkpoint = self.work / "checkpoints" / self._file(name)
        with showing() as show:
            return fit(
                network, batch, loss, Optimiser(), schedule, checkpoint, show, None, self.loaders
            )
