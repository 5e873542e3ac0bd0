"""What all pages are made with, and the page about the API."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from trapcount.pages import rendered

router = APIRouter(include_in_schema=False)


def page(name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(f"web/templates/{name}.html", **values), status)


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    """FastAPI's own page would load its scripts from another site."""
    return page("docs", api=request.app.openapi())
