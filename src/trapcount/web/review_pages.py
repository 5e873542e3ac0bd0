"""The review queue and the review screen."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from trapcount.store import queue
from trapcount.store.photos import photo_with
from trapcount.store.taxa import UNNAMED, all_taxa
from trapcount.store.traps import trap_with
from trapcount.web.api_photos import summaries
from trapcount.web.service import Opened
from trapcount.web.views import page

PER_PAGE = 24
router = APIRouter(include_in_schema=False)


@router.get("/review")
def photos(
    store: Opened, done: bool = False, skip: Annotated[int, Query(ge=0)] = 0
) -> HTMLResponse:
    with store.reading():
        waiting, reviewed = queue.totals(store)
        total = reviewed if done else waiting
        skip = skip if skip < total else 0
        listed = queue.listed(store, done, skip, PER_PAGE)
        return page(
            "queue",
            photos=list(zip(summaries(store, listed), map(queue.close_calls, listed), strict=True)),
            done=done,
            waiting=waiting,
            reviewed=reviewed,
            skip=skip,
            earlier=max(skip - PER_PAGE, 0) if skip else None,
            later=skip + PER_PAGE if skip + PER_PAGE < total else None,
        )


@router.get("/review/{id}")
def review(store: Opened, id: str) -> HTMLResponse:
    with store.reading():
        photo, names = photo_with(store, id), (taxon.name for taxon in all_taxa(store).values())
        return page(
            "review",
            photo=summaries(store, [photo])[0],
            trap=trap_with(store, photo.trap) if photo.trap else None,
            classes=list(dict.fromkeys([UNNAMED, *names])),
            place=queue.place_of(store, photo),
        )
