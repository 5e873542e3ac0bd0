"""Training the judge. The frozen backbone sees each candidate once, before the head learns."""

from collections.abc import Callable

import numpy as np
import torch

from recipes.insect.candidates import Candidates, candidates, judge_loss, known_boxes
from recipes.insect.insect_scenes import InsectScenes
from trapcount.detect.backbone import Backbone
from trapcount.networks.judgenet import JudgeNet
from trapcount.networks.trapnet import TrapNet
from trapcount.train.batch import stream
from trapcount.train.loop import learning_rate
from trapcount.train.machine import Machine
from trapcount.train.patch import Rng

GRIDS = (4, 6)
"""Patches along a crop's side. One judge learns both, and a model's settings choose."""
SCENES_AT_ONCE, BATCH = 8, 192
STEPS_PER_UNIT = 8
"""Features are kept as signed bytes, in steps far finer than the 8-bit backbone's own error."""
FEATURE_DROPOUT = 0.25


def lessons(
    scenes: InsectScenes, detector: TrapNet, grid: int, count: int, loaders: int
) -> Candidates:
    """The detector's candidates as the backbone that counts will see them."""

    @torch.no_grad()
    def some(rng: Rng) -> Candidates:
        torch.default_generator.manual_seed(int(rng.integers(1 << 62)))
        patches = [scenes.scene(rng) for _ in range(SCENES_AT_ONCE)]
        images = torch.from_numpy(np.stack([p.pixels for p in patches])).permute(0, 3, 1, 2).float()
        known, kinds = map(torch.from_numpy, known_boxes(patches))
        found = candidates(images, detector(images)[0], known, kinds, grid)
        if not len(found.wanted):
            return some(rng)
        crops = found.crops.permute(0, 2, 3, 1).round().byte().numpy()
        features = STEPS_PER_UNIT * torch.from_numpy(Backbone.named("dinov2-small")(crops))
        return found._replace(crops=features.round().clamp(-127, 127).char())

    parts, made = [], stream(some, [grid], 0, loaders)
    while count > 0:
        parts.append([part.clone() for part in next(made)])  # a loader's tensors hold a file open
        count -= len(parts[-1][0])
    return Candidates(*map(torch.cat, zip(*parts, strict=True)))


def train_judge(
    judge: JudgeNet, banks: list[Candidates], steps: int, say: Callable[[str], None] = print
) -> JudgeNet:
    machine, losses = Machine.detect(), []
    device, half = machine.device, machine.half
    banks = [Candidates(*(part.to(device) for part in bank)) for bank in banks]
    optimiser = torch.optim.AdamW(judge.to(device).parameters(), weight_decay=0.05, fused=True)
    for step in range(steps):
        bank = banks[step % len(banks)]
        rows = torch.randint(len(bank.wanted), (BATCH,), device=device)
        batch = Candidates(*(part.index_select(0, rows) for part in bank))
        kept = torch.rand(BATCH, 1, batch.crops.shape[2], device=device) >= FEATURE_DROPOUT
        gains = (kept / (1 - FEATURE_DROPOUT) / STEPS_PER_UNIT).to(half or torch.float32)
        with torch.autocast(device.type, half, enabled=half is not None):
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
    return judge
