"""Learning names from the looks of examples, and trying them on examples that were kept out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trapcount.core.boxes import Flags, Floats, Ints
from trapcount.core.errors import LabelError
from trapcount.identify.looks import SIDE
from trapcount.identify.namer import (
    NOT_AN_INSECT,
    SOMETHING_ELSE,
    Named,
    Namer,
    distances,
    likeness,
    plain_name,
    size_deviations,
    softmax,
)

MOST_NAMES = 500
KEPT, KEPT_PER_NAME = 512, 8
"""All examples teach, but a namer keeps only about so many to compare insects with."""
FOLDS = 10
FALLOFF, RIDGE = 0.4, 0.04
"""For distances in units of the examples' own spread."""
USUAL_DISTANCE, MOST_REACH = 0.13, 0.4
MARGINS = 0.07, 0.14
"""A name reaches twice the usual distance between its examples, within these margins beyond it."""
REJECTING_REACH = 0.2
"""Only what is much like an example is taken for no insect, since it is then not counted."""
USUAL_DEVIATION = 0.2
"""Of the log of a species' length."""
USUAL_SHARPNESS, SHARPNESSES = 7, np.geomspace(2, 40, 24)
"""What votes are multiplied by to give log odds."""
DOUBT = 3
"""Each usual value above weighs as much as this many examples."""


class Learned(NamedTuple):
    """A namer, and for each example how it was named by one that had not seen its card."""

    namer: Namer
    taught: Ints
    """The class that it should get."""
    groups: Ints
    trial: Named
    tried: Flags
    """False where no example of its name was left to learn from."""
    by_card: bool
    """False if all are from one card, so that single examples were kept out instead."""


def learn_names(
    looks: Floats,
    names: Sequence[str],
    groups: Sequence[Any] | NDArray[Any] | None = None,
    lengths: Floats | None = None,
    side: int = SIDE,
) -> Learned:
    """Each argument has a value per example: its card, and its millimetres or NaN."""
    plain = {name: plain_name(name) for name in set(names)}
    known, labels = np.unique([plain[name] for name in names], return_inverse=True)
    taught = tuple(map(str, known))
    if not 0 < len(taught) <= MOST_NAMES:
        raise LabelError(f"There are {len(taught)} names to learn; give 1 to {MOST_NAMES}.")
    looks = np.asarray(looks, np.float32)
    lengths = np.full(len(looks), np.nan) if lengths is None else np.asarray(lengths, float)
    cards = np.arange(len(looks))
    by_card = groups is None or len(set(groups)) > 1
    if groups is not None and by_card:
        cards = np.unique(np.asarray(groups), return_inverse=True)[1]
    folds, kept = _folds(labels, cards), _kept(looks, labels)
    falloff = FALLOFF / max(0.05, 1 - float(np.square(looks.mean(0)).sum()))
    apart = distances(looks, looks[kept])
    weights, votes = _regression(likeness(apart, falloff), labels, kept, folds)

    starts = np.searchsorted(labels[kept], np.arange(len(taught)))
    apart[kept, np.arange(len(kept))] = np.inf
    nearest_anywhere = np.minimum.reduceat(apart, starts, axis=1)
    apart[folds[:, None] == folds[kept]] = np.inf
    nearest = np.minimum.reduceat(apart, starts, axis=1)
    own = np.arange(len(labels)), labels
    tried = np.isfinite(nearest[own])
    votes[np.isinf(nearest)] = -1
    sharpness = _sharpness(votes[tried], labels[tried])
    reaches = _reaches(np.where(tried, nearest[own], nearest_anywhere[own]), labels, taught)

    sizes, deviations = _sizes(lengths, labels, taught), np.empty_like(votes)
    for rows in (folds == fold for fold in np.unique(folds)):
        without = _sizes(lengths[~rows], labels[~rows], taught)
        deviations[rows] = size_deviations(lengths[rows], without)
    examples = looks[kept].astype(np.float16)
    weights = (sharpness * weights).astype(np.float32)
    namer = Namer(taught, side, examples, starts, falloff, weights, reaches, sizes)
    classes = np.array([namer.class_of(name) for name in taught])[labels]
    trial = namer.decided(sharpness * votes, nearest, deviations)
    return Learned(namer, classes, cards, trial, tried, by_card)


