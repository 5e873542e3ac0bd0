"""Stored photos as the tracker takes them, and which of them belong to one check."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np

from trapcount.core.clock import MINUTE
from trapcount.store import boxes, names
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import UNNAMED
from trapcount.track import sightings
from trapcount.track.sightings import Ruling, Verdict, View

LONGEST_CHECK = 30 * MINUTE
"""A scout takes no longer over one trap, with turning the card and retakes."""
CAMERA_PAUSE = 10 * MINUTE
"""Photos that do not show the card's outline may be a fixed camera's, which fires on its own.
They are of one check only if they follow each other more closely than this."""


def in_checks(photos: Iterable[StoredPhoto]) -> list[list[StoredPhoto]]:
    """Group photos that are in order of time."""
    checks: list[list[StoredPhoto]] = []
    for photo in photos:
        last = checks[-1] if checks else []
        soon = last and photo.time - last[0].time <= LONGEST_CHECK
        if soon and (photo.time - last[-1].time <= CAMERA_PAUSE or last[0].framed or photo.framed):
            last.append(photo)
        else:
            checks.append([photo])
    return checks


class Viewer:
    """Reads photos' boxes. Use one for one piece of work: it remembers models and names."""

    def __init__(self, store: Store) -> None:
        self._store, self._models = store, boxes.all_models(store)
        self.taxon = cache(lambda name: names.id_named(store, "taxa", name) or 0)

    def view(self, photo: StoredPhoto) -> View:
        by_model, first_class = {}, 0
        for model, found, classes in boxes.detections_in(self._store, photo.id):
            taxa = np.array([self.taxon(name) for name in classes], int)
            min_score = self._models[model].min_score
            by_model[model] = sightings.detected(
                found.boxes, found.scores, taxa[found.classes], min_score
            )
            first_class = taxa[0] if model == photo.model else first_class
        rounds = [
            [Ruling(r.id, r.box, Verdict(r.verdict), r.taxon, r.moved_to) for r in round_]
            for round_ in boxes.rulings_on(self._store, photo.id)
        ]
        unnamed = self.taxon(UNNAMED) or first_class
        rows = sightings.with_rulings(by_model[photo.model], rounds, unnamed)
        for model, others in by_model.items():
            rows = rows if model == photo.model else sightings.with_other_model(rows, others)
        return View(
            photo.id,
            photo.time,
            sightings.numbered(rows, photo.number),
            outline_of(photo),
            photo.framed,
            frozenset(by_model),
            photo.side,
            bool(photo.new_card),
            photo.answer,
            photo.dated == "upload",
        )


def outline_of(photo: StoredPhoto) -> np.ndarray:
    return cv2.convexHull(np.array(photo.corners, np.float32)).reshape(-1, 2).astype(float)
