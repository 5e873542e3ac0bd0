"""The pages."""

from collections import Counter
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from trapcount.core.choices import EventKind
from trapcount.export.pictures import charts_of
from trapcount.export.tables import count_table, event_table
from trapcount.pages import rendered
from trapcount.season.history import checks_of
from trapcount.season.overview import Overview
from trapcount.store.photos import photos_of
from trapcount.store.traps import all_traps, trap_named
from trapcount.web.api_photos import summaries
from trapcount.web.guard import LOOPBACK_NAMES
from trapcount.web.qr import label_for
from trapcount.web.service import Opened, Shared

PHOTOS_PER_PAGE = 24
WEEKS_SHOWN = 30
"""A growing season. The report has every week."""
LISTED = 20
"""The latest checks, counts and events on a trap's page."""
router = APIRouter(include_in_schema=False)


def page(name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(f"web/templates/{name}.html", **values), status)


@router.get("/")
def overview(store: Opened) -> HTMLResponse:
    traps = Overview.of(store, weeks=WEEKS_SHOWN)
    return page("overview", overview=traps, unsorted=len(photos_of(store, None)))


@router.get("/trap")
def trap(store: Opened, name: str, skip: Annotated[int, Query(ge=0)] = 0) -> HTMLResponse:
    with store.reading():
        wanted = trap_named(store, name)
        overview, checks = Overview.of(store, wanted), checks_of(store, wanted)[::-1]
        [summary], stored = overview.traps, photos_of(store, wanted.id)[::-1]
        new = Counter[str | None]()
        for catch in summary.catches:
            if catch.days:
                new[catch.photo] += catch.new or 0
        return page(
            "trap",
            summary=summary,
            problems=overview.problems,
            charts=charts_of(store, summary),
            unsure=[check for check in checks if check.status == "unsure"],
            checks=checks[:LISTED],
            counts=count_table(store, [wanted]).records()[::-1][:LISTED],
            events=event_table(store, wanted).records()[::-1][:LISTED],
            event_kinds=get_args(EventKind),
            photos=summaries(store, stored[skip : skip + PHOTOS_PER_PAGE]),
            new=new,
            older=skip + PHOTOS_PER_PAGE if skip + PHOTOS_PER_PAGE < len(stored) else None,
        )


@router.get("/upload")
def upload(store: Opened, trap: str = "") -> HTMLResponse:
    return page("upload", traps=all_traps(store), chosen=trap)


@router.get("/labels")
def labels(store: Opened, service: Shared, request: Request) -> HTMLResponse:
    local = request.url.hostname in LOOPBACK_NAMES
    address = service.address if local else str(request.base_url).rstrip("/")
    return page("labels", labels=[(t, label_for(address, t.label)) for t in all_traps(store)])


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    """FastAPI's own page would load its scripts from another site."""
    return page("docs", api=request.app.openapi())
