"""The store's model, and storing what it finds. Each photo is stored whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.core.choices import DEFAULT_MODEL, Device
from trapcount.core.errors import ModelError
from trapcount.core.files import digest_of, is_unchanged
from trapcount.counter import Counter
from trapcount.detect.model import BUNDLED, Model, model_files
from trapcount.detect.pipeline import SCORE_FLOOR
from trapcount.detect.result import Result
from trapcount.season.views import in_checks
from trapcount.store import boxes, names, photos
from trapcount.store.boxes import StoredModel
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import set_taxon
from trapcount.store.traps import trap_with

NEIGHBOURS = 2
"""Checks beside a new model's first that it also looks at: front and back may be two checks."""


def _chosen(store: Store, name: str | Path | None, device: Device) -> Model:
    """The named model, which the store then remembers; or else the one that it remembers."""
    if name is not None:
        model = Model.load(name, device)
        folder = model.folder.resolve()
        bundled = folder.parent == BUNDLED.resolve()
        store.set_setting("model", os.fsencode(folder.name if bundled else folder))
        return model
    try:
        return Model.load(os.fsdecode(store.setting("model") or DEFAULT_MODEL), device)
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
        self.model, self.device = _chosen(store, model, device), device
        folder, settings = self.model.folder, self.model.settings
        floor = min(SCORE_FLOOR, settings.min_score)
        self.counter = Counter(self.model, min_score=floor, device=device, scheduler=scheduler)
        """It keeps boxes under the threshold too: they help to match one photo to the next."""
        files = "".join(digest_of(path) for path in sorted(model_files(folder)))
        id_ = hashlib.sha256(files.encode()).hexdigest()[:16]
        self.stored = StoredModel(
            id_, folder.resolve().name, settings.min_score, settings.count_error
        )

    def add(self, store: Store, result: Result, **facts: Any) -> StoredPhoto:
        """``facts`` are the fields of `StoredPhoto` that do not come from counting."""
        with store.writing():
            self._introduce(store)
            photo = photos.add_photo(store, **facts, **self._fields(result))
            boxes.put_detections(store, photo, self.stored, result.detections, result.classes)
            return photos.photo_with(store, photo.id)

    def recount(self, store: Store, id_: str, result: Result, beside: bool = False) -> StoredPhoto:
        """Store another count of a photo. A reviewed one, or with ``beside`` any, keeps its own."""
        with store.writing():
            self._introduce(store)
            photo = photos.photo_with(store, id_)
            if result.status == "failed" != photo.status:
                return photo
            if not beside and not photo.reviewed:
                photo = photos.change_photo(store, photo, **self._fields(result))
            elif photo.model == self.stored.id:
                return photo
            boxes.put_detections(store, photo, self.stored, result.detections, result.classes)
            return photos.photo_with(store, id_)

    def bridge(self, store: Store, traps: Iterable[int]) -> None:
        """Where this model takes over from another, have it look at the other's nearest photos.

        What it finds in them is then no new catch, and their own figures stay as they are.
        """
        for trap in traps:
            models = boxes.counted_by(store, trap)
            if all(self.stored.id in own for own in models.values()):
                continue
            if trap_with(store, trap).kind == "emptied":
                continue
            checks = in_checks(p for p in photos.photos_of(store, trap) if p.status == "ok")
            mine = [any(photo.model == self.stored.id for photo in check) for check in checks]
            edges = [index for index, pair in enumerate(pairwise(mine)) if pair[0] != pair[1]]
            near = {
                i for edge in edges for i in range(edge - NEIGHBOURS + 1, edge + NEIGHBOURS + 1)
            }
            for photo in (p for i, check in enumerate(checks) if i in near for p in check):
                path, seen = photos.path_of(store, photo), models.get(photo.id, [self.stored.id])
                if self.stored.id not in seen and is_unchanged(path, photo.digest):
                    self.recount(store, photo.id, self.counter.count_photo(path), beside=True)

    def _introduce(self, store: Store) -> None:
        """Store the model, and what it knows of the classes that are new to the store."""
        boxes.put_model(store, self.stored)
        naming = self.model.settings.naming
        for class_, about in naming.about.items() if naming else ():
            if names.id_named(store, "taxa", class_) is None:
                set_taxon(store, class_, role=about.role, scientific_name=about.scientific_name)

    def _fields(self, result: Result) -> dict[str, Any]:
        outlines = [np.round(outline.astype(float), 1).tolist() for outline in result.regions]
        return {
            "status": result.status,
            "reason": result.reason,
            "warning": result.warning,
            "lower_bound": result.lower_bound,
            "width": result.size[0],
            "height": result.size[1],
            "outlines": json.dumps(outlines),
            "model": self.stored.id,
        }
