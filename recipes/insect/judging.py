"""Training the judge. The frozen backbone sees each candidate once, before the head learns."""

from collections.abc import Callable

import numpy as np
import torch

from recipes.insect.candidates import Candidates, candidates, judge_loss, known_boxes
from recipes.insect.insect_scenes import InsectScenes
from trapcount.detect.backbone import Backbone
from trapcount.networks.judgenet import JudgeNet
from trapcount.networks.trapnet import TrapNet
from trapcount.train.loop import learning_rate
from trapcount.train.machine import Machine

GRIDS = (4, 6)
"""Patches along a crop's side. One judge learns both, and a model's settings choose."""
SCENES_AT_ONCE, BATCH = 8, 96
STEPS_PER_UNIT = 8
"""Features are kept as signed bytes, in steps far finer than the 8-bit backbone's own error."""
FEATURE_DROPOUT = 0.25


@torch.no_grad()
def lessons(scenes: InsectScenes, detector: TrapNet, grid: int, count: int) -> Candidates:
    """The detector's candidates as the backbone that counts will see them."""
    rng, backbone = np.random.default_rng(grid), Backbone.named("dinov2-small")
    parts: list[Candidates] = []
    while sum(len(part.wanted) for part in parts) < count:
        patches = [scenes.scene(rng) for _ in range(SCENES_AT_ONCE)]
        images = torch.from_numpy(np.stack([p.pixels for p in patches])).permute(0, 3, 1, 2).float()
        known, kinds = map(torch.from_numpy, known_boxes(patches))
        found = candidates(images, detector(images)[0], known, kinds, grid)
        if len(found.wanted):
            crops = found.crops.permute(0, 2, 3, 1).round().byte().numpy()
            features = STEPS_PER_UNIT * torch.from_numpy(backbone(crops, torch.get_num_threads()))
            parts.append(found._replace(crops=features.round().clamp(-127, 127).char()))
    return Candidates(*map(torch.cat, zip(*parts, strict=True)))


def train_judge(
    banks: list[Candidates], steps: int, say: Callable[[str], None] = print
) -> JudgeNet:
    torch.manual_seed(0)
    judge, half, losses = JudgeNet(), Machine(torch.device("cpu")).half, []
    optimiser = torch.optim.AdamW(judge.parameters(), weight_decay=0.05, fused=True)
    for step in range(steps):
        bank = banks[step % len(banks)]
        rows = torch.randint(len(bank.wanted), (BATCH,))
        batch = Candidates(*(part.index_select(0, rows) for part in bank))
        kept = torch.rand(BATCH, 1, batch.crops.shape[2]) >= FEATURE_DROPOUT
        gains = (kept / (1 - FEATURE_DROPOUT) / STEPS_PER_UNIT).to(half or torch.float32)
        with torch.autocast("cpu", half, enabled=half is not None):
            verdicts = judge(batch.crops.to(gains.dtype).mul_(gains), batch.sides)
        loss = judge_loss(verdicts, batch)
        optimiser.zero_grad()
        sum(loss.values()).backward()
        torch.nn.utils.clip_grad_norm_(judge.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = 1e-3 * learning_rate(step, step / steps)
        optimiser.step()
        losses.append([part.item() for part in loss.values()])
        if len(losses) % 500 == 0:
            say(f"Judge, step {step + 1} of {steps}: losses {np.mean(losses[-500:], 0).round(3)}")
    return judge.eval()
