"""From all the sightings on a card to its insects: which count, and in which photo each is new."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from trapcount.core.boxes import Flags, Ints
from trapcount.track.follower import Placed
from trapcount.track.sightings import Source, Verdict

State = Literal["tentative", "confirmed", "refused", "dismissed"]
DISMISSED = -1
"""In place of a suggested taxon: it is like what a person said are no insects."""
CLEAR_MARGIN = 0.15
"""A box that leads the least score by this much needs no second photo."""
BORNE_OUT = 3
"""Sightings after which an insect stays counted, however it fades as it decays."""
PASSING = 2
"""A doubtful box that this many later photos lack was a glint or a shadow."""


class Insect(NamedTuple):
    track: int
    state: State
    """Tentative ones count, but may still be taken back. Refused ones are a person's word, and
    dismissed ones look like those."""
    taxon: int
    named: bool
    """Whether a person gave the taxon."""
    photo: str
    """The first photo in which it counts."""
    box: tuple[float, ...]
    new: bool
    """False if it may have been there before that photo's exposure began."""


class Taught(NamedTuple):
    """What a store's own examples make of a card's insects."""

    suggestions: Mapping[tuple[str, tuple[float, ...]], int]
    """By the photo and box in which an insect first counts: a taxon, `DISMISSED`, or 0."""
    counted: Collection[int]
    """The suggestions that are followed."""
    unnamed: int


