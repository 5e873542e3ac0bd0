"""The two detectors and the judge learn side by side, from the same scenes.

The judge is shown what the detectors propose at that moment, so it meets their early, wild
mistakes as well as their last ones.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from recipes.insect.candidates import GRIDS, candidates, judge_loss, known_boxes
from recipes.insect.cutouts import INSECT
from recipes.insect.insect_scenes import InsectScenes
from recipes.insect.twins import twin_loss, twin_origins, twinned
from trapcount.networks.dinov2 import DinoV2
from trapcount.networks.judgenet import JudgeNet
from trapcount.networks.trapnet import TrapNet
from trapcount.train.batch import Batch
from trapcount.train.loss_trapnet import trapnet_batch
from trapcount.train.patch import Rng


class Team(nn.Module):
    def __init__(self, large: TrapNet, slim: TrapNet) -> None:
        super().__init__()
        self.large, self.slim, self.judge = large, slim, JudgeNet()

    def forward(self, images: Tensor) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        return images, self.large(images), self.slim(images)


def team_batch(rng: Rng, scenes: InsectScenes, size: int) -> Batch:
    patches, turns = twinned(rng, [scenes.scene(rng) for _ in range(size // 2)])
    batch = trapnet_batch(
        [replace(p, labels=p.labels[p.labels.classes == INSECT]) for p in patches]
    )
    known, kinds = known_boxes(patches)
    more = {"origins": twin_origins(turns, len(patches[0].pixels)), "known": known, "kinds": kinds}
    return batch._replace(targets=batch.targets | {k: torch.from_numpy(v) for k, v in more.items()})


class TeamLoss:
    def __init__(self, team: Team, device: torch.device, half: torch.dtype | None) -> None:
        self.judge, self.half = team.judge, half
        self.backbone = DinoV2.pretrained().to(device)

    def __call__(self, outputs: tuple, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        images, large, slim = outputs
        losses = {
            f"{name}_{part}": value
            for name, maps in (("large", large), ("slim", slim))
            for part, value in twin_loss(maps, targets).items()
        }
        half, grid = len(images) // 2, GRIDS[torch.randint(len(GRIDS), ())]
        maps = torch.cat([large[0][:half], slim[0][half:]]).detach()
        asked = candidates(images, maps, targets["known"], targets["kinds"], grid)
        with torch.autocast(images.device.type, self.half, enabled=self.half is not None):
            verdicts = self.judge(self.backbone(asked.crops), asked.sides)
        return losses | judge_loss(verdicts, asked)
