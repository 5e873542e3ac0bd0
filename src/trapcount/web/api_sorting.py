"""The API for sorting a phone's dump onto traps."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from trapcount.core.choices import Side
from trapcount.core.errors import Conflict, Missing, PhotoError
from trapcount.intake import sorting
from trapcount.intake.sorting import Aside, Why
from trapcount.season.following import settle
from trapcount.store import photos, traps, walks
from trapcount.store.database import Store
from trapcount.store.traps import Trap
from trapcount.web.api_round import site_id
from trapcount.web.qr import Label, label_in
from trapcount.web.service import Opened, Shared
from trapcount.web.shapes import Sent

MOST_PHOTOS = 10_000
router = APIRouter(prefix="/api/unsorted")


class Clues(Sent):
    id: str
    label: int | None = Field(default=None, description="The id of the trap on its label.")
    label_only: bool = Field(default=False, description="It is of the label, not of a card.")
    retake: bool = Field(default=False, description="It shows the insects of the photo before.")
    chosen: int | Aside | None = Field(default=None, description="A person's correction.")


class Dump(Sent):
    site: str = Field("", description="Where each day's walk begins.")
    per_trap: Literal[1, 2] | None = Field(None, description="Default: what fits the photos.")
    photos: list[Clues] = Field(max_length=MOST_PHOTOS)


class Placed(Sent):
    id: str
    place: int | Aside = Field(description="A trap's id, 'later' or 'remove'.")
    side: Side | None = None
    why: Why | None = None


class Proposal(BaseModel):
    per_trap: int
    photos: list[Placed]


class Sorting(Sent):
    photos: list[Placed] = Field(max_length=MOST_PHOTOS)
    replaced: bool = Field(False, description="Each card was replaced after its photos.")


@lru_cache(MOST_PHOTOS)
def _label_in(path: Path, _digest: str) -> Label | None:
    with suppress(PhotoError):
        return label_in(path)
    return None


@router.get("/{id}/clues")
async def clues(service: Shared, id: str, before: str | None = None) -> Clues:
    """Look for a label in a photo, and compare it with the photo before."""

    def work(_threads: int) -> Clues:
        with Store(service.folder) as store:
            photo, found = photos.photo_with(store, id), Clues(id=id)
            if label := _label_in(photos.path_of(store, photo), photo.digest):
                found.label_only = sorting.is_label_only(photo, label.share)
                with suppress(Conflict, Missing):  # another store's, or it needs a site by now
                    found.label = traps.trap_named(store, label.trap).id
            if before and not found.label_only:
                found.retake = sorting.is_retake(store, photos.photo_with(store, before), photo)
            return found

    return await service.in_turn(work)


@router.post("/proposal")
def propose(store: Opened, sent: Dump) -> Proposal:
    """Where each photo would go, given its clues and the corrections so far. Stores nothing."""
    with store.reading():
        site, given = site_id(store, sent.site), {one.id: one for one in sent.photos}
        known = {trap.id: trap for trap in traps.all_traps(store)}
        sites = {site, *(trap.site_id for trap in known.values())}
        order = {one: walks.walk_of(store, one) for one in sites}
        found = [
            sorting.Clue(
                photo,
                known.get(one.label or 0),
                one.label_only,
                one.retake,
                known.get(one.chosen) if isinstance(one.chosen, int) else one.chosen,
            )
            for photo in sorting.unsorted_photos(store)
            if (one := given.get(photo.id))
        ]
    each = sent.per_trap or sorting.photos_per_trap(found, order[site])
    placed = [
        Placed(id=photo.id, place=at.id if isinstance(at, Trap) else at, side=side, why=why)
        for photo, at, why, side in sorting.proposal(found, order, site, each)
    ]
    return Proposal(per_trap=each, photos=placed)


@router.post("", status_code=204)
def sort(store: Opened, shared: Shared, sent: Sorting) -> None:
    """Put unsorted photos on their traps, or remove them: all of it, or nothing."""
    ids = {one.place for one in sent.photos if isinstance(one.place, int)}
    known = {id_: traps.trap_with(store, id_) for id_ in ids}
    sorted_ = [
        (one.id, known[one.place] if isinstance(one.place, int) else one.place, one.side)
        for one in sent.photos
    ]
    sorting.sort_photos(store, sorted_, sent.replaced)
    shared.recorder.bridge(store, ids)
    settle(store)
