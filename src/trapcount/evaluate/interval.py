"""How far the count error on other photos may lie from the one that was measured."""

from collections.abc import Sequence

import numpy as np

from trapcount.core import intervals
from trapcount.core.boxes import Ints
from trapcount.core.intervals import Estimate
from trapcount.evaluate.curves import MIN_SCORES
from trapcount.evaluate.figures import Scores


def count_error(
    scores: Scores, cards: Sequence[int], tuned: bool, only_class: int | None = None
) -> Estimate:
    """``cards`` numbers the card of each photo from 0, since photos of one card err alike.

    If the least score was ``tuned`` on these photos, each card is counted from the score that is
    best for the others.
    """
    card = np.array(cards)
    labelled, counted, _ = scores.tallies
    if tuned and card.any():
        counted = _counted_apart(scores, card)
    if only_class is not None:
        counted, labelled = counted[:, [only_class]], labelled[:, [only_class]]
    each_class = np.repeat(card, labelled.shape[1])
    estimate = intervals.count_error(counted.ravel(), labelled.ravel(), each_class)
    return estimate or Estimate(0, 0, np.inf)


def _counted_apart(scores: Scores, card: Ints) -> Ints:
    """(photos, classes): the counts from the score with the best F1 on all other cards."""
    sums = np.zeros((card.max() + 1, 2, len(MIN_SCORES)))
    for one, own in zip(scores.matches, card, strict=True):
        passing = one.found.scores >= MIN_SCORES[:, None]
        right = passing @ (one.partners[0] >= 0).astype(int)
        counted = passing @ (1 - one.excused[0])
        sums[own] += 2 * right, counted + len(one.labels)
    others = sums.sum(0) - sums
    f1 = others[:, 0] / np.maximum(others[:, 1], 1)
    best = [np.median(MIN_SCORES[row == row.max()]) for row in f1]
    return np.array(
        [
            np.bincount(
                one.found.classes[(one.found.scores >= best[own]) & ~one.excused[0]],
                minlength=len(scores.classes),
            )
            for one, own in zip(scores.matches, card, strict=True)
        ]
    )
