"""Each scene twice, so that an insect's score learns not to depend on how it was photographed."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.insect.cutouts import INSECT
from recipes.insect.insect_scenes import InsectScenes
from trapcount.core.boxes import Floats, Ints
from trapcount.networks.trapnet import STRIDE
from trapcount.train.batch import Batch
from trapcount.train.colour import photographed
from trapcount.train.loss_trapnet import trapnet_batch, trapnet_loss
from trapcount.train.patch import Patch, Rng, log_uniform

AGREEMENT_GAIN = 3
FAINTEST = 0.15
CLOSER = 0.5
"""The share of twins that are close-ups."""


def _framing(rng: Rng, size: int) -> Floats:
    """A (2, 3) map onto the twin: turned, flipped, shifted by a few pixels, and often closer."""
    zoom = log_uniform(rng, 1.2, 2.4) if rng.random() < CLOSER else 1
    linear = rng.permutation(np.diag(zoom * rng.choice([-1, 1], 2)))
    middle = size / 2 + rng.uniform(-1, 1, 2) * (size - size / zoom) / 2 + rng.integers(-4, 5, 2)
    return np.column_stack([linear, size / 2 - linear @ middle])


def twin(rng: Rng, patch: Patch) -> tuple[Patch, Ints]:
    """Framed anew, and often coarser or otherwise lit; and for each cell, the one that it shows."""
    size, pixels = len(patch.pixels), patch.pixels
    if rng.random() < 0.2:
        coarse = (round(size * rng.uniform(0.5, 0.75)),) * 2
        pixels = cv2.resize(cv2.resize(pixels, coarse, interpolation=cv2.INTER_AREA), (size, size))
    if rng.random() < 0.35:
        pixels = photographed(rng, pixels, grey=0.01)
    elif rng.random() < 0.25:
        pixels = cv2.convertScaleAbs(pixels, alpha=rng.uniform(0.5, 0.85))
    matrix = _framing(rng, size)
    # OpenCV counts from pixel centres, boxes from pixel corners.
    centred = matrix + np.outer(matrix[:, :2].sum(1) / 2 - 0.5, [0, 0, 1])
    pixels = cv2.warpAffine(pixels, centred, (size, size), borderMode=cv2.BORDER_REPLICATE)
    side = size // STRIDE
    places = (np.mgrid[:side, :side][::-1].reshape(2, -1).T + 0.5) * STRIDE
    shown = np.linalg.solve(matrix[:, :2], (places - matrix[:, 2]).T) // STRIDE
    column, row = np.clip(shown, 0, side - 1).astype(int)
    return patch.mapped(pixels, matrix), row * side + column


def twin_batch(rng: Rng, scenes: InsectScenes, size: int) -> Batch:
    firsts = [scenes.scene(rng) for _ in range(size // 2)]
    firsts = [
        replace(patch, labels=patch.labels[patch.labels.classes == INSECT]) for patch in firsts
    ]
    seconds, origins = zip(*(twin(rng, patch) for patch in firsts), strict=True)
    batch = trapnet_batch([*firsts, *seconds])
    return batch._replace(targets=batch.targets | {"origins": torch.from_numpy(np.stack(origins))})


def twin_loss(maps: list[Tensor], targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """Also asks each peak of the score, insect or not, to be as high in both twins."""
    first, second = maps[0][:, 4].float().sigmoid().chunk(2)

    def shown(cells: Tensor) -> Tensor:
        return cells.flatten(1).gather(1, targets["origins"]).view_as(second)

    tops = [functional.max_pool2d(scores, 3, 1, 1) for scores in (first, second)]
    # A peak of the first covers several cells of a closer twin, which then count as one.
    copies = torch.zeros_like(targets["origins"]).scatter_add_(
        1, targets["origins"], torch.ones_like(targets["origins"])
    )
    peaks = shown((first == tops[0]) * (first > FAINTEST) / copies.view_as(first).clamp(min=1))
    peaks = peaks.maximum((second == tops[1]) * (second > FAINTEST))
    apart = ((shown(tops[0]) - tops[1]).square() * peaks)[:, 1:-1, 1:-1].sum()
    total = targets["weights"][targets["cells"]].sum().clamp(min=8)
    return trapnet_loss(maps, targets) | {"agreement": AGREEMENT_GAIN * 2 * apart / total}
