"""Working out the figures of changed traps before a page asks for them."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import APIRouter, FastAPI

from trapcount.core.errors import TrapcountError
from trapcount.season.figures import figures_of, groups_of
from trapcount.season.history import catches_of
from trapcount.store import names
from trapcount.store.database import Store
from trapcount.store.taxa import UNNAMED, all_taxa
from trapcount.store.traps import all_traps, marks
from trapcount.web.service import Service

PAUSE = 10
"""Seconds between two looks at the store, which other programs may change too."""


def warm(store: Store, revisions: dict[int, int]) -> None:
    """``revisions`` are those of the traps that are done, and are brought up to date."""
    taxa, unnamed = all_taxa(store), names.id_named(store, "taxa", UNNAMED)
    groups = groups_of(taxa, unnamed)
    for trap in all_traps(store):
        stale, revision = marks(store, trap.id)
        if not stale and revisions.get(trap.id) != revision:
            own = figures_of(store.folder, trap.id, catches_of(store, trap, taxa), unnamed)
            for figures in filter(None, map(own.of, groups)):
                list(figures.weeks)
            revisions[trap.id] = revision


def _keep_warm(service: Service) -> None:
    revisions: dict[int, int] = {}
    while not service.closing.is_set():
        with suppress(TrapcountError, OSError), Store(service.folder, create=False) as store:
            warm(store, revisions)  # a page would meet the same fault, and tell of it
        service.closing.wait(PAUSE)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    threading.Thread(target=_keep_warm, args=[app.state.service], daemon=True).start()
    yield


router = APIRouter(lifespan=_lifespan)
