"""Batches, and an endless seeded stream of them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from trapcount.core.boxes import Pixels
from trapcount.train.patch import Rng


class Batch(NamedTuple):
    pixels: Tensor
    """(batch, height, width, 3) RGB bytes."""
    targets: dict[str, Tensor]

    @classmethod
    def of(cls, pictures: Sequence[Pixels], targets: Mapping[str, NDArray[Any]]) -> Batch:
        tensors = {name: torch.from_numpy(array) for name, array in targets.items()}
        return cls(torch.from_numpy(np.stack(pictures)), tensors)


class _Seeded(Dataset[Batch]):
    def __init__(self, make: Callable[[Rng], Batch], seed: Sequence[int]) -> None:
        self.make, self.seed = make, seed

    def __getitem__(self, step: int) -> Batch:
        return self.make(np.random.default_rng([*self.seed, step]))


def _single_threaded(_worker: int) -> None:
    cv2.setNumThreads(0)


def stream(
    make: Callable[[Rng], Batch], seed: Sequence[int], first_step: int, workers: int
) -> Iterator[Batch]:
    """Batches that depend only on the seed and the step, so a resumed run continues the series."""
    steps = itertools.count(first_step)
    return iter(
        DataLoader(
            _Seeded(make, seed),
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            worker_init_fn=_single_threaded,
            pin_memory=torch.cuda.is_available(),
            prefetch_factor=6 if workers else None,
        )
    )
