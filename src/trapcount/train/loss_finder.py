"""The trap finder's targets and loss."""

from collections.abc import Sequence

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from trapcount.core.boxes import Pixels
from trapcount.detect.finder import SIZE
from trapcount.networks.findernet import STRIDE
from trapcount.train.batch import Batch

Scene = tuple[Pixels, Pixels | None]
"""A thumbnail and its mask of cards (0-255). No mask means an open trap."""


def finder_batch(scenes: Sequence[Scene]) -> Batch:
    cards = np.ones((len(scenes), SIZE // STRIDE, SIZE // STRIDE), np.float32)
    for target, (_, mask) in zip(cards, scenes, strict=True):
        if mask is not None:
            target[:] = cv2.resize(mask, target.shape, interpolation=cv2.INTER_AREA) / 255
    open_traps = (cards.mean((1, 2)) > 0.98).astype(np.float32)
    return Batch.of([pixels for pixels, _ in scenes], {"cards": cards, "open": open_traps})


def finder_loss(logits: tuple[Tensor, Tensor], targets: dict[str, Tensor]) -> dict[str, Tensor]:
    cards, open_traps = targets["cards"], targets["open"]
    spread = functional.avg_pool2d(cards, 5, 1, 2, count_include_pad=False)
    near_edge = (spread > 0.02) & (spread < 0.98)
    # The map of an open trap is hardly taught: a dish has no outline worth learning.
    weights = (1 + 2 * near_edge) * (1 - 0.95 * open_traps[:, None, None])
    entropy = functional.binary_cross_entropy_with_logits
    return {
        "cards": 3 * entropy(logits[0].float(), cards, weights),
        "open": 0.5 * entropy(logits[1].float(), open_traps),
    }
