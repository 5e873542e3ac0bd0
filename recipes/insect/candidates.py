"""What the judge learns from: candidates in a batch of scenes, and the truth about each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.insect.cutouts import INSECT, THING
from trapcount.detect.backbone import PATCH
from trapcount.detect.judge import CONTEXT
from trapcount.networks.blocks import corners
from trapcount.networks.trapnet import TrapNet
from trapcount.train.patch import Patch

IGNORED, PADDING = 2, 3
"""Kinds of known box, after `INSECT` and `THING`."""
PROPOSED, KNOWN = 8, 3
"""Candidates in each scene: the detector's, and labelled boxes put a little out of place."""
FAINTEST, SHORTEST = 0.08, 26
"""The judge is never asked about fainter or shorter ones."""
NO_MATCH, FULL_MATCH = 0.25, 0.5
"""A candidate's IoU with an insect, from being a part or a neighbour of it to being it."""


class Candidates(NamedTuple):
    crops: Tensor
    """As pictures, or as the backbone's features of them."""
    sides: Tensor
    wanted: Tensor
    """How far each is one whole insect, from 0 to 1."""
    insects: Tensor
    """The nearest insect's box, in the crop's units."""


def known_boxes(patches: Sequence[Patch]) -> tuple[np.ndarray, np.ndarray]:
    most = max(KNOWN, *(len(patch.labels) + len(patch.ignored) for patch in patches))
    known = np.tile(np.float32([-9, -9, -1, -1]), (len(patches), most, 1))
    kinds = np.full((len(patches), most), PADDING)
    for boxes, kind, patch in zip(known, kinds, patches, strict=True):
        count = len(patch.labels) + len(patch.ignored)
        boxes[:count] = np.concatenate([patch.labels.boxes, patch.ignored])
        kind[:count], kind[: len(patch.labels)] = IGNORED, patch.labels.classes
    return known, kinds


def candidates(images: Tensor, maps: Tensor, known: Tensor, kinds: Tensor, grid: int) -> Candidates:
    """``maps`` are a detector's output for ``images``."""
    both = zip(_proposed(maps), _displaced(known, kinds), strict=True)
    boxes, real = (torch.cat(parts, 1) for parts in both)
    boxes = boxes.clamp(0, images.shape[-1])
    boxes[..., 2:] = torch.maximum(boxes[..., 2:], boxes[..., :2] + 3)
    middles, sides = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
    spans = CONTEXT * sides.amax(2, keepdim=True)

    low = torch.maximum(boxes[:, :, None, :2], known[:, None, :, :2])
    high = torch.minimum(boxes[:, :, None, 2:], known[:, None, :, 2:])
    shared = (high - low).clamp(min=0).prod(3)
    own, theirs = sides.prod(2)[..., None], (known[..., 2:] - known[..., :2]).prod(2)[:, None]
    iou, match = (shared / (own + theirs - shared) * (kinds == INSECT)[:, None]).max(2)
    unknown = ((shared > 0.4 * own) & (kinds == IGNORED)[:, None]).any(2) & (iou < FULL_MATCH)
    insects = known.gather(1, match[..., None].expand(-1, -1, 4))
    parts = (
        sides / spans,
        ((iou - NO_MATCH) / (FULL_MATCH - NO_MATCH)).clamp(0, 1),
        (insects - middles.repeat(1, 1, 2)) / spans,
    )
    crops = _crops(images, middles, spans, PATCH * grid)
    kept = real & ~unknown
    return Candidates(crops[kept.flatten()], *(part[kept] for part in parts))


def judge_loss(verdicts: tuple[Tensor, Tensor], truth: Candidates) -> dict[str, Tensor]:
    boxes, logits = verdicts
    apart, placed = (boxes - truth.insects).abs().sum(1), truth.wanted > 0
    return {
        "score": 2 * functional.binary_cross_entropy_with_logits(logits, truth.wanted),
        "box": (apart * placed).sum() / placed.sum().clamp(min=1),
    }


def _proposed(maps: Tensor) -> tuple[Tensor, Tensor]:
    """Peaks of the score, drawn by lot so that faint ones get their turn; and which are real."""
    boxes, logits = TrapNet.boxes_and_logits([maps])
    scores, lengths = logits[..., 0].sigmoid(), (boxes[..., 2:] - boxes[..., :2]).amax(2)
    peaks = (maps[:, 4:] == functional.max_pool2d(maps[:, 4:], 3, 1, 1)).flatten(1)
    peaks &= (scores >= FAINTEST) & (lengths >= SHORTEST)
    return _drawn(boxes, scores.clamp(max=0.25).square() * lengths * peaks, PROPOSED)


def _drawn(boxes: Tensor, chances: Tensor, count: int) -> tuple[Tensor, Tensor]:
    picks = (chances + 1e-12).multinomial(count)
    return boxes.gather(1, picks[..., None].expand(-1, -1, 4)), chances.gather(1, picks) > 0


def _displaced(known: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
    """Some labelled boxes, things and large ones first, shifted and resized; and which are real."""
    sides = known[..., 2:] - known[..., :2]
    chances = sides.amax(2) * ((kinds == INSECT) + 4.0 * (kinds == THING))
    boxes, real = _drawn(known, chances * (sides.amax(2) >= SHORTEST), KNOWN)
    middles, sides = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
    far = torch.rand_like(sides[..., :1]) < 0.3
    spread = torch.where(far, 0.3, 0.07)
    zoom = torch.randn_like(spread) * 1.5 * spread - 0.3 * far + 0.08 * torch.randn_like(sides)
    moved = corners(middles + sides * spread * torch.randn_like(sides), sides * zoom.exp())
    return moved, real


def _crops(images: Tensor, middles: Tensor, spans: Tensor, side: int) -> Tensor:
    """As `trapcount.detect.judge` cuts them: square, with the picture's edge drawn out."""
    steps = (torch.arange(2 * side, device=images.device) + 0.5) / (2 * side) - 0.5
    square = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2)
    points = middles[:, :, None, None] + spans[:, :, None, None] * square
    grid = (2 * points / images.shape[-1] - 1).flatten(1, 2)
    strips = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    return functional.avg_pool2d(strips, 2).unflatten(2, (-1, side)).transpose(1, 2).flatten(0, 1)
