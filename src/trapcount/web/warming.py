"""Working out the figures of changed traps before a page asks for them."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import APIRouter, FastAPI

from trapcount.core.errors import TrapcountError
from trapcount.export.timeline import YEAR
from trapcount.pages import TEMPLATES
from trapcount.season.overview import Overview
from trapcount.store.database import Store
from trapcount.store.traps import all_traps, marks
from trapcount.web.service import Service

PAUSE = 10
"""Seconds between two looks at the store, which other programs may change too."""


def warm(store: Store) -> None:
    """What the first page needs, and then the weeks of a year's chart with the year before."""
    for name in TEMPLATES.list_templates(filter_func=lambda name: name.endswith(".html")):
        TEMPLATES.get_template(name)
    for site in Overview.of(store).sites:
        weeks = site.weeks[-2 * YEAR :]
        for row in (row for trap in site.traps for row in trap.rows.values()):
            row.weekly(weeks)


def _keep_warm(service: Service) -> None:
    done: list[tuple[int, int]] = []
    while not service.closing.is_set():
        # A page would meet the same fault, and tell of it.
        with suppress(TrapcountError, OSError), Store(service.folder, create=False) as store:
            now = [marks(store, trap.id) for trap in all_traps(store)]
            if now != done and not any(stale for stale, _ in now):  # or photos are coming in
                warm(store)
                done = now
        service.closing.wait(PAUSE)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    threading.Thread(target=_keep_warm, args=[app.state.service], daemon=True).start()
    yield


router = APIRouter(lifespan=_lifespan)
