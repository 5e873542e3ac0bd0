"""Counting photos that lie in folders into the store."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Device, Side, TimeSource
from trapcount.core.errors import PhotoError
from trapcount.core.files import digest_of, is_unchanged
from trapcount.core.photos import Photo
from trapcount.monitor.capture_time import UnknownTime, capture_time
from trapcount.monitor.layout import Place, photos_under
from trapcount.monitor.photos import UPLOADS, path_of, stored_path
from trapcount.monitor.recorder import Entry, Recorder
from trapcount.monitor.store import Store


class Outcome(NamedTuple):
    path: Path
    trap: str
    status: str
    """``ok``, ``unusable`` or ``failed``; ``known`` if it was in the store already."""
    reason: str = ""
    insects: int | None = None
    warning: str = ""


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


@dataclass
class Ingester:
    """The arguments are those of ``trapcount ingest``."""

    store: Store
    model: str | Path | None = None
    trap: str | None = None
    side: Side | None = None
    time: datetime | None = None
    time_from: TimeSource | None = None
    device: Device = "cpu"
    scheduler: str | None = None

    def __post_init__(self) -> None:
        self._recorder = Recorder(self.store, self.model, self.device, self.scheduler)

    def ingest(self, paths: Sequence[str | Path]) -> Iterator[Outcome]:
        """Count what is new, has failed before, or was counted by another model."""
        return self.ingest_found(photos_under(paths))

    def ingest_found(self, photos: dict[Path, Place]) -> Iterator[Outcome]:
        pending: dict[str, Entry] = {}
        read: list[dict[str, object]] = []
        uploads = (self.store.folder / UPLOADS).resolve()
        for path, place in photos.items():
            if path.parent.name == UPLOADS and path.parent.resolve() == uploads:
                yield Outcome(path, "", "known")
                continue
            try:
                taken, digest = (
                    self.time or capture_time(path, self.time_from),
                    self._digest(path, read),
                )
            except (UnknownTime, OSError) as error:
                yield Outcome(path, "", "failed", getattr(error, "strerror", None) or str(error))
                continue
            entry = Entry.of(path, self.trap or place.trap, taken, self.side or place.side, digest)
            if entry.id in pending or self._recorder.knows(self.store, entry):
                yield Outcome(path, entry.trap, "known")
            else:
                pending[entry.id] = entry
        if read:
            with self.store.writing():
                self.store.put("files", *read)
        yield from self._count(list(pending.values()))

    def recount(self) -> Iterator[Outcome]:
        """Count again each stored photo that another model counted and nobody has corrected."""
        entries = []
        for row in self.store.run(
            "SELECT photos.*, traps.name FROM photos JOIN traps ON trap = key ORDER BY trap, time"
        ):
            path = path_of(self.store, row)
            entry = Entry(row["id"], path, row["name"], row["time"], row["side"], row["digest"])
            if self._recorder.knows(self.store, entry):
                yield Outcome(path, entry.trap, "known")
            elif is_unchanged(path, entry.digest):
                entries.append(entry)
            else:
                reason = "it has been moved or changed; its old count is kept"
                yield Outcome(path, entry.trap, "failed", reason)
        yield from self._count(entries)

    def watch(self, paths: Sequence[str | Path], pause: float = 2.0) -> Iterator[Outcome]:
        """Follow folders for ever. A file is taken once it has stopped changing.

        One that then fails to read is given half a minute to be finished before it is reported.
        """
        seen: dict[Path, str] = {}
        done: dict[Path, str] = {}
        while True:
            photos, before, seen = photos_under(paths), seen, {}
            for path in photos:
                try:
                    seen[path] = _stamp(path)
                except OSError:  # moved away since the folder was listed
                    continue
            ready = [p for p, stamp in seen.items() if before.get(p) == stamp != done.get(p)]
            settled = {path: photos[path] for path in ready if not _unfinished(path)}
            for outcome in self.ingest_found(settled):
                done[outcome.path] = seen[outcome.path]
                yield outcome
            time.sleep(pause)

    def _digest(self, path: Path, read: list[dict[str, object]]) -> str:
        """A file is read only if it is new or has changed, and is then added to ``read``."""
        place, stamp = stored_path(self.store, path), _stamp(path)
        known = self.store.run(
            "SELECT digest FROM files WHERE (path, stamp) = (?, ?)", place, stamp
        )
        if known:
            return str(known[0][0])
        digest = digest_of(path)
        read.append({"path": place, "stamp": stamp, "digest": digest})
        return digest

    def _count(self, entries: Sequence[Entry]) -> Iterator[Outcome]:
        if not entries:
            return
        results = self._recorder.counter.count_each([entry.path for entry in entries])
        for entry, result in zip(entries, results, strict=True):
            self._recorder.save(self.store, entry, result)
            counted = int((result.detections.scores >= self._recorder.threshold).sum())
            insects = result.count and counted
            yield Outcome(
                entry.path, entry.trap, result.status, result.reason, insects, result.warning
            )


def _unfinished(path: Path) -> bool:
    try:
        recent = time.time() - path.stat().st_mtime < 30
        if recent:
            Photo(path).decoded(1 / 8)
    except (PhotoError, OSError):
        return True
    return False
