"""Following one trap from check to check: which card and side each photo shows."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from trapcount.core.boxes import Floats
from trapcount.core.choices import CardEvent, Question, Side
from trapcount.core.clock import DAY, HOUR
from trapcount.track.retakes import WHOLE, Subject, is_close_up, subjects
from trapcount.track.side import FEWEST_TELLING, CardSide, laid_over
from trapcount.track.sightings import Sightings, View

SAME_VISIT = HOUR
"""A card change logged this near a check was made at that check."""
SAME_DAY = 12 * HOUR
"""So was one logged this long before photos that plainly show the old card. And *New card*,
ticked twice within this time, is one change."""
SHORTEST_CATCH = 6 * HOUR
"""Another card with a catch on it, sooner than this after the last photo, may be no new card."""
OFF_SEASON = 120 * DAY
"""No card hangs this long unseen, so nothing is matched across such a gap."""
SPARSE = 5
"""A card with fewer insects can fail to match itself, if its outline is not in view."""
ONE_SIDED_AFTER = 2
"""Visits that showed one side only, after which a second side may be another trap's card."""
MOST_UNDATED = 2
"""A front and a back. More undated photos sent together, if they differ, may be weeks apart."""


class Placed(NamedTuple):
    """What the follower makes of one photo."""

    id: str
    card: int
    side: int
    label: Side | None
    role: Literal["main", "other"]
    """Only the main photo of a side in a check is counted."""
    since: int | None
    """When its exposure began, if that is known."""
    question: Question | None
    sightings: Sightings
    inferred: bool = False
    """Whether it begins a card that nobody logged."""


Event = tuple[int, CardEvent]


