"""The trap finder's targets and loss."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from trapcount.core.boxes import Pixels
from trapcount.detect.finder import BARE, SIZE
from trapcount.networks.findernet import STRIDE
from trapcount.train.batch import Batch


class Scene(NamedTuple):
    thumbnail: Pixels
    cards: Pixels | None
    """A mask, 0-255. None means an open trap."""
    bare: bool = False
    """Neither a trap nor plants: a bench, a wall, the sky."""


def finder_batch(scenes: Sequence[Scene]) -> Batch:
    cards = np.ones((len(scenes), SIZE // STRIDE, SIZE // STRIDE), np.float32)
    for target, (_, mask, _) in zip(cards, scenes, strict=True):
        if mask is not None:
            target[:] = cv2.resize(mask, target.shape, interpolation=cv2.INTER_AREA) / 255
    open_traps = np.maximum(cards.mean((1, 2)) > 0.98, [BARE * scene.bare for scene in scenes])
    return Batch.of(
        [scene.thumbnail for scene in scenes],
        {"cards": cards, "open": open_traps.astype(np.float32)},
    )


def finder_loss(logits: tuple[Tensor, Tensor], targets: dict[str, Tensor]) -> dict[str, Tensor]:
    cards, open_traps = targets["cards"], targets["open"]
    spread = functional.avg_pool2d(cards, 5, 1, 2, count_include_pad=False)
    near_edge = (spread > 0.02) & (spread < 0.98)
    # The map of an open trap is hardly taught: a dish has no outline worth learning.
    weights = (1 + 2 * near_edge) * (1 - 0.95 * (open_traps == 1)[:, None, None])
    entropy = functional.binary_cross_entropy_with_logits
    return {
        "cards": 3 * entropy(logits[0].float(), cards, weights),
        "open": 1.5 * entropy(logits[1].float(), open_traps),
    }
