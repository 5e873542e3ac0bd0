"""The pages."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from trapcount.core.choices import EventKind
from trapcount.monitor.overview import Overview
from trapcount.monitor.photos import least_certain, photo_with, photos_of
from trapcount.monitor.traps import all_classes, all_traps, events_of, trap_named
from trapcount.pages import rendered
from trapcount.web.api_photos import summary
from trapcount.web.guard import LOOPBACK_NAMES
from trapcount.web.qr import label_for
from trapcount.web.service import Opened, Shared

PHOTOS_PER_PAGE = 24
router = APIRouter(include_in_schema=False)


def page(name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(f"web/templates/{name}.html", **values), status)


@router.get("/")
def overview(store: Opened) -> HTMLResponse:
    return page("overview", overview=Overview.of(store))


@router.get("/trap")
def trap(store: Opened, name: str, skip: Annotated[int, Query(ge=0)] = 0) -> HTMLResponse:
    wanted, overview = trap_named(store, name), Overview.of(store)
    [standing] = [standing for standing in overview.traps if standing.trap.key == wanted.key]
    rows, new = photos_of(store, wanted)[::-1], dict[str | None, int]()
    for catch in standing.catches:
        if catch.since is not None:
            new[catch.photo] = new.get(catch.photo, 0) + (catch.new or 0)
    return page(
        "trap",
        standing=standing,
        problem=overview.problem,
        charts=standing.charts(store),
        events=[(wanted.clock(time), *rest) for time, *rest in events_of(store, wanted)][::-1],
        event_kinds=get_args(EventKind),
        photos=[summary(store, row) for row in rows[skip : skip + PHOTOS_PER_PAGE]],
        new=new,
        older=skip + PHOTOS_PER_PAGE if skip + PHOTOS_PER_PAGE < len(rows) else None,
    )


@router.get("/upload")
def upload(store: Opened, trap: str = "") -> HTMLResponse:
    return page("upload", traps=all_traps(store), chosen=trap)


@router.get("/review")
def queue(store: Opened) -> HTMLResponse:
    rows = least_certain(store, PHOTOS_PER_PAGE)
    return page("queue", photos=[summary(store, row) for row in rows])


@router.get("/review/{id}")
def review(store: Opened, id: str) -> HTMLResponse:
    following = next((row["id"] for row in least_certain(store, 2) if row["id"] != id), None)
    return page(
        "review",
        photo=summary(store, photo_with(store, id)),
        classes=[insect.name for insect in all_classes(store).values()],
        following=following,
    )


@router.get("/labels")
def labels(store: Opened, service: Shared, request: Request) -> HTMLResponse:
    local = request.url.hostname in LOOPBACK_NAMES
    address = service.address if local else str(request.base_url).rstrip("/")
    return page("labels", labels=[(t, label_for(address, t.name)) for t in all_traps(store)])


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    """FastAPI's own page would load its scripts from another site."""
    return page("docs", api=request.app.openapi())
