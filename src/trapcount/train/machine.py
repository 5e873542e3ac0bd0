"""Where training runs: the device, mixed precision, and the other processes of a DDP run."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import ClassVar, TypeVar

import cv2
import torch
from torch import distributed, nn

from trapcount.core.choices import Device
from trapcount.core.errors import TrapcountError

Value = TypeVar("Value")


@cache
def _check_gpu(device: torch.device) -> None:
    """PyTorch calls a GPU available even if it was built without code for it."""
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TrapcountError(
            f"PyTorch cannot use the GPU ({cause}). --device cpu trains without it."
        ) from None


@dataclass(frozen=True)
class Machine:
    device: torch.device
    rank: int = 0
    processes: int = 1
    _chosen: ClassVar[Device | None] = None

    @classmethod
    def choose(cls, device: Device | None) -> Machine:
        """As `detect`, which keeps to this kind of device from now on. None leaves it open."""
        cls._chosen = device
        return cls.detect()

    @classmethod
    def detect(cls) -> Machine:
        """A GPU if there is one. Under ``torchrun``, joins the other processes."""
        gpu = cls._chosen == "cuda" if cls._chosen else torch.cuda.is_available()
        device = (
            torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
            if gpu
            else torch.device("cpu")
        )
        if gpu:
            _check_gpu(device)
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls(device)
        if gpu:
            torch.cuda.set_device(device)
        if not distributed.is_initialized():
            # The others wait while the first process validates or exports.
            distributed.init_process_group("nccl" if gpu else "gloo", timeout=timedelta(hours=6))
        return cls(device, distributed.get_rank(), distributed.get_world_size())

    @property
    def leads(self) -> bool:
        """Only the leader validates, reports and writes files."""
        return self.rank == 0

    @property
    def half(self) -> torch.dtype | None:
        """The 16-bit type that this device is fast at, if any."""
        if self.device.type == "cuda":
            return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None

    @property
    def loaders(self) -> int:
        """Processes that make batches: most cores beside a GPU, few where the cores also learn."""
        cores = cv2.getNumberOfCPUs() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        return max(0, min(8, cores - 1 if self.device.type == "cuda" else cores // 4))

    def parallel(self, network: nn.Module) -> nn.Module:
        return nn.parallel.DistributedDataParallel(network) if self.processes > 1 else network

    def leaders(self, value: Value) -> Value:
        """The leader's value, in every process. It travels between the run's own processes."""
        values = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(values)
        return values[0]
