"""The API for single insects: finding them by their looks, and naming them."""

import base64
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from trapcount.core.boxes import as_boxes
from trapcount.core.choices import Role
from trapcount.core.clock import DAY, seconds_of, time_at
from trapcount.core.errors import Missing, PhotoError
from trapcount.core.files import is_unchanged
from trapcount.core.photos import Photo, as_jpeg
from trapcount.identify.looks import crops_of
from trapcount.identify.namer import NOT_AN_INSECT, SOMETHING_ELSE, plain_name
from trapcount.season import teaching
from trapcount.season.gallery import Page
from trapcount.season.learning import taxon_of
from trapcount.store import looks, photos
from trapcount.store.database import Store
from trapcount.store.derived import insect_with
from trapcount.store.gallery import Filters
from trapcount.store.sites import site_named
from trapcount.store.taxa import all_taxa
from trapcount.store.traps import all_traps, trap_named
from trapcount.web.service import Opened, Shared
from trapcount.web.teacher import Teaching

MOST_AT_ONCE = 2000
CLOSER, SURROUNDINGS = 448, 0.25
"""The side of a closer picture, and what it adds around the box as a share of that."""
PATIENCE = 0.5
"""Seconds that a naming waits for the counts to follow. A small store's have by then."""
router = APIRouter(prefix="/api")
Length = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Wanted(BaseModel):
    site: str | None = None
    trap: str | None = None
    week: date | None = Field(default=None, description="Any day of it.")
    name: str | None = Field(default=None, description="Given or suggested.")
    given: bool | None = Field(default=None, description="Whether a person has named it.")
    shortest: Length | None = None
    longest: Length | None = None
    unit: Literal["mm", "px"] = "mm"
    next: bool = Field(default=False, description="Those whose names would teach the most.")
    like: list[int] = Field(default=[], max_length=100, description="Insects to find more of.")
    group: int | None = None
    page: int = Field(default=0, ge=0, le=10**6)


class Insect(BaseModel):
    id: int
    name: str | None = Field(description="None if nobody and nothing has named it.")
    given: bool = Field(description="Whether a person said so.")
    score: float | None
    trap: str
    day: date
    photo: str
    length_mm: float | None
    length_px: int
    picture: str = Field(description="A data: address.")


class Section(BaseModel):
    kind: Literal["next", "group", "like"]
    group: int | None
    size: int | None
    insects: list[Insect]


class Insects(BaseModel):
    total: int
    more: bool
    sections: list[Section]


class Naming(BaseModel):
    insects: list[int] = Field(min_length=1, max_length=MOST_AT_ONCE)
    name: str = Field(description=f"Also '{SOMETHING_ELSE}' or '{NOT_AN_INSECT}'.")
    role: Role | None = Field(default=None, description="Of a name that is new.")


class Named(BaseModel):
    id: int


@router.get("/insects")
def insects(store: Opened, teacher: Teaching, wanted: Annotated[Wanted, Query()]) -> Insects:
    """A page of those that have been looked at, by default in groups that look alike."""
    with store.reading():
        filters, gallery = _filters(store, wanted), teacher.gallery
        if wanted.like:
            return _shown(store, gallery.like(store, filters, wanted.like, wanted.page))
        if wanted.next:
            return _shown(store, gallery.to_name(store, filters, wanted.page))
        return _shown(store, gallery.groups(store, filters, wanted.page, wanted.group))


def _filters(store: Store, wanted: Wanted) -> Filters:
    day, start = wanted.week, None
    if day:
        start = seconds_of(datetime.combine(day - timedelta(day.weekday()), time()))
    return Filters(
        site=site_named(store, wanted.site).id if wanted.site else None,
        trap=trap_named(store, wanted.trap).id if wanted.trap else None,
        start=start,
        end=None if start is None else start + 7 * DAY,
        name=taxon_of(store, plain_name(wanted.name)) if wanted.name else None,
        **wanted.model_dump(include={"given", "shortest", "longest", "unit"}),
    )


def _shown(store: Store, page: Page) -> Insects:
    names = {id_: taxon.name for id_, taxon in all_taxa(store).items()}
    names |= {taxon_of(store, name): name for name in (SOMETHING_ELSE, NOT_AN_INSECT)}
    labels, sections = {trap.id: trap.label for trap in all_traps(store)}, []
    for section in page.sections:
        found = []
        for entry, taxon, score in section.tiles:
            name = names.get(taxon)
            unnamed = name == SOMETHING_ELSE and score is None and not entry.given
            picture = base64.b64encode(looks.picture_of(store, entry.look)).decode()
            found.append(
                Insect(
                    id=entry.id,
                    name=None if unnamed else name,
                    given=entry.given,
                    score=score and round(score, 2),
                    trap=labels[entry.trap],
                    day=time_at(entry.time).date(),
                    photo=entry.photo,
                    length_mm=entry.length,
                    length_px=round(entry.pixels),
                    picture=f"data:image/jpeg;base64,{picture}",
                )
            )
        sections.append(Section(**section._asdict(), insects=found))
    return Insects(total=page.total, more=page.more, sections=sections)


@router.get("/insects/{id}/picture", response_class=Response)
async def picture(service: Shared, id: int) -> Response:
    """The insect and what lies around it, from its photo, as a JPEG."""

    def work(_threads: int) -> bytes:
        with Store(service.folder) as store:
            insect = insect_with(store, id)
            photo = photos.photo_with(store, insect.photo)
            path = photos.path_of(store, photo)
        if not is_unchanged(path, photo.digest):
            raise PhotoError(f"{path} has been moved or changed since it was counted.")
        box = as_boxes([insect.box]) + SURROUNDINGS * insect.size * np.array([-1, -1, 1, 1])
        return as_jpeg(next(iter(crops_of(Photo(path), box, CLOSER))))

    return Response(await service.in_turn(work), media_type="image/jpeg")


@router.post("/namings", status_code=201)
def name(store: Opened, teacher: Teaching, sent: Naming) -> Named:
    """Name insects. The store learns from them, and names its other insects anew."""
    try:
        round_ = teaching.teach(store, sent.insects, sent.name, sent.role)
    except Missing:
        raise Missing("One of these insects is no longer in the store. None was named.") from None
    teacher.wake()
    teacher.idle.wait(PATIENCE)
    return Named(id=round_)


@router.delete("/namings/{id}", status_code=204)
def undo(store: Opened, teacher: Teaching, id: int) -> None:
    """Take a naming back."""
    teaching.undo(store, id)
    teacher.wake()
    teacher.idle.wait(PATIENCE)
