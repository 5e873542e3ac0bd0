"""What all pages are made with, and the page about the API."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from trapcount.pages import rendered
from trapcount.store.traps import all_traps
from trapcount.web.guard import LOOPBACK_NAMES
from trapcount.web.qr import label_for
from trapcount.web.service import Opened, Shared

router = APIRouter(include_in_schema=False)


def page(name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(f"web/templates/{name}.html", **values), status)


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
