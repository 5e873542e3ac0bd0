"""Giving insects the names that were learned."""

from __future__ import annotations

import io
import re
import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trapcount.core.boxes import Flags, Floats, Ints
from trapcount.core.errors import ModelError
from trapcount.detect.backbone import PATCH
from trapcount.identify.looks import LARGEST_SIDE, WIDTH

UNNAMED, SOMETHING_ELSE, NOT_AN_INSECT = "insect", "something else", "not an insect"
REJECTED = -1
"""The class of what is not an insect."""
FADE = 0.03
"""Over this distance about its reach, a name goes from likely to unlikely."""
FURTHEST_SIZE = 5
"""So many deviations from a name's usual length, an insect is not of that name."""
ROWS = 4096


def plain_name(name: str) -> str:
    """`SOMETHING_ELSE` or `NOT_AN_INSECT`, however it was typed; any other name as it is."""
    words = " ".join(re.split(r"[\s_-]+", name.casefold())).strip()
    if words in (UNNAMED, "insects", SOMETHING_ELSE):
        return SOMETHING_ELSE
    return NOT_AN_INSECT if words in (NOT_AN_INSECT, "not insect", "not insects") else name


class Named(NamedTuple):
    """A value for each insect."""

    classes: Ints
    """Indices into `Namer.classes`, or `REJECTED`."""
    scores: Floats
    """About the chance that the class is right."""
    unlike: Flags
    """It is `UNNAMED` because no example of its likeliest name is like it."""


@dataclass(frozen=True, eq=False)
class Namer:
    """Kernel ridge regression on the looks of some examples. Threads may share one."""

    names: tuple[str, ...]
    """What was taught, `SOMETHING_ELSE` and `NOT_AN_INSECT` included."""
    side: int
    """Of the crops that the looks come from."""
    examples: Floats
    """(kept, WIDTH) looks, in the order of their names."""
    starts: Ints
    """(names,) where each name's examples begin."""
    falloff: float
    """How fast an example's vote fades with distance."""
    weights: Floats
    """(kept, names) votes, as log odds."""
    reaches: Floats
    """(names,) how far from its nearest example an insect may be."""
    sizes: Floats
    """(names, 2) mean and deviation of the log of the length in millimetres; NaN if unknown."""

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """What insects are counted as. `UNNAMED` comes last."""
        return *(n for n in self.names if n not in (SOMETHING_ELSE, NOT_AN_INSECT)), UNNAMED

    def class_of(self, name: str) -> int:
        if name == NOT_AN_INSECT:
            return REJECTED
        return self.classes.index(UNNAMED if name == SOMETHING_ELSE else name)

    def __call__(self, looks: Floats, lengths: Floats | None = None) -> Named:
        """``lengths`` are in millimetres, and NaN where unknown."""
        lengths = np.full(len(looks), np.nan) if lengths is None else np.asarray(lengths)
        examples, parts = self.examples.astype(np.float32), []
        for start in range(0, max(1, len(looks)), ROWS):
            apart = distances(looks[start : start + ROWS], examples)
            odds = likeness(apart, self.falloff) @ self.weights
            nearest = np.minimum.reduceat(apart, self.starts, axis=1)
            deviations = size_deviations(lengths[start : start + ROWS], self.sizes)
            parts.append(self.decided(odds, nearest, deviations))
        return Named(*map(np.concatenate, zip(*parts, strict=True)))

    def decided(self, odds: Floats, nearest: Floats, deviations: Floats) -> Named:
        """From three (n, names) arrays: what the looks say, how near they come, and the size."""
        classes = np.array([self.class_of(name) for name in self.names])
        unnamed = len(self.classes) - 1
        odds = odds + self._size_odds(deviations)
        chances = softmax(odds)
        alike = (1 + np.tanh((self.reaches - nearest) / (2 * FADE))) / 2
        alike[deviations > FURTHEST_SIZE] = 0
        best = np.arange(len(odds)), odds.argmax(1)
        unlike = alike[best] < 0.5
        chosen = np.where(unlike, unnamed, classes[best[1]])
        chances *= alike
        no_name = 1 - chances[:, classes != unnamed].sum(1)
        scores = np.where(chosen == unnamed, no_name, chances[best])
        return Named(chosen, scores.clip(0, 1).astype(np.float32), unlike)

    def _size_odds(self, deviations: Floats) -> Floats:
        """Student's t, whose long tails forgive a poor box. A name of no known size loses none."""
        odds = -2.5 * np.log1p(deviations**2 / 4) - np.log(self.sizes[:, 1])
        return np.nan_to_num(odds - np.fmax.reduce(odds, axis=1, keepdims=True))

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez(stream, **{field.name: getattr(self, field.name) for field in fields(self)})
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Namer:
        """Only numbers and text are read, and no more of them than the file is long."""
        try:
            if any(part.compress_type for part in zipfile.ZipFile(io.BytesIO(content)).infolist()):
                raise ValueError("it is compressed")
            stored: dict[str, Any] = dict(np.load(io.BytesIO(content), allow_pickle=False))
            stored.update(side=int(stored["side"]), falloff=float(stored["falloff"]))
            stored.update(names=tuple(map(str, stored["names"])))
            namer = cls(**stored)
            namer._check()
        except Exception as error:  # The readers of zip and NumPy share no narrower base class.
            raise ModelError(f"the names cannot be read ({error})") from None
        return namer

    def _check(self) -> None:
        kept, names = len(self.examples), len(self.names)
        numbers = self.examples, self.weights, self.reaches, self.falloff
        shapes = [np.shape(array) for array in (*numbers, self.starts, self.sizes)]
        if (
            shapes != [(kept, WIDTH), (kept, names), (names,), (), (names,), (names, 2)]
            or not all(np.isfinite(array).all() for array in numbers)
            or self.side not in range(PATCH, LARGEST_SIDE + 1, PATCH)
        ):
            raise ValueError("its arrays do not fit together")
        self(self.examples[:1], np.ones(1))


def distances(looks: Floats, examples: Floats) -> Floats:
    """One less the cosine, for all pairs."""
    return 1 - looks.astype(np.float32, copy=False) @ examples.astype(np.float32, copy=False).T


def likeness(apart: Floats, falloff: float) -> Floats:
    """A Gaussian kernel, plus one in place of an intercept."""
    return 1 + np.exp(-falloff * apart)


def size_deviations(lengths: Floats, sizes: Floats) -> Floats:
    """(n, names): how unusual each length is for each name. NaN where either is unknown."""
    return np.abs(np.log(np.maximum(lengths, 1e-3))[:, None] - sizes[:, 0]) / sizes[:, 1]


def softmax(odds: Floats) -> Floats:
    chances = np.exp(odds - odds.max(1, keepdims=True))
    return chances / chances.sum(1, keepdims=True)
