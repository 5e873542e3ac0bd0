"""Counting photos: the library's front door."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import cv2

from trapcount.choices import DEFAULT_MODEL, MergeRule, TilingKind
from trapcount.detect.model import Model
from trapcount.detect.pipeline import UnusablePhoto, detect
from trapcount.detect.result import Result
from trapcount.detect.settings import Merging, Tiling
from trapcount.errors import PhotoError, TrapcountError
from trapcount.folders import find_photos
from trapcount.neighbours import TooCrowded
from trapcount.photos import Photo, PhotoSource

LOWEST_SCORE = 0.001
MOST_WORKERS = 8
"""Each worker holds a photo in memory; further cores go to the network instead."""

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Counter:
    """A loaded model, ready to count. Threads may share one.

    Every argument after ``model`` defaults to the model's own setting. ``workers`` is the number
    of photos counted at once, by default one per core.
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
    ) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise TrapcountError(f"The lowest score must be between 0 and 1, not {min_score}.")
        model = model if isinstance(model, Model) else Model.load(model)
        settings = model.settings
        tiling = Tiling.named(tiling) if isinstance(tiling, str) else tiling or settings.tiling
        merging = Merging(rule=merge or settings.merging.rule, overlap=settings.merging.overlap)
        settings = settings.model_copy(update={"tiling": tiling, "merging": merging})
        self.model = replace(model, settings=settings, finder=model.finder if finder else None)
        self.classes = settings.classes
        self.min_score = settings.min_score if min_score is None else max(min_score, LOWEST_SCORE)
        self._cores = cv2.getNumberOfCPUs()
        self._workers = workers or min(self._cores, MOST_WORKERS)

    def count_photo(self, photo: PhotoSource) -> Result:
        """Count one photo, given as a path, a file's bytes or RGB pixels.

        A bad photo raises nothing: see the result's ``status`` and ``reason``.
        """
        return self._count(photo, self._cores)

    def count_each(
        self, photos: Sequence[PhotoSource], then: Callable[[Result], None] | None = None
    ) -> Iterator[Result]:
        """Count photos on all cores, yielding results in order and holding only a few at a time.

        ``then`` is called with each result on the worker's thread, for work such as drawing.
        """
        workers = max(1, min(self._workers, len(photos)))

        def work(photo: PhotoSource) -> Result:
            result = self._count(photo, max(1, self._cores // workers))
            if then:
                then(result)
            return result

        return _in_order(work, photos, workers)

    def _count(self, source: PhotoSource, threads: int) -> Result:
        name = Path(source).as_posix() if isinstance(source, str | Path) else ""
        try:
            photo = Photo(source)
            size = photo.width, photo.height
            found, regions = detect(photo, self.model, self.min_score, threads)
        except PhotoError as error:
            return Result(name, "failed", self.classes, str(error))
        except (UnusablePhoto, TooCrowded) as error:
            return Result(name, "unusable", self.classes, str(error), size)
        outlines = tuple(region.outline for region in regions)
        return Result(name, "ok", self.classes, "", size, found, outlines)


def count(
    *paths: str | Path, model: str | Path = DEFAULT_MODEL, min_score: float | None = None
) -> list[Result]:
    """Count the named photos, and all photos below the named folders."""
    return list(Counter(model, min_score=min_score).count_each(find_photos(paths)))


def _in_order(
    work: Callable[[Item], Outcome], items: Iterable[Item], workers: int
) -> Iterator[Outcome]:
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
