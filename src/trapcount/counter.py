"""Counting photos: the library's front door."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from trapcount.core.choices import DEFAULT_MODEL, Device, MergeRule, TilingKind
from trapcount.core.errors import PhotoError, TrapcountError, needing
from trapcount.core.folders import gathered, photo_name
from trapcount.core.neighbours import TooCrowded
from trapcount.core.photos import Photo, PhotoSource
from trapcount.core.workers import in_order
from trapcount.detect.model import Model
from trapcount.detect.pipeline import SCORE_FLOOR, UnusablePhoto, detect
from trapcount.detect.result import Result
from trapcount.detect.settings import Merging, Tiling
from trapcount.identify.lengths import Scale, lengths_mm
from trapcount.identify.looks import looks_of
from trapcount.identify.namer import REJECTED, Namer

LOWEST_SCORE = 0.001
MOST_WORKERS = 32
"""Each worker holds a photo in memory; further cores go to the network instead."""


def check_min_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise TrapcountError(f"The least score must be between 0 and 1, not {min_score}.")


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
        check_min_score(min_score)
        model = model if isinstance(model, Model) else Model.load(model, device)
        settings = model.settings
        own = settings.tiling
        tiling = own.as_kind(tiling) if isinstance(tiling, str) else tiling or own
        merging = Merging(**{**dict(settings.merging), "rule": merge or settings.merging.rule})
        settings = settings.model_copy(update={"tiling": tiling, "merging": merging})
        self.model = replace(model, settings=settings, finder=model.finder if finder else None)
        self.classes = settings.classes
        self.min_score = settings.min_score if min_score is None else max(min_score, LOWEST_SCORE)
        self.device, self._scheduler = device, scheduler
        self._cores = cv2.getNumberOfCPUs()
        self._workers = workers or min(self._cores, MOST_WORKERS)

    def count_photo(
        self, photo: PhotoSource, threads: int | None = None, scale: Scale | None = None
    ) -> Result:
        """Count one photo, given as a path, a file's bytes, RGB pixels or a Pillow image.

        A bad photo raises nothing: see the result's ``status`` and ``reason``. With a ``scale``,
        insects are measured, and their lengths help to name them.
        """
        name, threads = photo_name(photo), threads or self._cores
        source = None if name else photo
        try:
            opened = Photo(photo)
            size = opened.width, opened.height
            found = detect(opened, self.model, self.min_score, threads)
            outlines = tuple(region.outline for region in found.regions)
            lengths = lengths_mm(found.insects.boxes, outlines, size, scale) if scale else None
            facts = size, found.insects, outlines, found.warning, found.lower_bound
            result = Result(name, "ok", self.classes, "", *facts, lengths_mm=lengths, source=source)
            return named(result, opened, self.model.namer, threads) if self.model.namer else result
        except PhotoError as error:
            return Result(name, "failed", self.classes, str(error))
        except (UnusablePhoto, TooCrowded) as error:
            return Result(name, "unusable", self.classes, str(error), size, source=source)

    def count_each(
        self,
        photos: Sequence[PhotoSource],
        then: Callable[[Result], None] | None = None,
        scales: Sequence[Scale | None] | None = None,
    ) -> Iterator[Result]:
        """Count photos on all cores, yielding results in order and holding only a few at a time.

        ``then`` is called with each result on the worker's thread, for work such as drawing.
        ``scales`` has one for each photo.
        """
        jobs = list(zip(photos, scales or [None] * len(photos), strict=True))
        if self._scheduler:
            with needing("cluster"):
                from trapcount.cluster import count_on
            return count_on(self._scheduler, self, jobs, then)
        workers = max(1, min(self._workers, len(photos)))

        def work(job: tuple[PhotoSource, Scale | None]) -> Result:
            result = self.count_photo(job[0], max(1, self._cores // workers), job[1])
            if then:
                then(result)
            return result

        return in_order(work, jobs, workers)


def named(result: Result, photo: Photo, namer: Namer, threads: int = 1) -> Result:
    """The result with each insect named, and without what was taught to be no insect."""
    found, lengths = result.detections, result.lengths_mm
    # Fainter boxes, asked for only to draw curves, come by the thousand.
    rows = found.scores >= SCORE_FLOOR
    looks = looks_of(photo, found.boxes[rows], namer.side, threads)
    classes = np.full(len(found), len(namer.classes) - 1)
    scores = np.zeros(len(found), np.float32)
    classes[rows], scores[rows], _ = namer(looks, None if lengths is None else lengths[rows])
    kept = classes != REJECTED
    return replace(
        result,
        classes=namer.classes,
        detections=replace(found, classes=classes)[kept],
        name_scores=scores[kept],
        lengths_mm=None if lengths is None else lengths[kept],
    )


def count(
    *photos: PhotoSource | Iterable[PhotoSource],
    model: str | Path = DEFAULT_MODEL,
    min_score: float | None = None,
) -> list[Result]:
    """Count photos, all photos below folders, and lists of either."""
    return list(Counter(model, min_score=min_score).count_each(gathered(photos)))
