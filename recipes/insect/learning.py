"""The recipe's two training runs. Each resumes from its checkpoint, and returns at once if done."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from recipes.insect import sources
from recipes.insect.crops import Crops
from recipes.insect.cutouts import cut_out
from recipes.insect.insect_scenes import InsectScenes
from recipes.insect.moths import drawn_moth
from recipes.insect.slimming import slimmed
from recipes.insect.stock import Stock
from recipes.insect.team import Team, TeamLoss, team_batch
from recipes.insect.trap_scenes import TrapScenes
from trapcount.networks.findernet import FinderNet
from trapcount.networks.trapnet import TrapNet
from trapcount.networks.weights import read_tensors, write_tensors
from trapcount.train.loop import Schedule, fit
from trapcount.train.loss_finder import finder_loss
from trapcount.train.machine import Machine
from trapcount.train.progress import showing
from trapcount.train.settings import Optimiser

EPOCH_STEPS = 500


@dataclass(frozen=True)
class Run:
    data: Path
    work: Path
    steps: int
    batch: int
    loaders: int
    seconds: float = math.inf

    def finder(self) -> FinderNet:
        def learn(network: FinderNet) -> FinderNet:
            network.backbone.load_imagenet()
            trays = Crops(sources.labelled(self.data / "light-tray" / "train"), 0.5)
            rng = np.random.default_rng(0)
            insects = cut_out(trays.pyramids, 30, solid=True) + [
                drawn_moth(rng) for _ in range(200)
            ]
            scenes = TrapScenes(self.data, self.work / "everyday", insects)
            return self._fit(network, partial(scenes.batch, size=self.batch), finder_loss, "finder")

        return self._once(FinderNet(), learn, "finder")

    def team(self, left_out: Collection[str] = ()) -> Team:
        name = "-without-".join(["team", *left_out])

        def learn(team: Team) -> Team:
            scenes = InsectScenes(Stock(self.data, self.work / "everyday", left_out))
            rng, small, machine = np.random.default_rng(0), TrapNet(1), Machine.detect()
            team.large.backbone.load_imagenet()
            small.backbone.load_imagenet()
            pictures = np.stack([scenes.scene(rng).pixels for _ in range(32)])
            team.slim = slimmed(small, torch.from_numpy(pictures).permute(0, 3, 1, 2).float())
            batch = partial(team_batch, scenes=scenes, size=self.batch)
            return self._fit(team, batch, TeamLoss(team, machine.device, machine.half), name)

        return self._once(Team(TrapNet(1, "large"), TrapNet(1, "slim")), learn, name)

    def _once(self, network, learn, name: str):
        path = self.work / f"{name}.safetensors"
        if not path.exists():
            write_tensors(learn(network).state_dict(), path)
        network.load_state_dict(read_tensors(path))
        return network.eval()

    def _fit(self, network, batch, loss, name: str):
        torch.backends.cudnn.benchmark = True
        schedule = Schedule(EPOCH_STEPS, self.steps / EPOCH_STEPS, self.seconds)
        checkpoint = self.work / "checkpoints" / f"{name}.safetensors"
        with showing() as show:
            return fit(
                network, batch, loss, Optimiser(), schedule, checkpoint, show, None, self.loaders
            )
