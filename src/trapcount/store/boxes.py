"""What models saw in the photos, and what people ruled. The two are kept apart."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Detections
from trapcount.core.clock import now, seconds_of
from trapcount.core.errors import Missing
from trapcount.store import names
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto, photo_with
from trapcount.store.traps import touch

DOUBT_WIDTH = 0.1
"""Boxes that score about this near the least score are as often wrong as right."""
DOUBT_PRIOR = 5
"""Insects added below the line, so that one doubtful box on a bare card does not lead the queue."""
COLUMNS = 6


class StoredModel(NamedTuple):
    id: str
    name: str
    min_score: float
    count_error: float | None


class Seen(NamedTuple):
    """What one model saw in one photo."""

    model: str
    found: Detections
    classes: list[str]


class StoredRuling(NamedTuple):
    id: int
    round: int
    box: list[float]
    verdict: int
    taxon: int | None
    moved_to: list[float] | None


class NewRuling(NamedTuple):
    photo: str
    box: Sequence[float]
    verdict: int
    taxon: int | None = None
    moved_to: Sequence[float] | None = None


class LastNaming(NamedTuple):
    id: int
    insects: int
    name: str | None
    """None if they are no insects."""


def all_models(store: Store) -> dict[str, StoredModel]:
    return {row[0]: StoredModel(*row) for row in store.run("SELECT * FROM models")}


def put_model(store: Store, model: StoredModel) -> None:
    store.put("models", model._asdict(), keep=True)


def detections_in(store: Store, photo: str) -> list[Seen]:
    seen = []
    query = "SELECT model, classes, boxes FROM detections WHERE photo = ? ORDER BY model"
    for model, classes, packed in store.run(query, photo):
        rows = np.frombuffer(packed, "<f4").reshape(-1, COLUMNS)
        seen.append(Seen(model, Detections.of(rows[:, :4], *rows[:, 4:].T), json.loads(classes)))
    return seen


def counted_by(store: Store, trap: int) -> dict[str, dict[str, list[str]]]:
    """For each photo of a trap: the models that have seen it, and their classes."""
    models: dict[str, dict[str, list[str]]] = {}
    lists: dict[str, list[str]] = {}
    for photo, model, classes in store.run(
        "SELECT photo, d.model, classes FROM detections AS d JOIN photos ON photo = id "
        "WHERE trap = ?",
        trap,
    ):
        lists[classes] = lists.get(classes) or json.loads(classes)
        models.setdefault(photo, {})[model] = lists[classes]
    return models


def put_detections(
    store: Store, photo: StoredPhoto, model: StoredModel, found: Detections, classes: Sequence[str]
) -> None:
    """Those of the photo's own model replace all others; another model's are kept beside them."""
    for name in classes:
        names.id_or_new(store, "taxa", name)
    if model.id == photo.model:
        store.run("DELETE FROM detections WHERE photo = ?", photo.id)
        insects = int((found.scores >= np.float32(model.min_score)).sum())
        near = np.exp(-(((found.scores.astype(float) - model.min_score) / DOUBT_WIDTH) ** 2)).sum()
        doubt = round(float(near) / (insects + DOUBT_PRIOR), 4)
        counted = insects if photo.status == "ok" else None
        store.update("photos", photo.id, {"found": counted, "doubt": doubt})
    packed = np.column_stack([found.boxes, found.scores, found.classes]).astype("<f4").tobytes()
    row = {"photo": photo.id, "model": model.id, "classes": json.dumps(classes), "boxes": packed}
    store.put("detections", row)
    revise(store, photo)


def rulings_on(store: Store, photo: str) -> list[list[StoredRuling]]:
    """Round by round, the oldest first."""
    rows = store.run(
        "SELECT id, round, box, verdict, taxon, moved_to FROM rulings WHERE photo = ? ORDER BY id",
        photo,
    )
    rulings = (
        StoredRuling(id_, round_, json.loads(box), verdict, taxon, moved and json.loads(moved))
        for id_, round_, box, verdict, taxon, moved in rows
    )
    return [list(own) for _, own in groupby(rulings, lambda ruling: ruling.round)]


def add_rulings(store: Store, rulings: Sequence[NewRuling], naming: bool = False) -> int:
    """Store them as one round, and return its number. It is a review's, unless ``naming``.

    After a naming, the caller either amends what is derived from its photos, or has them revised.
    """
    with store.writing():
        used = store.run("SELECT seq FROM sqlite_sequence WHERE name = 'rulings'")
        round_, time = used[0][0] + 1 if used else 1, seconds_of(now())
        store.run_each(
            f"INSERT INTO rulings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, {naming:d})",
            (
                (photo, round_, time, json.dumps(box), verdict, taxon, moved and json.dumps(moved))
                for photo, box, verdict, taxon, moved in rulings
            ),
        )
        for photo in () if naming else {ruling.photo for ruling in rulings}:
            revise(store, photo_with(store, photo))
    return round_


def last_naming(store: Store) -> LastNaming | None:
    rows = store.run(
        "SELECT round, count(*), name FROM rulings LEFT JOIN taxa ON taxon = taxa.id WHERE round = "
        "(SELECT round FROM rulings WHERE naming ORDER BY id DESC LIMIT 1) GROUP BY round"
    )
    return LastNaming(*rows[0]) if rows else None


def take_round(store: Store, round_: int) -> set[str]:
    """Delete its rulings, and leave their photos to the caller."""
    if not (rows := store.run("DELETE FROM rulings WHERE round = ? RETURNING photo", round_)):
        raise Missing(f"The naming {round_} is not in the store, or has been taken back.")
    return {photo for (photo,) in rows}


def remove_reviews(store: Store, photo: StoredPhoto) -> None:
    store.run("DELETE FROM rulings WHERE photo = ? AND NOT naming", photo.id)
    revise(store, photo)


def revise(store: Store, photo: StoredPhoto) -> None:
    """Have the photo matched again."""
    store.run("UPDATE photos SET revision = revision + 1 WHERE id = ?", photo.id)
    touch(store, photo.trap)
