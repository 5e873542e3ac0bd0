"""From a card's matched photos to its insects and totals, by the names given and taught.

Names change no matching, so they are applied to the stored sightings, with no photo matched again.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from trapcount.core.boxes import areas
from trapcount.season.views import Viewer, outline_of
from trapcount.store import boxes, derived, lengths, looks, names, traps
from trapcount.store.database import Store
from trapcount.store.derived import StoredInsect, StoredView
from trapcount.store.lesson import lesson_of
from trapcount.store.photos import StoredPhoto, photo_with, photos_of
from trapcount.store.taxa import UNNAMED
from trapcount.track.follower import Placed
from trapcount.track.insects import DISMISSED, Census, Taught
from trapcount.track.pattern import area
from trapcount.track.sightings import SIGHTING, Source, Verdict

FULL_SHARE, FULL_COUNT = 0.35, 50
"""A card with this much of it under boxes catches fewer insects, and hides those that it does.
A few large moths in a close-up cover as much."""
RULED = ["verdict", "ruled", "name", "named"]
"""The fields of a sighting that a naming sets."""
Views = Mapping[str, StoredView]


def stored_card(
    store: Store, trap: int, card: int, views: Views, photos: Sequence[StoredPhoto]
) -> list[Placed]:
    packed = derived.sightings_on(store, trap, card)
    own = (views[photo.id] for photo in photos if photo.id in packed)
    return [
        Placed(
            *(v.photo, card, v.side, v.label, v.role, v.since, v.question),
            np.frombuffer(packed[v.photo], SIGHTING),
            v.inferred,
        )
        for v in own
    ]


def taxon_id(store: Store, name: str | None) -> int:
    """`DISMISSED` for None, and 0 for a taxon that has been deleted since it was taught."""
    return DISMISSED if name is None else names.id_named(store, "taxa", name) or 0


def census_on(store: Store, card: Sequence[Placed]) -> Census:
    if not (counted := {taxon_id(store, name) for name in lesson_of(store).counted} - {0}):
        return Census(card)
    suggested = looks.suggestions_in(store, [photo.id for photo in card])
    return Census(card, Taught(suggested, counted, taxon_id(store, UNNAMED)))


def views_in(
    census: Census, trap: int, times: Mapping[str, int], photos: Mapping[str, StoredPhoto]
) -> Iterator[StoredView]:
    """``times`` has the check of each photo."""
    for index, (one, totals) in enumerate(zip(census.photos, census.totals(), strict=True)):
        rows = sorted([taxon, *numbers] for taxon, numbers in totals.items())
        head = one.id, trap, times[one.id], one.card, one.side, one.label, one.role, one.since
        full = _is_full(census, index, photos[one.id])
        yield StoredView(*head, one.question, one.inferred, full, rows)


def _is_full(census: Census, index: int, photo: StoredPhoto) -> bool:
    """Whether the count of the photo with this index is a lower bound."""
    if census.photos[index].role != "main":
        return False
    part = census.part(index)
    shown = census.rows["box"][part][census.shown[part]]
    crowded = len(shown) >= FULL_COUNT and areas(shown).sum() > FULL_SHARE * area(outline_of(photo))
    return bool(crowded or photo.lower_bound)


def save_insects(
    store: Store,
    cards: Mapping[int, Census],
    views: Views,
    old: Sequence[StoredInsect],
    heirs: dict[int, StoredInsect],
) -> bool:
    """In place of the ``old``. ``heirs`` has the one whose id each track keeps. Did any change?"""
    insects = []
    for card, census in cards.items():
        for one in census.insects():
            before, view = heirs.pop(one.track, None), views[one.photo]
            head = before.id if before else None, view.trap, card, one.track, one.state, one.taxon
            facts = one.named, one.new, view.check_time, one.photo
            insects.append(StoredInsect(*head, *facts, *one.box))
    ids, unchanged = {insect.id for insect in insects}, set(old)
    changed = [insect for insect in insects if insect not in unchanged]
    gone = [insect.id for insect in old if insect.id not in ids]
    derived.put_insects(store, changed, gone)
    places = {(insect.id, insect.photo, insect.box) for insect in old} if changed else set()
    moved = {one.photo for one in changed if (one.id, one.photo, one.box) not in places}
    looks.link(store, moved)
    lengths.measure_photos(store, moved)
    return bool(changed or gone)


def amend(store: Store, ids: Collection[str]) -> None:
    """Bring what is derived from these photos into line with a naming, or with its undoing.

    The tracker keeps each box that counts in a main photo, ruled on or not. Only a photo with a
    ruling on any other box has to be matched again.
    """
    by_trap: dict[int | None, list[StoredPhoto]] = {}
    for photo in (photo_with(store, id_) for id_ in ids):
        by_trap.setdefault(photo.trap, []).append(photo)
    viewer = Viewer(store)
    for trap, photos in by_trap.items():
        views = derived.views_of(store, trap) if trap and not traps.marks(store, trap)[0] else {}
        amended = {
            photo.id: _amended(store, viewer, photo, views[photo.id])
            for photo in photos
            if photo.id in views
        }
        if trap and len(amended) == len(photos) and all(amended.values()):
            derived.put_views(store, [], amended, [])
            count_again(store, trap, {views[id_].card for id_ in amended})
        else:
            for photo in photos:
                boxes.revise(store, photo)


def _amended(store: Store, viewer: Viewer, photo: StoredPhoto, view: StoredView) -> bytes:
    """The photo's stored sightings with today's rulings; nothing if they might match otherwise."""
    packed = derived.sightings_on(store, view.trap, view.card)[photo.id]
    rows, fresh = np.frombuffer(packed, SIGHTING).copy(), viewer.view(photo).sightings
    own, shape = rows[rows["source"] != Source.CARRIED], ["box", "margin"]
    if view.role != "main" or not np.array_equal(own[shape], fresh[shape]):
        return b""
    carries = (own["verdict"] == Verdict.HERE) != (fresh["verdict"] == Verdict.HERE)
    if (carries | ((own[RULED] != fresh[RULED]) & (own["margin"] < 0))).any():
        return b""
    rows[RULED][: len(fresh)] = fresh[RULED]
    return rows.tobytes()


def count_again(store: Store, trap: int, cards: Collection[int]) -> None:
    """From their stored sightings. The trap must not be stale."""
    views, photos = derived.views_of(store, trap), photos_of(store, trap)
    times, by_id = {id_: v.check_time for id_, v in views.items()}, {p.id: p for p in photos}
    for card in cards:
        if placed := stored_card(store, trap, card, views, photos):
            census, old = census_on(store, placed), derived.insects_on(store, trap, card)
            new = [v for v in views_in(census, trap, times, by_id) if v != views[v.photo]]
            derived.put_views(store, new, {}, [])
            heirs = {insect.track: insect for insect in old}
            if save_insects(store, {card: census}, views, old, heirs) or new:
                traps.touch(store, trap, photos=False)
