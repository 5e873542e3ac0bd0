"""Storing a photo's boxes: a model's, or a person's corrections."""

from __future__ import annotations

from collections.abc import Sequence

from trapcount.boxes import Detections
from trapcount.errors import StoreError
from trapcount.files import digest_of
from trapcount.labels.dataset import Dataset
from trapcount.monitor.store import Store
from trapcount.monitor.traps import key_of, mark_stale, set_class


def put_boxes(
    store: Store, photo: str, found: Detections, classes: Sequence[str], model: str | None
) -> None:
    store.run("DELETE FROM detections WHERE photo = ?", photo)
    rows = zip(found.boxes.tolist(), found.scores.tolist(), found.classes.tolist(), strict=True)
    store.put(
        "detections",
        *(
            {
                "photo": photo,
                "number": number,
                "score": round(score, 5),
                "class": key_of(classes[class_]),
                "model": model,
            }
            | {
                name: round(value, 1)
                for name, value in zip(("x1", "y1", "x2", "y2"), box, strict=True)
            }
            for number, (box, score, class_) in enumerate(rows)
        ),
    )


def correct(store: Store, labels: Dataset) -> int:
    """Put a person's boxes in place of the model's; no recount will touch these photos again."""
    with store.writing():
        for name in labels.classes:
            set_class(store, name)
        for photo in labels.photos:
            rows = store.run("SELECT id, trap FROM photos WHERE digest = ?", digest_of(photo.path))
            if not rows:
                raise StoreError(f"{photo.path} is not in the store: ingest it first.")
            for row in rows:
                sure = Detections.of(photo.labels.boxes, None, photo.labels.classes)
                put_boxes(store, row["id"], sure, labels.classes, None)
                store.run(
                    "UPDATE photos SET corrected = 1, status = 'ok', reason = '' WHERE id = ?",
                    row["id"],
                )
                mark_stale(store, row["trap"])
    return len(labels.photos)
