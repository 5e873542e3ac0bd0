"""A store's photos: where each lies, and its boxes."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from trapcount.core.boxes import Detections, Pixels
from trapcount.core.errors import Missing, PhotoError
from trapcount.core.files import is_unchanged
from trapcount.core.photos import Photo
from trapcount.detect.finder import Region
from trapcount.monitor.store import Store
from trapcount.monitor.surface import Shot
from trapcount.monitor.traps import Trap, key_of, mark_stale

UPLOADS = "photos"
"""The store's own folder of photos."""
SELECT = (
    "SELECT photos.*, models.name AS model_name, classes, min_score, count_error "
    "FROM photos JOIN models ON model = models.id"
)
DOUBT_WIDTH = 0.1
"""Boxes that score about this near the threshold are as often wrong as right."""


def photos_of(store: Store, trap: Trap) -> list[sqlite3.Row]:
    rows = store.run(f"{SELECT} WHERE trap = ?", trap.key)
    return sorted(
        rows, key=lambda row: (trap.seconds(row["time"]), row["side"] == "back", row["id"])
    )


def photo_with(store: Store, id_: str) -> sqlite3.Row:
    rows = store.run(f"{SELECT} WHERE photos.id = ?", id_)
    if not rows:
        raise Missing(f"No photo {id_!r} in the store.")
    return rows[0]


def least_certain(store: Store, most: int) -> list[sqlite3.Row]:
    """The counted photos that nobody has reviewed, those with the most doubtful boxes first."""
    return store.run(
        f"{SELECT} WHERE status = 'ok' AND NOT corrected ORDER BY doubt DESC, photos.id LIMIT ?",
        most,
    )


def stored_path(store: Store, path: Path) -> bytes:
    """Relative for a photo inside the store's folder, so that the folder can be moved."""
    path, folder = path.resolve(), store.folder.resolve()
    return os.fsencode(path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path)


def path_of(store: Store, photo: sqlite3.Row) -> Path:
    return store.folder / os.fsdecode(photo["path"])


def picture_of(store: Store, photo: sqlite3.Row, side: int) -> tuple[Pixels, float]:
    """The photo at no more than ``side`` pixels, and its scale."""
    path = path_of(store, photo)
    if not is_unchanged(path, photo["digest"]):
        raise PhotoError(f"{path} has been moved or changed since it was counted.")
    opened = Photo(path)
    scale = min(1.0, side / max(opened.width, opened.height))
    return opened.view(scale), scale


def boxes_of(store: Store, photo: sqlite3.Row) -> tuple[Detections, tuple[str, ...]]:
    """Every stored box, also under the threshold, and the class keys that they index."""
    rows = store.run(
        "SELECT x1, y1, x2, y2, score, class FROM detections WHERE photo = ? ORDER BY number",
        photo["id"],
    )
    names = tuple(
        dict.fromkeys([*map(key_of, json.loads(photo["classes"])), *(row[5] for row in rows)])
    )
    found = Detections.of(
        [row[:4] for row in rows], [row[4] for row in rows], [names.index(row[5]) for row in rows]
    )
    return found, names


def shot_of(store: Store, trap: Trap, photo: sqlite3.Row) -> Shot:
    corners = [point for outline in json.loads(photo["outlines"]) for point in outline]
    frame = Region.of((0, 0, photo["width"], photo["height"])).outline
    outline = cv2.convexHull(np.array(corners, np.float32)).reshape(-1, 2) if corners else frame
    return Shot(
        photo["id"],
        trap.seconds(photo["time"]),
        photo["side"],
        *boxes_of(store, photo),
        float(np.float32(photo["min_score"])),
        outline.astype(float),
        bool(photo["corrected"]),
        0.0 if photo["corrected"] else photo["count_error"] or 0.0,
    )


def put_boxes(
    store: Store, photo: str, found: Detections, classes: Sequence[str], model: str | None
) -> None:
    """``model`` is None for a person's boxes."""
    keys = [key_of(name) for name in classes]
    boxes = found.boxes.astype(float).round(1).tolist()
    scores = found.scores.astype(float)
    rows = [
        (photo, number, *box, score, keys[class_], model)
        for number, (box, score, class_) in enumerate(
            zip(boxes, scores.tolist(), found.classes.tolist(), strict=True)
        )
    ]
    store.run("DELETE FROM detections WHERE photo = ?", photo)
    store.run_each("INSERT INTO detections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    stored = photo_with(store, photo)
    insects = int((found.scores >= stored["min_score"]).sum())
    doubtful = np.exp(-(((scores - stored["min_score"]) / DOUBT_WIDTH) ** 2)).sum()
    store.run(
        "UPDATE photos SET insects = ?, doubt = ?, revision = ? WHERE id = ?",
        insects if stored["status"] == "ok" else None,
        round(float(doubtful) / (insects + 5), 4),
        hashlib.sha256(repr((stored["model"], model, rows)).encode()).hexdigest()[:16],
        photo,
    )
    mark_stale(store, stored["trap"])


def remove_photo(store: Store, id_: str) -> None:
    """Forget a photo. Only a copy that the store made of an upload is deleted."""
    with store.writing():
        photo = photo_with(store, id_)
        store.run("DELETE FROM photos WHERE id = ?", id_)
        mark_stale(store, photo["trap"])
    path = path_of(store, photo)
    if path.parent == store.folder / UPLOADS and path.stem == id_:
        path.unlink(missing_ok=True)
