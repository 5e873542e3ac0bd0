"""The application: its routes, and the answer to each kind of error."""

import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from trapcount.core.errors import Conflict, Missing, StoreFault, TrapcountError
from trapcount.web import (
    api_entries,
    api_imports,
    api_insects,
    api_photos,
    api_places,
    api_plans,
    api_reports,
    api_round,
    api_rules,
    api_season,
    api_sorting,
    api_teaching,
    entry_pages,
    faults,
    field_pages,
    review_pages,
    season_pages,
    settings_pages,
    views,
    warming,
)
from trapcount.web.guard import LARGEST_PHOTO, Guard
from trapcount.web.service import Service

PARTS = (
    api_photos,
    api_season,
    api_entries,
    api_places,
    api_round,
    api_sorting,
    api_rules,
    api_imports,
    api_plans,
    api_reports,
    warming,
    season_pages,
    api_insects,
    api_teaching,
    field_pages,
    entry_pages,
    settings_pages,
    views,
    review_pages,
)
STATUSES: dict[type[Exception], int] = {Missing: 404, Conflict: 409, StoreFault: 507, OSError: 507}
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Python takes these from Windows' registry, which other programs set to text/plain."""
DESCRIPTION = (
    f"Photos may have up to {LARGEST_PHOTO // 10**6} MB. An error is JSON with its cause in "
    "'detail'. After a 503, nothing was stored: send it again. If the server has a token, send "
    "the header 'Authorization: Bearer TOKEN'."
)


def create_app(service: Service, token: str | None, host: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=service.post_alerts, daemon=True).start()
        yield
        service.closing.set()
        service.changed.set()

    app = FastAPI(
        title="trapcount",
        version=version("trapcount"),
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers=dict.fromkeys(
            (TrapcountError, OSError, RequestValidationError), _answer
        ),
    )
    app.state.service = service
    for part in PARTS:
        app.include_router(part.router)
    for ending, kind in STATIC_TYPES.items():
        mimetypes.add_type(kind, ending)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, token=token, host=host)
    return app


async def _answer(request: Request, error: Exception) -> Response:
    status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 422)
    said = faults.told(error)
    if request.url.path.startswith("/api/"):
        return JSONResponse(said, status)
    return views.page("error", status, message=said["detail"])
