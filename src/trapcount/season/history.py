"""A trap's catches, and its checks with their questions."""

from __future__ import annotations

from collections.abc import Container, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from trapcount.core.choices import Answer, Question
from trapcount.core.clock import DAY
from trapcount.core.errors import Missing, StoreError
from trapcount.season.catches import Catch, Status, in_photos, in_weeks
from trapcount.season.counts import with_counts
from trapcount.store import entries, names, photos, traps
from trapcount.store.database import Store
from trapcount.store.entries import Count
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import UNNAMED, Taxa, all_taxa
from trapcount.store.traps import Trap

REMEMBERED_TRAPS = 1000
ANSWERS: tuple[Answer, ...] = get_args(Answer)
QUESTIONS: dict[Question, tuple[str, tuple[Answer, ...]]] = {
    "start": ("When was this card put out? Until that is known, it has no weekly figure.", ()),
    "gap": ("The last check was long ago. When was this card put out?", ("same-card", "new-card")),
    "undated": (
        "These photos have no dates. Date each, or say that they are of one check.",
        ANSWERS[:2],
    ),
    "model": ("Another model counted the photo before, which is gone, so this is a baseline.", ()),
    "sparse": ("There are too few insects to tell: is this the same card as before?", ANSWERS[:2]),
    "part": ("Is this a close-up of a part of the card, the whole of it, or a new card?", ANSWERS),
    "side": ("Is this the card's other side, a close-up, the same side, or a new card?", ANSWERS),
    "many": (
        "This check shows more than two sides. Is this photo a close-up, or another trap's?",
        ANSWERS[2:],
    ),
    "stray": (
        "No other check shows this. Is it the other side, a close-up, or another trap's?",
        ANSWERS[2:],
    ),
}
STATUS_ORDER: tuple[Status, ...] = ("unsure", "full", "ok", "baseline", "unusable", "failed")
"""What several photos and counts together are called: the first of these that any has."""


class Check(NamedTuple):
    """One look at one trap."""

    id: str
    """That of the photo or count in question, or else of its first."""
    trap: Trap
    time: datetime
    status: Status
    new: int | None
    days: float | None
    card: int | None
    photos: list[str]
    counts: list[int]
    question: str
    answers: tuple[Answer, ...]
    """Those that fit the question. A baseline also takes the date when its card was put out."""
    answer: Answer | None
    warning: str
    put_out: datetime | None
    """The date that was given for its card, as an answer."""


@lru_cache(REMEMBERED_TRAPS)
def _memory(_store: Path, _trap: int) -> list[Any]:
    return [(None, ())]


def catches_of(store: Store, trap: Trap, taxa: Taxa | None = None) -> Sequence[Catch]:
    """In order of time, and up to date with everything stored."""
    with store.reading():
        taxa, memory = taxa or all_taxa(store), _memory(store.folder, trap.id)
        state = traps.marks(store, trap.id)[1], [(t.id, t.parent) for t in taxa.values()]
        known, catches = memory[0]
        if known != state or not state[0]:
            events = entries.events_of(store, trap)
            changes = [e.time for e in events if e.kind in ("card-changed", "insects-removed")]
            counts, unnamed = entries.counts_of(store, trap), names.id_named(store, "taxa", UNNAMED)
            pictured, emptied = list(in_photos(store, trap)), trap.kind == "emptied"
            catches = in_weeks(with_counts(pictured, counts, changes, taxa, unnamed, emptied))
            memory[0] = state, catches
    return catches


def all_catches(store: Store, only: Sequence[Trap] | None = None) -> dict[Trap, Sequence[Catch]]:
    with store.reading():
        taxa = all_taxa(store)
        wanted = traps.all_traps(store) if only is None else only
        return {trap: catches_of(store, trap, taxa) for trap in wanted}


