"""A photo's insects as a person sees them, and what that person's changes rule."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from trapcount.core.boxes import Detections, Flags, Ints
from trapcount.core.errors import Conflict, StoreError
from trapcount.season.cards import amend
from trapcount.season.following import census_of, settle
from trapcount.store import boxes, derived, names, photos
from trapcount.store.boxes import NewRuling
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import UNNAMED
from trapcount.track.sightings import Source, Verdict, overlapping

REDRAWN = 0.15
"""A box that a person stretched or shifted is still that insect's down to this IoU."""
UNMOVED = 0.05
"""Pixels: the API rounds boxes to a hundredth."""


@dataclass(frozen=True, eq=False)
class PhotoInsects:
    """``found.classes`` are the ids of taxa; the other arrays run parallel to it."""

    photo: StoredPhoto
    found: Detections
    new: Flags
    counted: Flags
    """False for a box that the card's other photos have taken back."""
    carried: Flags
    """True for a box that a person drew in an earlier photo."""
    named: Flags
    """Whether a person gave the taxon."""
    tracks: Ints
    card: int

    @property
    def revision(self) -> str:
        """Changes whenever what a person would see does."""
        seen = self.found.boxes.round(1).tolist(), self.found.classes.tolist()
        return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]


def insects_in(store: Store, id_: str) -> PhotoInsects:
    with store.reading():
        photo = photos.photo_with(store, id_)
        census, index = census_of(store, photo)
    part = census.part(index)
    shown = np.arange(part.start, part.stop)[census.shown[part]]
    rows = census.rows[shown]
    found = Detections.of(rows["box"], rows["score"], census.taxa[shown])
    card = census.photos[index].card
    flags = census.new[shown], census.counted[shown], rows["source"] == Source.CARRIED
    return PhotoInsects(photo, found, *flags, census.named[shown], rows["track"], card)


def review_photo(
    store: Store, id_: str, labels: Detections, classes: Sequence[str], revision: str | None = None
) -> None:
    """Rule on each box that a person left, moved, named, added or deleted in a photo.

    Raises `Conflict` if the photo no longer shows the ``revision`` that the person saw, unless it
    shows just what they sent: the answer to an earlier try may have been lost.
    """
    with store.writing():
        before = insects_in(store, id_)
        if not before.photo.width:
            raise StoreError(f"The photo could not be read: {before.photo.reason}.")
        taxa = [names.id_or_new(store, "taxa", name) for name in classes]
        unnamed = names.id_named(store, "taxa", UNNAMED)
        rulings = list(_rulings(before, labels, taxa, unnamed))
        changes = any(r.taxon or r.moved_to or r.verdict != Verdict.INSECT for r in rulings)
        if changes and revision not in (None, before.revision):
            raise Conflict("This photo's boxes have changed since you opened it.")
        boxes.add_rulings(store, rulings)
        # A photo that could not be counted is no count of 0 for being saved as it is.
        counted = {"status": "ok", "reason": ""} if len(labels) else {}
        photos.change_photo(store, before.photo, reviewed=True, **counted)


def _rulings(
    before: PhotoInsects, labels: Detections, taxa: Sequence[int], unnamed: int | None
) -> Iterable[NewRuling]:
    id_, old = before.photo.id, before.found
    kept, sent = overlapping(old.boxes, labels.boxes, REDRAWN)
    for index, own in zip(kept.tolist(), sent.tolist(), strict=True):
        taxon, box = taxa[labels.classes[own]], labels.boxes[own].tolist()
        name = taxon if taxon != old.classes[index] else None
        moved = box if np.abs(old.boxes[index] - box).max() > UNMOVED else None
        # Leaving a box alone confirms what counts already, and brings back nothing that does not.
        if name or moved or (before.counted[index] and not before.carried[index]):
            yield NewRuling(id_, old.boxes[index].tolist(), Verdict.INSECT, name, moved)
    for box in np.delete(old.boxes, kept, axis=0).tolist():
        yield NewRuling(id_, box, Verdict.NOT_INSECT)
    for own in np.setdiff1d(np.arange(len(labels)), sent).tolist():
        taxon = taxa[labels.classes[own]]
        name = None if taxon == unnamed else taxon
        yield NewRuling(id_, labels.boxes[own].tolist(), Verdict.HERE, name)


def undo_review(store: Store, id_: str) -> None:
    """Take back what was ruled in reviews of this photo. Insects named one by one stay so."""
    with store.writing():
        photo = photos.photo_with(store, id_)
        boxes.remove_reviews(store, photo)
        if photo.found is None and photo.status == "ok":
            reason = "it could not be counted, and its review was taken back"
            photos.change_photo(store, photo, status="unusable", reason=reason)
        photos.change_photo(store, photo, reviewed=False)


def rule_on_insects(store: Store, ids: Iterable[int], taxon: str | None) -> int:
    """Name insects; or, with no ``taxon``, say that they are none. Returns the round, to undo."""
    settle(store)
    with store.writing():
        name = None if taxon is None else names.id_or_new(store, "taxa", taxon)
        verdict = Verdict.NOT_INSECT if taxon is None else Verdict.INSECT
        insects = [derived.insect_with(store, id_) for id_ in dict.fromkeys(ids)]
        rulings = [NewRuling(one.photo, one.box, verdict, name) for one in insects]
        round_ = boxes.add_rulings(store, rulings, naming=True)
        amend(store, {one.photo for one in insects})
        return round_


def undo_naming(store: Store, round_: int) -> None:
    with store.writing():
        amend(store, boxes.take_round(store, round_))