class Census:
    """``photos`` are those of one card, in order. Arrays run over all their sightings."""

    def __init__(self, photos: Sequence[Placed], taught: Taught | None = None) -> None:
        self.photos = photos
        lengths = [len(photo.sightings) for photo in photos]
        self._ends = np.cumsum([0, *lengths])
        # As bytes: NumPy joins many arrays of records slowly.
        joined = b"".join(photo.sightings.tobytes() for photo in photos)
        self.rows = rows = np.frombuffer(joined, photos[0].sightings.dtype)
        self._photo = np.repeat(np.arange(len(photos)), lengths)
        self._tracks, self._insect = np.unique(rows["track"], return_inverse=True)
        own = rows["source"] == Source.PHOTO
        main = np.array([photo.role == "main" for photo in photos])[self._photo]
        verdict = self._latest("verdict", "ruled")
        here = (self._sum(rows["verdict"] == Verdict.HERE) > 0) & (verdict != Verdict.NOT_INSECT)
        self._refused, self._name = verdict == Verdict.NOT_INSECT, self._latest("name", "named")
        visible = own & ((rows["margin"] >= 0) | here[self._insect])
        self._first = self._first_of(visible & (main | here[self._insect]))
        likely, firm = self._evidence(own & main)
        ruled = (verdict != Verdict.NONE) & ~self._refused
        self._counts = (self._first >= 0) & ~self._refused & (likely | ruled)
        self._firm = firm | ruled
        model_class = rows["taxon"][self._first_of(own)]
        self._taxon = np.where(self._first >= 0, rows["taxon"][self._first], model_class)
        self._taxon = np.where(self._name > 0, self._name, self._taxon)
        suggested, self._unseen = self._suggested(taught)
        self._taught = [taxon for taxon in taught.counted if taxon > 0] if taught else []
        self._taxon = np.where(suggested > 0, suggested, self._taxon)
        self._dismissed = (suggested == DISMISSED) & ~ruled
        self._counts &= ~self._dismissed
        self._new = self._counts & ~self._there_before(main)

        hidden = (self._refused | self._dismissed)[self._insect]
        self.shown: Flags = (visible | (rows["source"] == Source.CARRIED)) & ~hidden
        self.counted: Flags = self._counts[self._insect]
        self.new: Flags = np.zeros(len(rows), bool)
        self.new[self._first[self._new]] = True
        self.named: Flags = self._name[self._insect] > 0
        settled = self.named | (suggested > 0)[self._insect] | ~own
        self.taxa: Ints = np.where(settled, self._taxon[self._insect], rows["taxon"])

    def part(self, photo: int) -> slice:
        """Where the sightings of the photo with this index lie in the arrays."""
        return slice(*self._ends[photo : photo + 2])

    def totals(self) -> list[dict[int, tuple[int, int]]]:
        """For each photo and taxon: the insects in it, and how many of them are new.

        A taught name that a photo lacks has a count of 0, if all its insects could be looked at.
        """
        unseen = set(self._photo[self.shown & self._unseen[self._insect]].tolist())
        totals = [
            dict.fromkeys(() if photo in unseen else self._taught, (0, 0))
            for photo in range(len(self.photos))
        ]
        for taxon in np.unique(self.taxa[self.shown]).tolist():
            shown, new = (
                np.bincount(self._photo[flags & (self.taxa == taxon)], minlength=len(totals))
                for flags in (self.shown, self.new)
            )
            for photo in np.flatnonzero(shown).tolist():
                totals[photo][taxon] = int(shown[photo]), int(new[photo])
        return totals

    def insects(self) -> Iterator[Insect]:
        first = np.where(self._first >= 0, self._first, self._first_of(self.rows["ruled"] > 0))
        for index in np.flatnonzero(self._counts | self._refused | self._dismissed).tolist():
            state: State = "confirmed" if self._firm[index] else "tentative"
            state = "dismissed" if self._dismissed[index] else state
            yield Insect(
                int(self._tracks[index]),
                "refused" if self._refused[index] else state,
                int(self._taxon[index]),
                bool(self._name[index]),
                self.photos[self._photo[first[index]]].id,
                tuple(self.rows["box"][first[index]].tolist()),
                bool(self._new[index]),
            )

    def _suggested(self, taught: Taught | None) -> tuple[Ints, Flags]:
        """The suggestion that each insect follows, or 0; and whether it still waits for one.

        A class of the model gives way only if it was taught too: else it could not have won.
        """
        suggested, unseen = np.zeros(len(self._tracks), int), np.zeros(len(self._tracks), bool)
        if taught:
            open_ = np.flatnonzero(self._counts & (self._name == 0))
            firsts = self._first[open_]
            ids = (self.photos[photo].id for photo in self._photo[firsts].tolist())
            places = zip(ids, map(tuple, self.rows["box"][firsts].tolist()), strict=True)
            found = [taught.suggestions.get(place) for place in places]
            unseen[open_] = [one is None for one in found]
            suggested[open_] = [one if one in taught.counted else 0 for one in found]
            suggested[~np.isin(self._taxon, [taught.unnamed, *taught.counted])] = 0
        return suggested, unseen

    def _sum(self, values: Flags | np.ndarray) -> np.ndarray:
        return np.bincount(self._insect, values, len(self._tracks))

    def _first_of(self, chosen: Flags) -> Ints:
        """Each insect's first sighting among the chosen, or -1."""
        first, rows = np.full(len(self._tracks), -1), np.flatnonzero(chosen)[::-1]
        first[self._insect[rows]] = rows
        return first

    def _latest(self, field: str, order: str) -> Ints:
        """What a person last said of each insect, or 0."""
        rows = np.flatnonzero(self.rows[field])
        rows = rows[np.argsort(self.rows[order][rows], kind="stable")]
        said = np.zeros(len(self._tracks), int)
        said[self._insect[rows]] = self.rows[field][rows]
        return said

    def _evidence(self, chosen: Flags) -> tuple[Flags, Flags]:
        """Whether the model's scores make each an insect, and whether that can still change."""
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(self._insect[rows], kind="stable")]
        insect, seen = self._insect[rows], self._sum(chosen).astype(int)
        margin = self._sum(np.where(chosen, self.rows["margin"], 0))
        begins = (np.cumsum(seen) - seen)[insect]
        running = np.cumsum(np.r_[0, self.rows["margin"][rows]], dtype=float)
        long_seen = np.arange(len(rows)) - begins + 1 >= BORNE_OUT
        borne_out = np.zeros(len(seen), bool)
        borne_out[insect[long_seen & (running[1:] >= running[begins])]] = True
        later, left = np.zeros(len(self.photos), int), dict[int, int]()
        for index, photo in reversed(list(enumerate(self.photos))):
            later[index] = left.get(photo.side, 0)
            left[photo.side] = later[index] + (photo.role == "main")
        doubtful = (seen == 1) & (margin < CLEAR_MARGIN)
        passing = doubtful & (later[self._photo[self._first]] >= PASSING)
        return borne_out | ((seen > 0) & (margin >= 0) & ~passing), borne_out

    def _there_before(self, main: Flags) -> Flags:
        """Insects with no exposure to belong to: seen faintly in a baseline, or out of view."""
        baseline = np.array([photo.since is None for photo in self.photos])[self._photo] & main
        first = self._first[self._insect]
        before = self._photo < self._photo[first]
        marked = self.rows["earlier"] & (self._photo <= self._photo[first])
        return self._sum(marked | (baseline & before)) > 0
