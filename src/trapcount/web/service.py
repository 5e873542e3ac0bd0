"""What the routes share: the store, the model, and the queue of photos to count."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

import anyio
import cv2
from fastapi import Depends, Request

from trapcount.core.choices import Device
from trapcount.core.errors import StoreFault, TrapcountError
from trapcount.counter import MOST_WORKERS
from trapcount.intake.recorder import Recorder
from trapcount.season.alerts import post_new
from trapcount.season.following import settle
from trapcount.season.opening import opened
from trapcount.store.database import Store

ALERT_PAUSE, ALERT_ROUND = 2, 600
"""Seconds: the least and the most between two checks for alerts to post."""
Outcome = TypeVar("Outcome")


class Service:
    def __init__(self, folder: Path, model: str | None, device: Device, address: str) -> None:
        self.folder, self.address = folder, address
        with opened(folder, create=True) as store:
            with suppress(StoreFault):  # a read-only store can still be shown
                settle(store, everything=True)
            self.recorder = Recorder(store, model, device)
        self._cores = cv2.getNumberOfCPUs()
        # One more than the cores, since each photo also waits for the disk.
        self._turns = anyio.CapacityLimiter(min(self._cores + 1, MOST_WORKERS))
        self.changed, self.closing = threading.Event(), threading.Event()

    async def in_turn(self, work: Callable[[int], Outcome]) -> Outcome:
        """Queue work that holds a photo in memory. It is told how many threads it may use."""

        def begin() -> Outcome:
            return work(self._cores if self._turns.borrowed_tokens <= 1 else 1)

        return await anyio.to_thread.run_sync(begin, limiter=self._turns)

    def post_alerts(self) -> None:
        """Until the server closes: after changes, and now and then for traps that fall silent."""
        while not self.closing.wait(ALERT_PAUSE):
            self.changed.clear()
            try:
                with Store(self.folder) as store:
                    post_new(store)
            except TrapcountError as error:
                logging.getLogger(__name__).warning("Alerts were not posted: %s", error)
            self.changed.wait(ALERT_ROUND)


async def _service(request: Request) -> Service:
    return request.app.state.service


Shared = Annotated[Service, Depends(_service)]


def _opened(request: Request, service: Shared) -> Iterator[Store]:
    with opened(service.folder) as store:
        yield store
    if request.method != "GET":
        service.changed.set()


Opened = Annotated[Store, Depends(_opened, scope="function")]
"""Closed before the answer goes out, so that the next request finds its changes settled."""
