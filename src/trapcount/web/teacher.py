"""What the teaching routes share: the gallery, the naming that goes on behind them, and tuning."""

import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from fastapi import Depends, FastAPI, Request

from trapcount.core.errors import TrapcountError
from trapcount.season.gallery import Gallery
from trapcount.season.teaching import steps
from trapcount.store.database import Store
from trapcount.store.gallery import Filters
from trapcount.web.service import Service
from trapcount.web.tuning import Tuning


class Teacher:
    def __init__(self, service: Service) -> None:
        self.gallery, self.tuning = Gallery(), Tuning(service.folder)
        self.idle, self.fault = threading.Event(), ""
        self.idle.set()
        self._service, self._lock, self._wanted = service, threading.Lock(), False
        self.loading = threading.Thread(target=self._load, daemon=True)

    def _load(self) -> None:
        """Read what the first page needs, before anyone asks for it."""
        folder = self._service.folder
        with suppress(TrapcountError), Store(folder, create=False) as store, store.reading():
            self.gallery.groups(store, Filters(given=False))

    def wake(self) -> None:
        """Have every insect looked at and named by the latest lesson."""
        with self._lock:
            self._wanted = True
            if self.idle.is_set():
                self.idle.clear()
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while self._is_wanted():
            try:
                with Store(self._service.folder, create=False) as store:
                    for _ in steps(store):
                        if self._service.closing.is_set():
                            break
                self.fault = ""
            except Exception as error:  # Whatever it is, the page must not wait for ever.
                self.fault = f"The insects could not all be named: {error}"
                unforeseen = not isinstance(error, TrapcountError)
                logging.getLogger(__name__).warning(self.fault, exc_info=unforeseen)
            self._service.changed.set()

    def _is_wanted(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted, False
            if not wanted:
                self.idle.set()
            return wanted


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    teacher = app.state.teacher = Teacher(app.state.service)
    teacher.loading.start()
    try:
        yield
    finally:
        teacher.tuning.cancel()


async def _teacher(request: Request) -> Teacher:
    return request.app.state.teacher


Teaching = Annotated[Teacher, Depends(_teacher)]
