"""A network with its optimiser and running average: one step of learning, and its whole state."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from trapcount.train.batch import Batch
from trapcount.train.machine import Machine
from trapcount.train.settings import Optimiser

Loss = Callable[[Any, dict[str, Tensor]], dict[str, Tensor]]


class Learner:
    def __init__(
        self, network: nn.Module, loss: Loss, settings: Optimiser, machine: Machine
    ) -> None:
        self.network = network.to(machine.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self._parallel, self._loss, self._machine = machine.parallel(network), loss, machine
        self._peak_rate = settings.learning_rate
        weights = [part for part in network.parameters() if part.ndim > 1]
        others = [part for part in network.parameters() if part.ndim <= 1]
        self._parameters = weights + others
        groups = [
            {"params": weights, "weight_decay": settings.weight_decay},
            {"params": others, "weight_decay": 0.0},
        ]
        self._optimiser: torch.optim.Optimizer = (
            torch.optim.AdamW(groups, betas=(settings.momentum, 0.999), fused=True)
            if settings.kind == "adamw"
            else torch.optim.SGD(groups, momentum=settings.momentum, nesterov=True, foreach=True)
        )
        self._scaler = torch.GradScaler(enabled=machine.half == torch.float16)
        self._averaged, self._current = (
            [part for part in module.state_dict().values() if part.is_floating_point()]
            for module in (self.average, network)
        )

    def learn(self, batch: Batch, step: int, rate: float) -> dict[str, float]:
        """One step at ``rate`` times the peak learning rate. Returns the parts of the loss."""
        device, half = self._machine.device, self._machine.half
        with torch.autocast(device.type, half, enabled=half is not None):
            output = self._parallel(batch.pixels.to(device).permute(0, 3, 1, 2).float())
        losses = self._loss(output, {name: part.to(device) for name, part in batch.targets.items()})
        parts = torch.stack(list(losses.values()))
        self._optimiser.zero_grad()
        self._scaler.scale(parts.sum()).backward()
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._parameters, 10.0, foreach=True)
        for group in self._optimiser.param_groups:
            group["lr"] = rate * self._peak_rate
        self._scaler.step(self._optimiser)
        self._scaler.update()
        # The average covers about the last tenth of the run, and at most a thousand steps.
        torch._foreach_lerp_(self._averaged, self._current, max(0.001, 10 / (step + 10)))
        return dict(zip(losses, parts.tolist(), strict=True))

    def state(self) -> dict[str, Tensor]:
        tensors = self.network.state_dict(prefix="network.") | self.average.state_dict(
            prefix="average."
        )
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": value for name, value in moments.items()}
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.network.load_state_dict(under("network", tensors))
        self.average.load_state_dict(under("average", tensors))
        state: dict[int, dict[str, Tensor]] = {}
        for name, value in under("optimiser", tensors).items():
            index, key = name.split(".")
            # The fused optimiser needs its moments laid out in memory like their parameter.
            like = self._parameters[int(index)] if value.ndim else value
            state.setdefault(int(index), {})[key] = torch.empty_like(like).copy_(value)
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": state})


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}."
    return {
        name.removeprefix(start): part for name, part in tensors.items() if name.startswith(start)
    }
