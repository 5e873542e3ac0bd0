"""Pairing two sets of boxes one to one. The caller decides which pairs are the better ones."""

import numpy as np

from trapcount.core.boxes import Floats, Ints
from trapcount.core.neighbours import touching_pairs


def touching_across(first: Floats, second: Floats) -> tuple[Ints, Ints]:
    """Indices into ``first`` and into ``second`` of the boxes that overlap or touch."""
    if not len(first) or not len(second):
        return np.zeros(0, int), np.zeros(0, int)
    low, high = np.sort(touching_pairs(np.concatenate([first, second])), axis=0)
    across = (low < len(first)) & (high >= len(first))
    return low[across], high[across] - len(first)


def one_to_one(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Of candidate pairs, best first, those whose two members were both still free."""
    partner: dict[int, int] = {}
    taken = set()
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        if one not in partner and other not in taken:
            partner[one] = other
            taken.add(other)
    return np.array(list(partner), int), np.array(list(partner.values()), int)
