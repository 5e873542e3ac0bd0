"""95% intervals for figures measured on a few cards.

The insects of one card share its light, glue and week, so they say less than as many insects from
as many cards would. Each interval therefore rests on how much the cards differ.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trapcount.core.boxes import Floats

NORMAL = 1.96


class Estimate(NamedTuple):
    """A share, and the range that probably holds its value on other cards like these."""

    value: float
    low: float
    high: float
    """Infinite where one card is all there is to go by."""

    def __str__(self) -> str:
        if self.high > 9.99:
            cause = "too few cards" if self.high == math.inf else "too uncertain"
            return f"{self.value:.0%} ({cause} for a range)"
        return f"{self.value:.0%} ({self.low * 100:.0f} to {self.high:.0%})"


def share(hits: ArrayLike, groups: ArrayLike) -> Estimate | None:
    """The share of ``hits`` that are true; ``groups`` has each one's card. None without any.

    This is Wilson's interval, for as many independent trials as would vary as these do.
    """
    hits = np.asarray(hits, float)
    if not len(hits):
        return None
    value, variance, cards = _ratio(hits, np.ones(len(hits)), groups)
    if cards < 2:
        return Estimate(value, 0, 1)
    trials = min(len(hits), value * (1 - value) / variance) if variance > 1e-12 else len(hits)
    pull = _student(cards - 1) ** 2 / trials
    middle = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, max(0, middle - half), min(1, middle + half))


def count_error(counted: ArrayLike, labelled: ArrayLike, groups: ArrayLike) -> Estimate | None:
    """The photos' miscounts, added up, as a share of their insects. None without insects.

    Each argument has a value per photo; ``groups`` has its card.
    """
    labelled = np.asarray(labelled, float)
    errors, insects = np.abs(np.asarray(counted) - labelled), labelled.sum()
    if not insects:
        return None
    value, variance, cards = _ratio(errors, labelled, groups)
    if cards < 2:
        return Estimate(value, 0, math.inf)
    # Cards may agree by luck, but miscounts vary at least as rare events do. Those are about
    # symmetric in their square root.
    likely = (errors.sum() + 0.5) / insects
    half = _student(cards - 1) * math.sqrt(max(variance / likely, 1 / insects)) / 2
    return Estimate(value, max(0, math.sqrt(value) - half) ** 2, (math.sqrt(likely) + half) ** 2)


def _ratio(above: Floats, below: Floats, groups: ArrayLike) -> tuple[float, float, int]:
    """The ratio of two sums, its variance, and the number of groups that add to either."""
    numbers = np.unique(np.asarray(groups), return_inverse=True)[1]
    tops, bottoms = np.bincount(numbers, above), np.bincount(numbers, below)
    tops, bottoms = tops[tops + bottoms > 0], bottoms[tops + bottoms > 0]
    ratio, cards = float(tops.sum() / bottoms.sum()), len(tops)
    # How far the ratio moves when each group is left out, so that one crowded card tells.
    rest = bottoms.sum() - bottoms
    moves = (tops - ratio * bottoms) / np.where(rest > 0, rest, bottoms.sum())
    return ratio, float((cards - 1) / cards * np.square(moves).sum()), cards


def _student(freedom: int) -> float:
    """Student's t at 97.5%, by its series in one over the degrees of freedom."""
    return float(np.polyval([3.0, 2.556, 2.822, 2.372, NORMAL], 1 / freedom))
