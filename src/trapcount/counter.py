"""Counting photos: the library's front door."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2

from trapcount.core.choices import DEFAULT_MODEL, Device, MergeRule, TilingKind
from trapcount.core.errors import PhotoError, TrapcountError, needing
from trapcount.core.folders import find_photos, photo_name
from trapcount.core.neighbours import TooCrowded
from trapcount.core.photos import Photo, PhotoSource
from trapcount.core.workers import in_order
from trapcount.detect.model import Model
from trapcount.detect.pipeline import UnusablePhoto, detect
from trapcount.detect.result import Result
from trapcount.detect.settings import Merging, Tiling

LOWEST_SCORE = 0.001
MOST_WORKERS = 32
"""Each worker holds a photo in memory; further cores go to the network instead."""


class Counter:
    """A loaded model, ready to count. Threads may share one.

    Every argument after ``model`` defaults to the model's own setting. ``workers`` is the number
    of photos counted at once, by default one per core. With the address of a Dask ``scheduler``,
    `count_each` counts there.
    """

    def __init__(
        self,
        model: str | Path | Model = DEFAULT_MODEL,
        *,
        min_score: float | None = None,
        tiling: TilingKind | Tiling | None = None,
        merge: MergeRule | None = None,
        finder: bool = True,
        workers: int | None = None,
        device: Device = "cpu",
        scheduler: str | None = None,
    ) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise TrapcountError(f"The lowest score must be between 0 and 1, not {min_score}.")
        model = model if isinstance(model, Model) else Model.load(model, device)
        settings = model.settings
        tiling = Tiling.named(tiling) if isinstance(tiling, str) else tiling or settings.tiling
        merging = Merging(rule=merge or settings.merging.rule, overlap=settings.merging.overlap)
        settings = settings.model_copy(update={"tiling": tiling, "merging": merging})
        self.model = replace(model, settings=settings, finder=model.finder if finder else None)
        self.classes = settings.classes
        self.min_score = settings.min_score if min_score is None else max(min_score, LOWEST_SCORE)
        self.device, self._scheduler = device, scheduler
        self._cores = cv2.getNumberOfCPUs()
        self._workers = workers or min(self._cores, MOST_WORKERS)

    def count_photo(self, photo: PhotoSource, threads: int | None = None) -> Result:
        """Count one photo, given as a path, a file's bytes or RGB pixels, on all cores.

        A bad photo raises nothing: see the result's ``status`` and ``reason``.
        """
        name = photo_name(photo)
        try:
            opened = Photo(photo)
            size = opened.width, opened.height
            found = detect(opened, self.model, self.min_score, threads or self._cores)
        except PhotoError as error:
            return Result(name, "failed", self.classes, str(error))
        except (UnusablePhoto, TooCrowded) as error:
            return Result(name, "unusable", self.classes, str(error), size)
        outlines = tuple(region.outline for region in found.regions)
        return Result(
            name,
            "ok",
            self.classes,
            "",
            size,
            found.insects,
            outlines,
            found.warning,
            found.lower_bound,
        )

    def count_each(
        self, photos: Sequence[PhotoSource], then: Callable[[Result], None] | None = None
    ) -> Iterator[Result]:
        """Count photos on all cores, yielding results in order and holding only a few at a time.

        ``then`` is called with each result on the worker's thread, for work such as drawing.
        """
        if self._scheduler:
            with needing("cluster"):
                from trapcount.cluster import count_on
            return count_on(self._scheduler, self, photos, then)
        workers = max(1, min(self._workers, len(photos)))

        def work(photo: PhotoSource) -> Result:
            result = self.count_photo(photo, max(1, self._cores // workers))
            if then:
                then(result)
            return result

        return in_order(work, photos, workers)


def count(
    *paths: str | Path, model: str | Path = DEFAULT_MODEL, min_score: float | None = None
) -> list[Result]:
    """Count the named photos, and all photos below the named folders."""
    return list(Counter(model, min_score=min_score).count_each(find_photos(paths)))
