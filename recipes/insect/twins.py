"""Each scene twice, so that an insect's score learns not to depend on how it was photographed."""

from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trapcount.core.boxes import Ints
from trapcount.networks.trapnet import STRIDE
from trapcount.train.colour import photographed
from trapcount.train.loss_trapnet import trapnet_loss
from trapcount.train.patch import Patch, Rng

AGREEMENT_GAIN = 3
FAINTEST = 0.15


def _turned(array, turn: int):
    """One of the eight turns and flips of the first two axes."""
    array = array[:: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return np.ascontiguousarray(array.swapaxes(0, 1) if turn & 4 else array)


def twin(rng: Rng, patch: Patch, turn: int) -> Patch:
    """Shifted by under half a cell, turned, and often coarser, darker or otherwise lit."""
    size, pixels = len(patch.pixels), patch.pixels
    if rng.random() < 0.3:
        coarse = (round(size * rng.uniform(0.45, 0.7)),) * 2
        pixels = cv2.resize(cv2.resize(pixels, coarse, interpolation=cv2.INTER_AREA), (size, size))
    if rng.random() < 0.5:
        pixels = photographed(rng, pixels, grey=0.01)
    elif rng.random() < 0.4:
        pixels = cv2.convertScaleAbs(pixels, alpha=rng.uniform(0.5, 0.85))
    shift = np.column_stack([np.eye(2), rng.integers(-4, 5, 2)])
    pixels = cv2.warpAffine(pixels, shift, (size, size), borderMode=cv2.BORDER_REPLICATE)
    patch = patch.mapped(pixels, shift)
    across = [-1, 0, size] if turn & 2 else [1, 0, 0]
    down = [0, -1, size] if turn & 1 else [0, 1, 0]
    matrix = np.array([down, across] if turn & 4 else [across, down], float)
    return patch.mapped(_turned(pixels, turn), matrix)


def twinned(rng: Rng, firsts: list[Patch]) -> tuple[list[Patch], Ints]:
    """The scenes followed by their twins, and how each twin is turned."""
    turns = rng.integers(8, size=len(firsts))
    return [*firsts, *map(partial(twin, rng), firsts, turns)], turns


def twin_origins(turns: Ints, size: int) -> Ints:
    """For each cell of each twin, the first scene's cell that it shows."""
    cells = np.arange((size // STRIDE) ** 2).reshape(size // STRIDE, -1)
    return np.stack([_turned(cells, turn).ravel() for turn in turns])


def twin_loss(maps: list[Tensor], targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """Also asks each peak of the score, insect or not, to be as high in both twins."""
    first, second = maps[0][:, 4].float().sigmoid().chunk(2)
    first = first.flatten(1).gather(1, targets["origins"]).view_as(second)
    scores = torch.stack([first, second], 1)
    tops = functional.max_pool2d(scores, 3, 1)
    peaks = ((scores[..., 1:-1, 1:-1] == tops) & (tops > FAINTEST)).any(1)
    apart = ((tops[:, 0] - tops[:, 1]) * peaks).square().sum()
    total = targets["weights"][targets["cells"]].sum().clamp(min=8)
    return trapnet_loss(maps, targets) | {"agreement": AGREEMENT_GAIN * 2 * apart / total}
