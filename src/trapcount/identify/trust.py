"""How far each learned name can be trusted, from the examples that were kept out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from trapcount.core.boxes import Ints
from trapcount.core.intervals import Estimate, count_error, share
from trapcount.identify.learning import Learned
from trapcount.identify.namer import NOT_AN_INSECT, REJECTED, SOMETHING_ELSE

Verdict = Literal["good", "fair", "poor", "too few"]
FEWEST_EXAMPLES, FEWEST_CARDS = 5, 3
GOOD, SURELY, FAIR = 0.9, 0.7, 0.75
"""A good name is right and found this often, with intervals that start at the second figure."""
MOST_COUNT_ERROR = 0.25
MANY_EXAMPLES = 50
"""From here on, more examples do little for a frozen backbone."""


class Photos(NamedTuple):
    """The photos whose insects are the examples, where every insect of a name is labelled."""

    of_examples: Ints
    """For each example, the number of its photo."""
    missed: Mapping[str, Ints]
    """For each name, the photo of each labelled insect that the detector did not find."""
    groups: Ints
    """For each photo, the number of its card."""


class Trust(NamedTuple):
    name: str
    examples: int
    cards: int
    right: Estimate | None
    """Of the insects that got this name, the share that were of it."""
    found: Estimate | None
    """Of the insects of this name, the share that got it."""
    confused_with: tuple[tuple[str, int], ...]
    """Other names, and how often either was taken for the other; the most frequent first."""
    count_error: Estimate | None
    """Only from labelled photos. It includes the insects that the detector misses."""
    verdict: Verdict
    advice: str
    """A sentence on what would help, or nothing."""
    fine_tune: bool = False
    """Whether training the detector would probably do better."""


def trust_in(learned: Learned, photos: Photos | None = None) -> list[Trust]:
    """One for each name that was taught; "something else" and "not an insect" come last."""
    names = learned.namer.names
    special = [name for name in (SOMETHING_ELSE, NOT_AN_INSECT) if name in names]
    return [_trust(name, learned, photos) for name in (*learned.namer.classes[:-1], *special)]


def overall_error(names: Sequence[Trust]) -> float | None:
    """The names' count errors, weighed by their examples. None if none was measured."""
    measured = [(one.count_error.value, one.examples) for one in names if one.count_error]
    if not measured:
        return None
    errors, weights = zip(*measured, strict=True)
    return round(float(np.average(errors, weights=weights)), 4)


def _trust(name: str, learned: Learned, photos: Photos | None) -> Trust:
    namer, class_ = learned.namer, learned.namer.class_of(name)
    is_one, tried = learned.taught == class_, learned.tried
    called = tried & (learned.trial.classes == class_)
    cards = len(set(learned.groups[is_one].tolist())) if learned.by_card else 1
    facts = name, int(is_one.sum()), cards
    if not tried[is_one].any():
        advice = "Add examples from another card." if facts[1] > 1 else "Add more examples."
        return Trust(*facts, None, None, (), None, "too few", advice)
    # With one name there is nothing that could wrongly get it.
    right = share(is_one[called], learned.groups[called]) if (tried & ~is_one).any() else None
    found = share(called[is_one], learned.groups[is_one])
    others = [*learned.trial.classes[is_one & ~called], *learned.taught[called & ~is_one]]
    taught_as = {namer.class_of(SOMETHING_ELSE): SOMETHING_ELSE, REJECTED: NOT_AN_INSECT}
    confused = tuple(
        (taught_as.get(other) or namer.classes[other], int(times))
        for other, times in sorted(
            zip(*np.unique(others, return_counts=True), strict=True), key=lambda pair: -pair[1]
        )
    )
    error, missed = None, 0
    if photos and name in namer.classes:
        lost = photos.missed.get(name, np.zeros(0, int))
        counted, labelled = (
            np.bincount(rows, minlength=len(photos.groups))
            for rows in (photos.of_examples[called], np.r_[photos.of_examples[is_one], lost])
        )
        error, missed = count_error(counted, labelled, photos.groups), len(lost)
    return _judged(Trust(*facts, right, found, confused, error, "too few", ""), missed)


def _judged(trust: Trust, missed: int) -> Trust:
    if missed > MOST_COUNT_ERROR * (trust.examples + missed):
        advice = f"The detector misses {missed} of these, and no naming brings them back."
        return trust._replace(verdict="poor", advice=advice, fine_tune=True)
    if trust.examples < FEWEST_EXAMPLES:
        return trust._replace(advice=f"Give at least {FEWEST_EXAMPLES} examples.")
    if trust.cards < FEWEST_CARDS:
        return trust._replace(advice=f"Give examples from at least {FEWEST_CARDS} cards.")
    if not trust.found or (not trust.right and trust.found.value):
        return trust._replace(advice=f"Add examples of {SOMETHING_ELSE} to tell it from.")
    shares = [trust.found, trust.right or trust.found]
    worst, error = min(one.value for one in shares), trust.count_error
    counts_well = not error or error.value <= MOST_COUNT_ERROR
    if worst >= GOOD and counts_well:
        if round(min(one.low for one in shares), 2) >= SURELY:  # as the report shows it
            return trust._replace(verdict="good")
        return trust._replace(advice="It does well so far. Examples from more cards would tell.")
    verdict: Verdict = "fair" if worst >= FAIR and counts_well else "poor"
    special = trust.name in (SOMETHING_ELSE, NOT_AN_INSECT)
    if verdict == "poor" and trust.examples >= MANY_EXAMPLES and not special:
        advice = "More examples will help little. Check their names."
        return trust._replace(verdict=verdict, advice=advice, fine_tune=True)
    return trust._replace(verdict=verdict, advice="Add more examples.")
