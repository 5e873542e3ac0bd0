"""Working out the figures of changed traps before a page asks for them."""

import gc
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import APIRouter, FastAPI

from trapcount.core.errors import TrapcountError
from trapcount.export.timeline import YEAR
from trapcount.pages import TEMPLATES
from trapcount.season.overview import WORKING, Overview
from trapcount.store.database import Store
from trapcount.store.traps import all_traps, marks
from trapcount.web.service import Service

MANY_TRAPS = 50
"""With fewer, a page has time to spare for compiling its template."""
PAUSE = 10
"""Seconds between two looks at the store, which other programs may change too."""


def warm(store: Store, done: dict[int, tuple[int, int]]) -> None:
    """What the first page needs, and then the weeks of a year's chart with the year before.

    ``done`` has the marks of the traps that need nothing, and is brought up to date.
    """
    now = {trap.id: marks(store, trap.id) for trap in all_traps(store)}
    if now == done or any(stale for stale, _ in now.values()):  # photos are still coming in
        return
    for site in Overview.of(store).sites:
        for trap in (one for one in site.traps if done.get(one.trap.id) != now.get(one.trap.id)):
            with WORKING:
                for row in trap.rows.values():
                    row.weekly(site.weeks[-2 * YEAR :])
            time.sleep(0.001)  # a page that waits gets its turn
    if not done and len(now) >= MANY_TRAPS:
        for name in TEMPLATES.list_templates(["html"]):
            TEMPLATES.get_template(name)
        gc.freeze()  # or a page would now and then wait for a search of all figures for garbage
    done.clear()
    done.update(now)


def _keep_warm(service: Service) -> None:
    done: dict[int, tuple[int, int]] = {}
    while not service.closing.is_set():
        # A page would meet the same fault, and tell of it.
        with suppress(TrapcountError, OSError), Store(service.folder, create=False) as store:
            warm(store, done)
        service.closing.wait(PAUSE)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    threading.Thread(target=_keep_warm, args=[app.state.service], daemon=True).start()
    yield


router = APIRouter(lifespan=_lifespan)
