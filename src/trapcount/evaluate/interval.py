"""How far the count error on other photos may lie from the one that was measured."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Floats, Ints
from trapcount.evaluate.curves import MIN_SCORES
from trapcount.evaluate.figures import Scores

FEWEST_CARDS = 5


class CountError(NamedTuple):
    """As shares of the labelled insects."""

    value: float
    interval: tuple[float, float] | None
    """At 95%. None where the cards are too few to tell."""

    def __str__(self) -> str:
        if self.interval is None:
            return f"{self.value:.0%}, on too few cards to tell: label at least {FEWEST_CARDS}"
        low, high = self.interval
        return f"{self.value:.0%} (95% interval: {low:.0%} to {high:.0%})"


def count_error(scores: Scores, cards: Sequence[Hashable], tuned: bool) -> CountError:
    """``cards`` names the card of each photo, since photos of one card err alike.

    If the minimum score was ``tuned`` on these photos, each card is counted from the score that is
    best for the others.
    """
    numbers = {card: number for number, card in enumerate(dict.fromkeys(cards))}
    card = np.array([numbers[name] for name in cards])
    labelled, counted, _ = scores.tallies
    if tuned and len(numbers) > 1:
        counted = _counted_apart(scores, card)
    errors = np.bincount(card, np.abs(counted - labelled).sum(1))
    insects = np.bincount(card, labelled.sum(1))
    value = float(errors.sum() / max(insects.sum(), 1))
    enough = np.count_nonzero(insects) >= FEWEST_CARDS
    return CountError(round(value, 4), _interval(errors, insects) if enough else None)


def _counted_apart(scores: Scores, card: Ints) -> Ints:
    """(photos, classes): the counts from the score with the best F1 on all other cards."""
    sums = np.zeros((card.max() + 1, 2, len(MIN_SCORES)))
    for one, own in zip(scores.matches, card, strict=True):
        passing = one.found.scores >= MIN_SCORES[:, None]
        right, counted = passing @ (one.partners[0] >= 0).astype(int), passing @ (1 - one.excused[0])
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


def _interval(errors: Floats, insects: Floats) -> tuple[float, float]:
    """Student's interval of a ratio, by the jackknife, on a log scale since errors are skewed."""
    cards, total = len(errors), float(insects.sum())
    if not errors.any():
        return 0, round(min(1, 3 / total), 4)
    # Half an insect keeps the logarithm finite where one card holds all the errors.
    without = np.log((errors.sum() - errors + 0.5) / (total - insects))
    student = 1.96 + 2.37 / (cards - 1) + 3.6 / (cards - 1) ** 2
    spread = math.exp(student * float(without.std()) * math.sqrt(cards - 1))
    value = float(errors.sum()) / total
    return round(value / spread, 4), round(value * spread, 4)