@dataclass
class Follower:
    """All that is remembered between two checks."""

    emptied: bool = False
    card: int = 1
    start: int | None = None
    """When the card was put out or cleaned, if that is known."""
    sides: list[CardSide] = field(default_factory=list)
    last: int | None = None
    """The time of the latest photo that was no retake."""
    ticked: int | None = None
    """When *New card* was last ticked."""
    used: bool = False
    """Whether any photo shows this card."""
    visits: int = 0
    """Checks so far, of all cards; those that follow within `SAME_DAY` are not counted."""
    two_sided: bool = False
    """Whether any card has shown a second side that raised no question."""

    def saved(self) -> str:
        return json.dumps(vars(self) | {"sides": [side.saved() for side in self.sides]})

    @classmethod
    def restored(cls, text: str) -> Follower:
        saved = json.loads(text)
        return cls(**saved | {"sides": list(map(CardSide.restored, saved["sides"]))})

    def follow(
        self, views: Sequence[View], events: Sequence[Event], upcoming: Callable[[], Sequence[View]]
    ) -> list[Placed]:
        """Take a check's photos, the events since the check before, and a way to see the next."""
        began, found = views[0].time, subjects(views)
        if self.last is not None and began - self.last > OFF_SEASON:
            self._begin(None)
        events = [event for event in events if not self._is_told_twice(event, found, upcoming)]
        late = [event for event in events if self._belongs_after(event, found)]
        for event in events:
            if event not in late:
                self._apply(event, began)
        placed, is_visit = [], self.last is None or began - self.last > SAME_DAY
        for part in self._parts(found):
            placed += self._filling(part) if self.emptied else self._card(part, upcoming)
            self.last, self.used = max(subject.main.time for subject in part), True
        self.visits += is_visit
        for _, kind in late:
            self._apply((self.last or began, kind), began)
        differing = len(found) > MOST_UNDATED or not all(subject.agrees for subject in found)
        undated = sum(view.undated for view in views) > MOST_UNDATED
        if undated and differing and not any(subject.answer for subject in found):
            return [one._replace(since=None, question="undated") for one in placed]
        return placed

    def _is_told_twice(
        self, event: Event, found: Sequence[Subject], upcoming: Callable[[], Sequence[View]]
    ) -> bool:
        """Whether a change logged at a check only repeats that the check showed a new card.

        The proof is that the next check still shows that card and its insects.
        """
        time, kind = event
        if kind != "card-changed" or self.emptied:
            return False
        if self.ticked is not None and abs(time - self.ticked) <= SAME_DAY:
            return any(self._fits(found))
        if found[0].began - time > SAME_VISIT or any(self._fits(found)):
            return False
        caught = [subject.main for subject in found if subject.main.count >= SPARSE]
        return any(
            laid_over(main.pattern, main.framed, view) is not None
            for main in caught
            for view in upcoming()
        )

    def _belongs_after(self, event: Event, found: Sequence[Subject]) -> bool:
        """What a check finds was caught before it, though the change was logged first."""
        (time, kind), began = event, found[0].began
        after_the_last = self.last is not None and time - self.last <= SAME_VISIT
        if kind == "same-card" or began - time > SAME_DAY:
            return False
        if after_the_last or began - time > SAME_VISIT:
            return any(self._fits(found))
        fresh = all(subject.main.count < FEWEST_TELLING for subject in found)
        return not (fresh and time < began and any(not side.is_bare for side in self.sides))

    def _apply(self, event: Event, began: int) -> None:
        time, kind = event
        if kind == "card-changed":
            self._begin(time)
        else:
            self.sides, self.start = [], time if kind == "insects-removed" else None
        if self.start is not None and self.last is not None and time - self.last <= SAME_VISIT:
            self.start = self.last
        elif 0 < began - time <= SAME_VISIT:
            self.start = began

    def _begin(self, start: int | None) -> None:
        self.card, self.start, self.sides, self.used = self.card + self.used, start, [], False

    def _parts(self, found: list[Subject]) -> Iterator[list[Subject]]:
        """A check's subjects card by card: it may show the old card and then the fresh one."""
        ticked = [any(view.new_card for view in subject.views) for subject in found]
        if any(ticked):
            first = ticked.index(True)
            old, fresh = found[:first], found[first].main.count < FEWEST_TELLING
            if old and (any(self._fits(old)) or (fresh and old[0].side == found[first].side)):
                yield old
                found = found[first:]
            again = self.ticked is not None and found[0].began - self.ticked <= SAME_DAY
            if self.used and not again:
                self._begin(self.last)
            self.ticked = found[0].began
        elif self.used and any(subject.answer == "new-card" for subject in found):
            self._begin(self.last)
        yield found

    def _filling(self, found: Sequence[Subject]) -> list[Placed]:
        """In a trap that is emptied, each subject is all new, unless it was only just seen."""
        if self.last is not None and found[0].began - self.last <= SAME_VISIT:
            fits = self._fits(found)
            if all(fits):
                return [p for s, f in zip(found, fits, strict=True) if f for p in self._add(s, *f)]
        if self.used:
            self._begin(self.last)
        return [placed for subject in found for placed in self._add(subject, self._side(), None)]

    def _fits(self, found: Sequence[Subject]) -> list[tuple[CardSide, Floats] | None]:
        """For each subject, the side that its insects prove it to be."""
        free, fits = list(self.sides), list[tuple[CardSide, Floats] | None]()
        for subject in found:
            tried = ((side, side.fit(subject.main)) for side in free if side.takes(subject.side))
            fits.append(next(((side, fit) for side, fit in tried if fit is not None), None))
            free = [side for side in free if not fits[-1] or side is not fits[-1][0]]
        return fits

    def _card(self, found: list[Subject], upcoming: Callable[[], Sequence[View]]) -> list[Placed]:
        fits, placed, inferred = self._fits(found), [], False
        doubt: Question | None = None
        had_both = len(self.sides) == 2
        if self.sides and not any(fits) and not any(subject.answer for subject in found):
            verdict = self._unmatched(found, upcoming)
            if verdict == "new-card":
                self._begin(self.last)
                inferred, had_both = True, False
            elif verdict == "other-side":
                self.sides.append(CardSide(1, self.start, outlines=[found[0].main.outline]))
            elif verdict != "same-card":
                doubt = verdict
        taken: list[CardSide] = []
        whole = next((s.main.pattern for s in found if s.main.framed), None)
        # Those that are proven first, then whole cards before close-ups, full ones before bare.
        for subject, fit in sorted(
            zip(found, fits, strict=True),
            key=lambda pair: (not pair[1], not pair[0].main.framed, not pair[0].main.count),
        ):
            main, answer = subject.main, subject.answer
            doubted = whole and not (fit or main.framed or subject.side or answer)
            close_up = is_close_up(main, whole) if whole and doubted else False
            if answer == "close-up" or doubt in ("part", "stray"):
                placed += self._aside(subject, doubt, fit)
            elif fit and not answer and fit[0].share_in(main, fit[1]) < WHOLE:
                placed += self._aside(subject, "part", fit)
            elif close_up is not False:
                asks = close_up is None and main.count >= FEWEST_TELLING
                placed += self._aside(subject, "side" if asks else None)
            elif fit:
                placed += self._add(subject, *fit)
                taken.append(fit[0])
            else:
                placed += self._unproven(subject, taken, doubt)
        if not had_both and not any(one.question for one in placed):
            unproven = [subject for subject, fit in zip(found, fits, strict=True) if not fit]
            stray = self._stray(unproven, placed, upcoming)
            placed = [one._replace(question="stray") if one.id == stray else one for one in placed]
        if not any(one.question for one in placed):
            self.two_sided |= any(one.side == 1 for one in placed)
        return [one._replace(inferred=inferred) for one in placed]

    def _stray(
        self,
        unproven: Sequence[Subject],
        placed: Sequence[Placed],
        upcoming: Callable[[], Sequence[View]],
    ) -> str | None:
        """The photo that has just given the card a second side, if it may be another trap's.

        Nothing in a photo tells a back from another card. So where a trap has always shown one
        side, it is doubted until the next visit shows it again, or has a second side of its own.
        """
        if self.two_sided or self.visits < ONE_SIDED_AFTER or len(self.sides) != 2:
            return None
        side_of = {one.id: one.side for one in placed if one.role == "main"}
        for subject in unproven:
            main = subject.main
            if subject.side or subject.answer or main.count < SPARSE or main.id not in side_of:
                continue
            own, other = self.sides[side_of[main.id]], self.sides[1 - side_of[main.id]]
            later = upcoming()
            others = [view for view in later if other.fit(view) is None]
            if not any(len(later) > 1 or own.fit(view) is not None for view in others):
                return main.id
        return None

    def _unmatched(
        self, found: Sequence[Subject], upcoming: Callable[[], Sequence[View]]
    ) -> Literal["new-card", "same-card", "other-side"] | Question:
        """What a check is, none of whose photos is proven to show this card."""
        main, label = max(found, key=lambda s: s.main.count).main, found[0].side
        sides = [side for side in self.sides if any(side.takes(s.side) for s in found)]
        lone = len(self.sides) == len(found) == 1
        if not sides or (lone and label == "back" and not self.sides[0].label):
            return "other-side" if len(self.sides) == 1 else "new-card"
        fullest = max(sides, key=lambda side: side.count)
        anchored = (main.framed and fullest.framed) or fullest.fixed
        if not anchored and 0 < fullest.count < SPARSE and 0 < main.count < fullest.count + SPARSE:
            return "sparse"
        if fullest.is_bare:
            return "same-card"
        unframed = fullest.framed and not any(subject.main.framed for subject in found)
        if unframed and main.count and is_close_up(main, fullest.pattern()) is not False:
            return "part"
        if any(side.fit(view) is not None for view in upcoming() for side in sides):
            return "other-side" if lone and not fullest.fixed and not label else "stray"
        waited = main.time - (self.last or 0)
        if main.framed and not fullest.fixed and main.count >= SPARSE and waited < SHORTEST_CATCH:
            return "other-side" if lone and not label and waited <= SAME_VISIT else "side"
        return "new-card"

    def _unproven(
        self, subject: Subject, taken: list[CardSide], doubt: Question | None
    ) -> list[Placed]:
        """Place a subject that is on this card, though its insects do not say on which side."""
        main, answer = subject.main, subject.answer
        free = [s for s in self.sides if s.takes(subject.side) and all(s is not t for t in taken)]
        free.sort(key=lambda side: side.count, reverse=bool(doubt) or answer == "same-card")
        room = len(self.sides) < 2
        if answer == "same-card" and taken and not free:
            return self._aside(subject, None)
        if free and not (answer == "other-side" and room):
            side = free[0]
            taken.append(side)
            if side.is_bare and not doubt and answer != "same-card":
                return self._add(subject, side, side.loose_fit(main))
            return self._add(subject, side, None, None if answer else doubt or "side", side.count)
        if not room and not answer:
            return self._aside(subject, "many" if main.count >= FEWEST_TELLING else None)
        # Two photos that fill the frame and differ may as well be two parts of one side.
        unclear = bool(taken and main.count) and not (subject.side or answer)
        unclear &= not main.framed and not any(side.framed for side in taken)
        # A card has no two fronts, and no two backs.
        if subject.side and not answer and main.count >= FEWEST_TELLING:
            unclear = any(side.label == subject.side for side in taken)
        taken.append(self._side())
        return self._add(subject, taken[-1], None, "side" if unclear else None)

    def _side(self) -> CardSide:
        self.sides.append(CardSide(len(self.sides), self.start))
        return self.sides[-1]

    def _add(
        self,
        subject: Subject,
        side: CardSide,
        matrix: Floats | None,
        question: Question | None = None,
        known: int = 0,
    ) -> list[Placed]:
        """``known`` insects, the surest, were there before though they cannot be paired."""
        main, since = replace(subject.main, side=subject.side), side.time
        if side.models and main.models and not side.models & main.models:
            since, question = None, "model"
        rows = side.add(main, matrix)
        rows["earlier"][np.argsort(-rows["margin"], kind="stable")[:known]] = True
        one = Placed(main.id, self.card, side.number, side.label, "main", since, question, rows)
        return [
            one,
            *(self._linked(view, side, side.fit(view), since is None) for view in subject.others),
        ]

    def _aside(
        self,
        subject: Subject,
        question: Question | None,
        fit: tuple[CardSide, Floats] | None = None,
    ) -> list[Placed]:
        """A subject that is not counted."""
        side = fit[0] if fit else CardSide(0, None)
        return [
            self._linked(view, side, fit and side.fit(view))._replace(question=question)
            for view in subject.views
        ]

    def _linked(
        self, view: View, side: CardSide, matrix: Floats | None, baseline: bool = False
    ) -> Placed:
        rows = view.sightings if matrix is None else side.link(view, matrix, baseline)
        return Placed(view.id, self.card, side.number, side.label, "other", None, None, rows)
