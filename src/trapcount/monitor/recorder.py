"""The store's model, and storing what it finds. Each photo is stored whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trapcount.core.choices import DEFAULT_MODEL, Device, Side
from trapcount.core.errors import ModelError
from trapcount.core.files import digest_of
from trapcount.counter import Counter
from trapcount.detect.model import BUNDLED, DETECTOR_FILE, SETTINGS_FILE, Model
from trapcount.detect.pipeline import SCORE_FLOOR
from trapcount.detect.result import Result
from trapcount.monitor.photos import path_of, put_boxes, stored_path
from trapcount.monitor.store import Store
from trapcount.monitor.traps import key_of, mark_stale, set_class, set_trap


class Entry(NamedTuple):
    """A photo's place in the store."""

    id: str
    path: Path
    trap: str
    time: str
    side: Side | None
    digest: str

    @classmethod
    def of(cls, path: Path, trap: str, time: datetime, side: Side | None, digest: str) -> Entry:
        taken = time.isoformat()
        identity = hashlib.sha256(f"{key_of(trap)}\n{taken}\n{digest}".encode()).hexdigest()[:20]
        return cls(identity, path, trap, taken, side, digest)


def _chosen(store: Store, name: str | Path | None, device: Device) -> Model:
    """The named model, which the store then remembers; or else the one that it remembers."""
    if name is not None:
        model = Model.load(name, device)
        folder = model.folder.resolve()
        bundled = folder.parent == BUNDLED.resolve()
        value = os.fsencode(folder.name if bundled else folder)
        store.put("settings", {"name": "model", "value": value})
        return model
    rows = store.run("SELECT value FROM settings WHERE name = 'model'")
    try:
        return Model.load(os.fsdecode(rows[0][0]) if rows else DEFAULT_MODEL, device)
    except ModelError as error:
        raise ModelError(
            f"{error} The store counted with it last; --model names another."
        ) from None


class Recorder:
    """Threads may share one, each with its own open store."""

    def __init__(
        self,
        store: Store,
        model: str | Path | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
    ) -> None:
        self.model = _chosen(store, model, device)
        folder, settings = self.model.folder, self.model.settings
        self.threshold = settings.min_score
        floor = min(SCORE_FLOOR, self.threshold)
        self.counter = Counter(self.model, min_score=floor, device=device, scheduler=scheduler)
        """It keeps boxes under the threshold too: they help to match one photo to the next."""
        files = "".join(digest_of(folder / name) for name in (SETTINGS_FILE, DETECTOR_FILE))
        self.model_id = hashlib.sha256(files.encode()).hexdigest()[:16]

    def knows(self, store: Store, entry: Entry) -> bool:
        """Whether there is nothing to count. If so, a new place or side of the photo is noted."""
        rows = store.run("SELECT * FROM photos WHERE id = ? AND status != 'failed'", entry.id)
        if not rows or not (rows[0]["corrected"] or rows[0]["model"] == self.model_id):
            return False
        [row] = rows
        moved = not path_of(store, row).exists() and entry.path.exists()
        if moved or entry.side not in (None, row["side"]):
            path = stored_path(store, entry.path) if moved else row["path"]
            with store.writing():
                values = path, entry.side or row["side"], entry.id
                store.run("UPDATE photos SET path = ?, side = ? WHERE id = ?", *values)
                mark_stale(store, row["trap"])
        return True

    def save(self, store: Store, entry: Entry, result: Result) -> None:
        path, settings = stored_path(store, entry.path), self.model.settings
        model = {
            "id": self.model_id,
            "name": self.model.folder.resolve().name,
            "classes": json.dumps(settings.classes),
            "min_score": self.threshold,
            "count_error": settings.count_error,
        }
        with store.writing():
            trap = set_trap(store, entry.trap)
            for name in result.classes:
                set_class(store, name)
            store.put("models", model, keep=True)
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
            outlines = [np.round(outline.astype(float), 1).tolist() for outline in result.regions]
            photo = {
                "id": entry.id,
                "trap": trap.key,
                "time": entry.time,
                "side": entry.side or (old[0]["side"] if old else None),
                "path": path,
                "digest": entry.digest,
                "status": result.status,
                "reason": result.reason,
                "warning": result.warning,
                "width": result.size[0],
                "height": result.size[1],
                "outlines": json.dumps(outlines),
                "model": self.model_id,
            }
            store.put("photos", photo)
            put_boxes(store, entry.id, result.detections, result.classes, self.model_id)
