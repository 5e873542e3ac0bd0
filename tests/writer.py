"""Ingesting in a process that starts at once, so that a test can afford to kill many."""

import multiprocessing
from contextlib import contextmanager

from trapcount.intake.ingest import Ingester
from trapcount.store.database import Store

FORKS = "forkserver" in multiprocessing.get_all_start_methods()
PROCESSES = multiprocessing.get_context("forkserver" if FORKS else "spawn")


def ingest(folder, photos, progress=None):
    with Store(folder) as store:
        for outcome in Ingester(store, "fast").ingest([photos]):
            assert outcome.status in ("ok", "known"), outcome
            if progress and outcome.status == "ok":
                progress.send_bytes(b".")


@contextmanager
def started(folder, photos):
    """The process, and a pipe with a byte for each photo that it stores. Leaving kills it."""
    PROCESSES.set_forkserver_preload(["trapcount.counter", "pytest", Ingester.__module__])
    progress, sending = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=ingest, args=(folder, photos, sending))
    with progress:
        with sending:
            process.start()
        try:
            yield process, progress
        finally:
            process.kill()
            process.join()