def _folds(labels: Ints, cards: Ints) -> Ints:
    """Whole cards, dealt out name by name, so that each fold takes few of any name."""
    rarest_first = np.lexsort((labels, np.bincount(labels)[labels]))
    firsts = np.unique(cards[rarest_first], return_index=True)[1]
    return np.asarray(np.argsort(np.argsort(firsts))[cards] % FOLDS)


def _kept(looks: Floats, labels: Ints) -> Ints:
    """The examples to keep, name by name. Of a name that has many, the most varied."""
    counts = np.bincount(labels)
    quotas = np.arange(KEPT_PER_NAME, KEPT + 1)
    fitting = np.minimum(counts, quotas[:, None]).sum(1) <= KEPT
    quota = quotas[fitting].max(initial=KEPT_PER_NAME)
    members = (np.flatnonzero(labels == label) for label in range(len(counts)))
    return np.concatenate([r if len(r) <= quota else r[_varied(looks[r], quota)] for r in members])


def _varied(looks: Floats, count: int) -> Ints:
    """From the most typical on, always the one that is least like those chosen."""
    chosen, closest = [int((looks @ looks.mean(0)).argmax())], np.full(len(looks), -np.inf)
    while len(chosen) < count:
        closest = np.maximum(closest, looks @ looks[chosen[-1]])
        closest[chosen[-1]] = np.inf
        chosen.append(int(closest.argmin()))
    return np.array(chosen)


def _regression(kernel: Floats, labels: Ints, kept: Ints, folds: Ints) -> tuple[Floats, Floats]:
    """The weights from all examples, and each example's votes by weights from the other folds."""
    counts = np.bincount(labels)
    # Rare names count for more, but not for as much as common ones: that would overcount them.
    roots = (counts.mean() / counts[labels, None]) ** 0.25
    design, targets = kernel * roots, np.eye(len(counts))[labels] * roots
    normal = design.T @ design + RIDGE * (kernel[kept] + 1e-4 * np.eye(len(kept)))
    moments = design.T @ targets
    votes = np.zeros(targets.shape)
    for fold in np.unique(folds):
        rows, left = folds == fold, folds[kept] != fold
        out = design[np.ix_(rows, left)]
        without = normal[np.ix_(left, left)] - out.T @ out, moments[left] - out.T @ targets[rows]
        votes[rows] = out / roots[rows] @ np.linalg.solve(*without)
    return np.linalg.solve(normal, moments), votes


def _sharpness(votes: Floats, labels: Ints) -> float:
    """The factor with which the scores of kept-out examples say best how often they are right."""
    own = np.arange(len(labels)), labels
    surprise = [-np.log(softmax(factor * votes)[own] + 1e-4).sum() for factor in SHARPNESSES]
    unusual = DOUBT * np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2
    return float(SHARPNESSES[np.argmin(surprise + unusual)])


def _reaches(nearest: Floats, labels: Ints, names: Sequence[str]) -> Floats:
    reaches = []
    for label, name in enumerate(names):
        own = nearest[(labels == label) & np.isfinite(nearest)]
        seen = len(own) * np.median(own) if len(own) else 0
        usual = (seen + DOUBT * USUAL_DISTANCE) / (len(own) + DOUBT)
        most = REJECTING_REACH if name == NOT_AN_INSECT else MOST_REACH
        reaches.append(min(usual + np.clip(usual, *MARGINS), most))
    return np.array(reaches, np.float32)


def _sizes(lengths: Floats, labels: Ints, names: Sequence[str]) -> Floats:
    known = lengths > 0
    logs, labels = np.log(lengths[known]), labels[known]
    counts = np.bincount(labels, minlength=len(names))
    means = np.bincount(labels, logs, len(names)) / np.where(counts, counts, np.nan)
    squares = np.bincount(labels, (logs - means[labels]) ** 2, len(names))
    mixed = np.isin(names, (SOMETHING_ELSE, NOT_AN_INSECT))
    usual = np.where(mixed, 4, 1) * USUAL_DEVIATION
    deviations = np.sqrt((squares + DOUBT * usual**2) / (np.maximum(counts - 1, 0) + DOUBT))
    # A name keeps some slack however alike its examples are: another season's may be larger.
    return np.column_stack([means, np.maximum(deviations, usual * 0.75)])
