"""Counting on a Dask cluster. Model and photos travel to the workers, which need no shared disk."""

from __future__ import annotations

import hashlib
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from distributed import Client, KilledWorker

from trapcount.core.choices import Device
from trapcount.core.errors import TrapcountError
from trapcount.core.folders import photo_name
from trapcount.core.photos import PhotoSource
from trapcount.core.workers import in_order
from trapcount.detect.model import Model, model_files
from trapcount.detect.result import Result
from trapcount.detect.settings import ModelSettings
from trapcount.identify.lengths import Scale

CONNECT_SECONDS, WORKER_SECONDS = 10, 120
MOST_IN_FLIGHT = 128
_opening = threading.Lock()


class Counting(Protocol):
    """What a cluster needs of a `trapcount.Counter`."""

    model: Model
    classes: tuple[str, ...]
    min_score: float
    device: Device

    def count_photo(
        self, photo: PhotoSource, threads: int | None = None, scale: Scale | None = None
    ) -> Result: ...


@dataclass(frozen=True)
class _Kit:
    """All that a worker needs to make the same counter."""

    key: str
    make: Callable[..., Counting] = field(compare=False)
    settings: ModelSettings = field(compare=False)
    networks: dict[str, bytes] = field(compare=False)
    min_score: float = field(compare=False)
    device: Device = field(compare=False)


def _kit(counter: Counting) -> _Kit:
    model = counter.model
    settings = model.settings.model_copy(update={"uses_finder": model.finder is not None})
    files = model_files(model.folder)
    networks = {file.name: file.read_bytes() for file in files if file.suffix in (".onnx", ".npz")}
    stated = f"{settings.model_dump_json()} {counter.min_score} {counter.device}".encode()
    key = hashlib.sha256(b"".join([stated, *networks.values()])).hexdigest()
    return _Kit(key, type(counter), settings, networks, counter.min_score, counter.device)


@lru_cache(4)
def _counter(kit: _Kit) -> Counting:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in kit.networks.items():
            Path(folder, name).write_bytes(content)
        model = Model.with_settings(Path(folder), kit.settings, kit.device)
    return kit.make(model, min_score=kit.min_score)


def _itself(kit: _Kit) -> _Kit:
    return kit


def _count(kit: _Kit, photo: PhotoSource, scale: Scale | None) -> Result:
    with _opening:
        counter = _counter(kit)
    return replace(counter.count_photo(photo, threads=1, scale=scale), source=None)


def count_on(
    scheduler: str,
    counter: Counting,
    jobs: Sequence[tuple[PhotoSource, Scale | None]],
    then: Callable[[Result], None] | None,
) -> Iterator[Result]:
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrapcountError(f"No Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise TrapcountError(f"The Dask scheduler at {scheduler} has no workers.") from None
        # A task, unlike scattered data, is made again when the worker that held it dies.
        kit = client.submit(_itself, _kit(counter), pure=False)

        def work(job: tuple[PhotoSource, Scale | None]) -> Result:
            photo, scale = job
            name = photo_name(photo)
            try:
                content = Path(photo).read_bytes() if isinstance(photo, str | Path) else photo
            except OSError as error:
                return Result(name, "failed", counter.classes, error.strerror or str(error))
            try:
                result = client.submit(_count, kit, content, scale, pure=False).result()
            except KilledWorker:
                return Result(name, "failed", counter.classes, "every worker that took it died")
            except TrapcountError:
                raise
            except Exception as error:
                raise TrapcountError(f"The Dask cluster failed: {error!r}") from None
            result = replace(result, photo=name, source=None if name else photo)
            if then:
                then(result)
            return result

        threads = sum(client.nthreads().values())
        yield from in_order(work, jobs, min(MOST_IN_FLIGHT, 2 * threads + 2))
