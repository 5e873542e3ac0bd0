"""Counting photos into the store. Each photo is stored whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trapcount.choices import DEFAULT_MODEL, Side, TimeSource
from trapcount.counter import Counter
from trapcount.detect.model import DETECTOR_FILE, SETTINGS_FILE, Model
from trapcount.detect.pipeline import SCORE_FLOOR
from trapcount.detect.result import Result
from trapcount.errors import PhotoError
from trapcount.files import digest_of
from trapcount.monitor.capture_time import UnknownTime, capture_time
from trapcount.monitor.detections import put_boxes
from trapcount.monitor.layout import Place, photos_under
from trapcount.monitor.store import Store
from trapcount.monitor.traps import key_of, mark_stale, set_class, set_trap
from trapcount.photos import Photo


class Outcome(NamedTuple):
    path: Path
    trap: str
    status: str
    """``ok``, ``unusable`` or ``failed``; ``known`` if it was in the store already."""
    reason: str = ""
    insects: int | None = None


class _Entry(NamedTuple):
    id: str
    path: Path
    trap: str
    time: str
    side: Side | None
    digest: str
    stamp: str


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _stored_path(path: Path) -> bytes:
    return os.fsencode(path.resolve())


@dataclass
class Ingester:
    """The arguments are those of ``trapcount ingest``."""

    store: Store
    model: str | Path = DEFAULT_MODEL
    trap: str | None = None
    side: Side | None = None
    time: datetime | None = None
    time_from: TimeSource | None = None

    def __post_init__(self) -> None:
        model = Model.load(self.model)
        self._threshold = model.settings.min_score
        self._counter = Counter(model, min_score=min(SCORE_FLOOR, self._threshold))
        files = "".join(digest_of(model.folder / name) for name in (SETTINGS_FILE, DETECTOR_FILE))
        self._model = {
            "id": hashlib.sha256(files.encode()).hexdigest()[:16],
            "name": model.folder.resolve().name,
            "classes": json.dumps(model.settings.classes),
            "min_score": self._threshold,
            "count_error": model.settings.count_error,
        }

    def ingest(self, paths: Sequence[str | Path]) -> Iterator[Outcome]:
        """Count what is new, has failed before, or was counted by another model."""
        return self.ingest_found(photos_under(paths))

    def ingest_found(self, photos: dict[Path, Place]) -> Iterator[Outcome]:
        pending: dict[str, _Entry] = {}
        for path, place in photos.items():
            try:
                entry = self._entry(path, place)
            except (UnknownTime, OSError) as error:
                yield Outcome(path, "", "failed", getattr(error, "strerror", None) or str(error))
                continue
            if entry.id in pending or self._is_known(entry):
                yield Outcome(path, entry.trap, "known")
            else:
                pending[entry.id] = entry
        results = self._counter.count_each([entry.path for entry in pending.values()])
        for entry, result in zip(pending.values(), results, strict=True):
            self._save(entry, result)
            counted = int((result.detections.scores >= self._threshold).sum())
            yield Outcome(
                entry.path, entry.trap, result.status, result.reason, result.count and counted
            )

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

    def _entry(self, path: Path, place: Place) -> _Entry:
        stamp = _stamp(path)
        known = self.store.run(
            "SELECT digest FROM files WHERE (path, stamp) = (?, ?)", _stored_path(path), stamp
        )
        digest = known[0][0] if known else digest_of(path)
        taken = (self.time or capture_time(path, self.time_from)).isoformat()
        side, trap = self.side or place.side, self.trap or place.trap
        identity = hashlib.sha256(f"{key_of(trap)}\n{taken}\n{digest}".encode()).hexdigest()[:20]
        return _Entry(identity, path, trap, taken, side, digest, stamp)

    def _is_known(self, entry: _Entry) -> bool:
        """If it is, note where it lies now and any side that is newly given."""
        rows = self.store.run("SELECT * FROM photos WHERE id = ? AND status != 'failed'", entry.id)
        if not rows or not (rows[0]["corrected"] or rows[0]["model"] == self._model["id"]):
            return False
        [row], path = rows, _stored_path(entry.path)
        moved = row["path"] != path and not Path(os.fsdecode(row["path"])).exists()
        if moved or entry.side not in (None, row["side"]):
            with self.store.writing():
                values = path if moved else row["path"], entry.side or row["side"], entry.id
                self.store.run("UPDATE photos SET path = ?, side = ? WHERE id = ?", *values)
                mark_stale(self.store, row["trap"])
        return True

    def _save(self, entry: _Entry, result: Result) -> None:
        store, path = self.store, _stored_path(entry.path)
        with store.writing():
            trap = set_trap(store, entry.trap)
            for name in result.classes:
                set_class(store, name)
            store.put("models", self._model, keep=True)
            store.put("files", {"path": path, "stamp": entry.stamp, "digest": entry.digest})
            # What this file was before: half-written, or this photo under a wrong time or trap.
            replaced = store.run(
                "DELETE FROM photos WHERE path = ? AND id != ? AND NOT corrected "
                "AND (status = 'failed' OR digest = ?) RETURNING trap",
                *(path, entry.id, entry.digest),
            )
            for row in replaced:
                mark_stale(store, row["trap"])
            old = store.run("SELECT side, corrected, status FROM photos WHERE id = ?", entry.id)
            if old and (old[0]["corrected"] or result.status == "failed" != old[0]["status"]):
                return
            photo = {
                "id": entry.id,
                "trap": trap.key,
                "time": entry.time,
                "side": entry.side or (old[0]["side"] if old else None),
                "path": path,
                "digest": entry.digest,
                "status": result.status,
                "reason": result.reason,
                "width": result.size[0],
                "height": result.size[1],
                "outlines": json.dumps(
                    [np.round(o.astype(float), 1).tolist() for o in result.regions]
                ),
                "model": self._model["id"],
            }
            store.put("photos", photo)
            put_boxes(store, entry.id, result.detections, result.classes, str(self._model["id"]))


def _unfinished(path: Path) -> bool:
    try:
        recent = time.time() - path.stat().st_mtime < 30
        if recent:
            Photo(path).decoded(1 / 8)
    except (PhotoError, OSError):
        return True
    return False
