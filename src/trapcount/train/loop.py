"""The optimisation loop: schedule, mixed precision, weight averaging and checkpoints."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from trapcount.files import replacing
from trapcount.train.batch import Batch, stream
from trapcount.train.patch import Rng

Loss = Callable[[Any, dict[str, Tensor]], dict[str, Tensor]]


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 2e-3
    weight_decay: float = 0.03
    seed: int = 0
    workers: int = 1
    checkpoint_every: int = 250

    def rate(self, step: int) -> float:
        progress = step / self.steps
        warmth = min(1.0, (step + 1) / min(200, 0.1 * self.steps))
        return self.learning_rate * warmth * (0.01 + 0.99 * (1 + math.cos(math.pi * progress)) / 2)


def fit(
    network: nn.Module,
    make_batch: Callable[[Rng], Batch],
    loss: Loss,
    schedule: Schedule,
    checkpoint: Path,
    report: Callable[[str], None] = print,
) -> nn.Module:
    """Train, continuing from ``checkpoint`` if it exists. Returns the averaged network."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = copy.deepcopy(network).eval().requires_grad_(False)
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in learned if p.ndim > 1], "weight_decay": schedule.weight_decay},
            {"params": [p for p in learned if p.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    both = nn.ModuleDict({"network": network, "average": average})
    first = _restore(checkpoint, both, optimiser) if checkpoint.exists() else 0
    batches = stream(make_batch, [schedule.seed], first, schedule.workers)
    pairs = zip(average.state_dict().values(), network.state_dict().values(), strict=True)
    averaged, current = zip(*(pair for pair in pairs if pair[0].is_floating_point()), strict=True)
    half = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    started, sums = time.monotonic(), dict[str, float]()
    for step in range(first, schedule.steps):
        pixels, targets = next(batches)
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            output = network(pixels.to(device).permute(0, 3, 1, 2).float())
        losses = loss(output, {name: part.to(device) for name, part in targets.items()})
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(learned, 10.0, foreach=True)
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate(step)
        optimiser.step()
        torch._foreach_lerp_(averaged, current, max(0.001, 10 / (step + 10)))
        for name, value in losses.items():
            sums[name] = sums.get(name, 0) + value.item() / schedule.checkpoint_every
        if (step + 1) % schedule.checkpoint_every == 0 or step + 1 == schedule.steps:
            _save(checkpoint, both, optimiser, step + 1)
            pace = (time.monotonic() - started) / (step + 1 - first)
            figures = ", ".join(f"{name} {value:.3f}" for name, value in sums.items())
            left = pace * (schedule.steps - step - 1) / 60
            report(f"step {step + 1} of {schedule.steps}: {figures}; {left:.1f} min left")
            sums.clear()
    return average.cpu()


def _save(path: Path, both: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {**both.state_dict(), "step": torch.tensor(step)}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser.{index}.{name}": value for name, value in state.items()}
    with replacing(path) as draft:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, draft)


def _restore(path: Path, both: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    both.load_state_dict({name: tensors[name] for name in both.state_dict()})
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    state: dict[int, dict[str, Tensor]] = {}
    for name, value in tensors.items():
        if name.startswith("optimiser."):
            _, index, key = name.split(".")
            # The fused optimiser needs its moments laid out in memory like their parameter.
            laid_out = torch.empty_like(parameters[int(index)]).copy_(value) if value.ndim else value
            state.setdefault(int(index), {})[key] = laid_out
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(tensors["step"])
