"""Keeping what is worked out from a trap's photos up to date.

It is always what the whole history gives, so the order of arrival cannot matter. Checkpoints spare
matching again what has not changed. Whoever changes a trap stores the result with `settle`; a
reader that comes in between works it out for itself, and writes nothing.
"""

from __future__ import annotations

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from typing import cast

from trapcount.core.boxes import as_boxes
from trapcount.season.cards import census_on, save_insects, stored_card, views_in
from trapcount.season.views import Viewer, in_checks
from trapcount.store import derived, lengths, looks, traps
from trapcount.store.database import Store
from trapcount.store.derived import Checkpoint, StoredInsect, StoredView
from trapcount.store.entries import CARD_EVENTS, events_of
from trapcount.store.lesson import mode_of
from trapcount.store.photos import StoredPhoto, photos_of
from trapcount.store.traps import Trap
from trapcount.track.follower import Event, Follower, Placed
from trapcount.track.insects import Census
from trapcount.track.sightings import View, overlapping

LATEST_KEPT, KEPT_EVERY = 3, 25
"""Checkpoints lie before the latest checks, where most changes fall, and at intervals."""


@dataclass
class Followed:
    views: dict[str, StoredView]
    """Of all the trap's counted photos."""
    first_card: int = 0
    cards: dict[int, Census] = field(default_factory=dict)
    """Those that were worked out again, from ``first_card`` on."""
    matched: set[str] = field(default_factory=set)
    """The photos that were matched again."""
    checkpoints: list[Checkpoint] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)


def followed(store: Store, trap: Trap) -> Followed:
    """Up to date with everything stored."""
    with store.reading():
        stale = traps.marks(store, trap.id)[0]
        return _follow(store, trap) if stale else Followed(derived.views_of(store, trap.id))


def census_of(store: Store, photo: StoredPhoto) -> tuple[Census, int]:
    """The insects of a photo's card, and the photo's index among its photos."""
    with store.reading():
        if photo.trap is None or photo.status != "ok":
            rows = Viewer(store).view(photo).sightings
            return Census([Placed(photo.id, 0, 0, None, "main", None, None, rows)]), 0
        known = followed(store, traps.trap_with(store, photo.trap))
        card = known.views[photo.id].card
        census = known.cards.get(card) or census_on(
            store, stored_card(store, photo.trap, card, known.views, photos_of(store, photo.trap))
        )
    return census, [one.id for one in census.photos].index(photo.id)


def settle(store: Store, everything: bool = False) -> None:
    """Store what follows from this connection's changes; or from ``everything`` left undone.

    The store is not locked while photos are matched, so that new ones can come in. In a store that
    is being taught, new insects are then named.
    """
    touched, store.touched = store.touched, set()
    for trap in traps.stale_traps(store) if touched or everything else ():
        if not everything and trap.id not in touched:
            continue
        with store.reading():
            if not (mark := traps.marks(store, trap.id)[0]):
                continue
            result = _follow(store, traps.trap_with(store, trap.id))
        with store.writing():
            if traps.marks(store, trap.id)[0] != mark:  # whoever changed it settles it
                continue
            _save(store, trap.id, result)
        if result.cards and mode_of(store):
            from trapcount.season.learning import name_new  # late: it loads the networks' engine

            name_new(store, trap.id, result.cards)


def keep_up(store: Store) -> None:
    """In a store that is being taught: learn what is new, and name every insect by it."""
    if mode_of(store):
        from trapcount.season.teaching import steps

        for _ in steps(store):
            pass