def checks_of(store: Store, trap: Trap, days: Container[int] | None = None) -> list[Check]:
    """All, or those that began on these ``days``, counted from 1970."""
    with store.reading():
        catches = [c for c in catches_of(store, trap) if days is None or c.check // DAY in days]
        stored = {photo.id: photo for photo in photos.photos_of(store, trap.id)}
    by_check: dict[int, list[Catch]] = {}
    for catch in catches:
        by_check.setdefault(catch.check, []).append(catch)
    checks = []
    for time, own in sorted(by_check.items()):
        status = next(s for s in STATUS_ORDER if any(catch.status == s for catch in own))
        asked = min(own, key=lambda c: (not c.question, c.question in ("start", "gap")))
        question, answers = QUESTIONS[asked.question] if asked.question else ("", ())
        seen = [stored[id_] for id_ in dict.fromkeys(c.photo for c in own if c.photo)]
        notes = dict.fromkeys(note for photo in seen if (note := photo.reason or photo.warning))
        rated = [catch for catch in own if catch.days]
        counted = [catch.new for catch in rated or own if catch.new is not None]
        checks.append(
            Check(
                asked.photo or str(asked.count_id),
                trap,
                trap.clock(time),
                status,
                sum(counted) if counted else None,
                max((catch.days or 0 for catch in rated), default=None),
                asked.card,
                [photo.id for photo in seen],
                [catch.count_id for catch in own if catch.count_id],
                question,
                answers if asked.photo else (),
                next((photo.answer for photo in seen if photo.answer), None),
                "; ".join(notes),
                next((trap.clock(photo.put_out) for photo in seen if photo.put_out), None),
            )
        )
    return checks


def answer_check(
    store: Store, id_: str, answer: Answer | None = None, since: datetime | None = None
) -> None:
    """Say what a check's photo shows, or ``since`` when its card was out.

    With neither, the check's answers are taken back.
    """
    if answer not in (None, *ANSWERS):
        raise StoreError(f"An answer is one of: {', '.join(ANSWERS)}.")
    with store.writing():
        if not id_.isdecimal() or len(id_) >= photos.ID_LENGTH:
            _answer_photo(store, photos.photo_with(store, id_), answer, since)
        elif answer:
            raise StoreError("A count by eye only needs the date when its card was put out.")
        else:
            _answer_count(store, entries.count_with(store, int(id_)), since)


def _answer_count(store: Store, count: Count, since: datetime | None) -> None:
    """It holds for the check's other counts too, unless they have days of their own."""
    trap = traps.trap_with(store, count.trap)
    check = next((c for c in checks_of(store, trap) if count.id in c.counts), None)
    time, ids = (trap.seconds(check.time), check.counts) if check else (count.time, [count.id])
    days = (time - _put_out(trap, since, time)) / DAY if since else None
    for id_ in ids:
        if entries.count_with(store, id_).days in (None, count.days):
            entries.change_count(store, id_, days=days)


def _answer_photo(
    store: Store, photo: StoredPhoto, answer: Answer | None, since: datetime | None
) -> None:
    if photo.trap is None:
        raise Missing(f"The photo {photo.id} is unsorted: give it a trap first.")
    trap = traps.trap_with(store, photo.trap)
    checks = [check for check in checks_of(store, trap) if check.photos]
    index = next(index for index, check in enumerate(checks) if photo.id in check.photos)
    start = _put_out(trap, since, trap.seconds(checks[index].time)) if since else None
    earlier = [check for check in checks[:index] if check.new is not None]
    if start and earlier:
        last = photos.photo_with(store, earlier[-1].photos[-1]).time
        if start // DAY < last // DAY:
            raise StoreError(
                f"The trap was last photographed on {trap.clock(last):%Y-%m-%d}: give that day or "
                "a later one, or answer same-card."
            )
        start = max(start, last)
    for own in (photos.photo_with(store, id_) for id_ in checks[index].photos):
        if own.id == photo.id:
            photos.change_photo(store, own, answer=answer, put_out=start)
        elif not answer:
            photos.change_photo(store, own, answer=own.answer if since else None, put_out=None)


def _put_out(trap: Trap, since: datetime, check: int) -> int:
    if trap.seconds(since) >= check:
        raise StoreError(
            f"The card must have been put out before {trap.clock(check):%Y-%m-%d %H:%M}."
        )
    return trap.seconds(since)