def _follow(store: Store, trap: Trap) -> Followed:
    photos = {p.id: p for p in photos_of(store, trap.id) if p.status == "ok"}
    checks = in_checks(photos.values())
    events = _events_before(store, trap, checks)
    digests = list(_digests(trap, checks, events))
    stored = derived.checkpoint_digests(store, trap.id)
    valid = [k for k, digest in stored.items() if digests[k : k + 1] == [digest]]
    start = max(valid, default=0)
    follower = Follower(trap.kind == "emptied")
    if valid:
        follower = Follower.restored(derived.checkpoint(store, trap.id, start))
    old = derived.views_of(store, trap.id)
    earlier = [photo for check in checks[:start] for photo in check]
    result = Followed({photo.id: old[photo.id] for photo in earlier}, follower.card)
    result.kept = [k for k in range(len(checks)) if _is_kept(k, len(checks))]
    placed = stored_card(store, trap.id, follower.card, old, earlier)
    viewer = Viewer(store)

    @cache
    def views(index: int) -> list[View]:
        return [viewer.view(photo) for check in checks[index : index + 1] for photo in check]

    for index in range(start, len(checks)):
        if _is_kept(index, len(checks)):
            result.checkpoints.append(Checkpoint(index, digests[index], follower.saved()))
        own = follower.follow(views(index), events[index], partial(views, index + 1))
        order = [photo.id for photo in checks[index]]
        placed += sorted(own, key=lambda one: (one.card, order.index(one.id)))
        result.matched |= set(order)
    times = {photo.id: check[0].time for check in checks for photo in check}
    for card, on_card in groupby(placed, lambda one: one.card):
        census = result.cards[card] = census_on(store, list(on_card))
        result.views |= {view.photo: view for view in views_in(census, trap.id, times, photos)}
    return result


def _is_kept(index: int, checks: int) -> bool:
    return index > 0 and (index >= checks - LATEST_KEPT or index % KEPT_EVERY == 0)


def _events_before(
    store: Store, trap: Trap, checks: Sequence[Sequence[StoredPhoto]]
) -> list[list[Event]]:
    """For each check, those since the one before. A photo at an event's time comes before it."""
    logged = [(e.time, e.kind) for e in events_of(store, trap) if e.kind in CARD_EVENTS]
    answered = [(p.put_out, "card-changed") for check in checks for p in check if p.put_out]
    times = [check[0].time for check in checks]
    before: list[list[Event]] = [[] for _ in range(len(checks) + 1)]
    for time, kind in sorted([*logged, *answered]):
        before[bisect_right(times, time)].append(cast(Event, (time, kind)))
    return before


def _digests(
    trap: Trap, checks: Sequence[Sequence[StoredPhoto]], events: Sequence[Sequence[Event]]
) -> Iterator[str]:
    """For each check, of the history up to and with it: the follower looks one check ahead."""
    running = hashlib.sha256(trap.kind.encode())
    for check, before in zip(checks, events, strict=False):
        running.update(repr(([(p.number, p.revision) for p in check], before)).encode())
        yield running.hexdigest()


def _save(store: Store, trap: int, result: Followed) -> None:
    old = derived.views_of(store, trap)
    derived.put_views(
        store,
        [view for id_, view in result.views.items() if view != old.get(id_)],
        {
            photo.id: photo.sightings.tobytes()
            for census in result.cards.values()
            for photo in census.photos
            if photo.id in result.matched
        },
        [view for id_, view in old.items() if id_ not in result.views],
    )
    before = derived.insects_from(store, trap, result.first_card)
    save_insects(store, result.cards, result.views, before, _heirs(before, result))
    lengths.measure_photos(store, result.matched)
    looks.mark_cards(store, trap, result.cards, "")
    derived.put_checkpoints(store, trap, result.checkpoints, result.kept)
    derived.mark_followed(store, trap)


def _heirs(old: Sequence[StoredInsect], result: Followed) -> dict[int, StoredInsect]:
    """By track, the stored insect whose box it runs through, and whose id it therefore keeps."""
    rows = {p.id: p.sightings for census in result.cards.values() for p in census.photos}
    by_photo: dict[str, list[StoredInsect]] = {}
    for insect in old:
        by_photo.setdefault(insect.photo, []).append(insect)
    heirs: dict[int, StoredInsect] = {}
    for photo, own in by_photo.items():
        if photo in result.matched:
            theirs, boxes = overlapping(as_boxes([one.box for one in own]), rows[photo]["box"])
            pairs = zip(rows[photo]["track"][boxes].tolist(), theirs.tolist(), strict=True)
            heirs = {track: own[index] for track, index in pairs} | heirs
        elif photo in rows:
            heirs |= {insect.track: insect for insect in own}
    return heirs
