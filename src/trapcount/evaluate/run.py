"""Evaluating a model, through the pipeline that counts, or another detector's predictions."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.core.boxes import Detections
from trapcount.core.choices import DEFAULT_MODEL, MergeRule, Split, TilingKind
from trapcount.core.errors import LabelError
from trapcount.core.photos import Photo
from trapcount.counter import Counter
from trapcount.data import read_data
from trapcount.detect.engine import OnnxNetwork
from trapcount.detect.result import Result
from trapcount.evaluate.curves import Curve
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.noise import SWEEP
from trapcount.evaluate.predictions import read_predictions
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.tree import PhotoIndex, read_lines

LOW_SCORE = 0.01
"""Average precision counts the boxes down to this score."""
Table = dict[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class Evaluation:
    photos: Sequence[LabelledPhoto]
    scores: Scores
    split: str
    subsets: Mapping[str, Sequence[int]] = field(default_factory=dict)
    noise: Table = field(default_factory=dict)
    model: dict[str, float] = field(default_factory=dict)
    not_counted: dict[str, str] = field(default_factory=dict)
    """Photos with the reason; their insects count as missed."""
    notes: Sequence[str] = ()

    def figures(self) -> dict[str, Any]:
        """Everything measured, as ``trapcount evaluate --json`` prints it."""
        scores = self.scores
        labelled = scores.tallies[0].sum(1)
        dense = labelled >= np.percentile(labelled, 75)
        subsets = {"dense": np.flatnonzero(dense).tolist()} if not dense.all() else {}
        return {
            **scores.row(),
            "split": self.split,
            "min_score": scores.min_score,
            "best_min_score": Curve.of(scores.matches).best_threshold(),
            "classes": scores.by_class(),
            "sizes": scores.by_size(),
            "subsets": {
                name: scores.subset(part).row()
                for name, part in {**subsets, **self.subsets}.items()
            },
            "confusion": {"classes": list(scores.classes), "table": scores.confusion().tolist()},
            "noise": self.noise,
            "model": self.model,
            "not_counted": self.not_counted,
            "notes": list(self.notes),
        }


def evaluate(
    data: str | Path,
    model: str | Path = DEFAULT_MODEL,
    *,
    predictions: str | Path | None = None,
    split: Split | None = None,
    classes: Sequence[str] | None = None,
    min_score: float | None = None,
    subsets: Mapping[str, str | Path] | None = None,
    noise: bool = False,
    tiling: TilingKind | None = None,
    merge: MergeRule | None = None,
    skip_bad: bool = False,
) -> Evaluation:
    """Score a model on labelled photos; the arguments are those of ``trapcount evaluate``."""
    dataset = read_data(data, skip_bad=skip_bad)
    split = split or (
        "test" if dataset.part("test") else "valid" if dataset.part("valid") else None
    )
    notes = []
    if left := [problem for problem in dataset.problems if problem.level != "mended"]:
        notes.append(f"The labels have {len(left)} problems; the first: {left[0]}")
    if predictions is not None:
        if noise:
            raise LabelError("Noise cannot be added to saved predictions.")
        own, found = read_predictions(Path(predictions), dataset, _part(dataset, split))
        names, photos = _labels_for(
            own, dataset.with_classes(classes) if classes else dataset, split
        )
        evaluation = Evaluation(photos, Scores.of(photos, found, names, min_score), split or "all")
    else:
        counter = Counter(
            model,
            min_score=min(LOW_SCORE, 1 if min_score is None else min_score),
            tiling=tiling,
            merge=merge,
        )
        settings = counter.model.settings
        skipped = [name for name in dataset.classes if name in settings.left_out]
        if not classes and 0 < len(skipped) < len(dataset.classes):
            classes = [name for name in dataset.classes if name not in skipped]
            notes.append(
                f"Not scored, since the model was trained without them: {', '.join(skipped)}."
            )
        own = settings.classes
        names, photos = _labels_for(
            own, dataset.with_classes(classes) if classes else dataset, split
        )
        min_score = settings.min_score if min_score is None else min_score
        evaluation = evaluate_photos(photos, names, counter, min_score, split or "all", noise)
    if split is None:
        notes.append("Every photo is scored; any that the model was trained on flatter it.")
    named = {name: _listed(Path(file), photos) for name, file in (subsets or {}).items()}
    return replace(evaluation, subsets=named, notes=notes)


def evaluate_photos(
    photos: Sequence[LabelledPhoto],
    classes: tuple[str, ...],
    counter: Counter,
    min_score: float | None,
    split: str,
    noise: bool = False,
) -> Evaluation:
    """``classes`` are those that the labels index; they begin with the model's own."""
    started = time.perf_counter()
    results = predict(counter, photos)
    facts = {"ms_per_photo": round(1000 * (time.perf_counter() - started) / len(photos), 1)}
    if isinstance(counter.model.detector, OnnxNetwork):
        megabytes = counter.model.detector.path.stat().st_size / 1e6
        facts |= {**counter.model.detector.facts, "megabytes": round(megabytes, 2)}
    scores = Scores.of(photos, [result.detections for result in results], classes, min_score)
    not_counted = {result.photo: result.reason for result in results if result.status != "ok"}
    sweep = _noise_sweep(photos, results, counter, scores) if noise else {}
    return Evaluation(photos, scores, split, noise=sweep, model=facts, not_counted=not_counted)


def predict(counter: Counter, photos: Sequence[LabelledPhoto]) -> list[Result]:
    return list(counter.count_each([photo.path for photo in photos]))


def _noise_sweep(
    photos: Sequence[LabelledPhoto], clean: Sequence[Result], counter: Counter, scores: Scores
) -> Table:
    found: dict[str, list[Detections]] = {name: [] for name in SWEEP}
    for seed, (photo, result) in enumerate(zip(photos, clean, strict=True)):
        pixels = None if result.status == "failed" else Photo(photo.path).decoded()
        for name, noise in SWEEP.items():
            noisy = (
                result
                if pixels is None
                else counter.count_photo(noise(pixels, np.random.default_rng(seed)))
            )
            found[name].append(noisy.detections)
    return {
        name: Scores.of(photos, boxes, scores.classes, scores.min_score).row()
        for name, boxes in found.items()
    }


def _part(dataset: Dataset, split: Split | None) -> list[LabelledPhoto]:
    photos = dataset.part(split) if split else list(dataset.photos)
    if not any(len(photo.labels) for photo in photos):
        raise LabelError(
            f"{dataset.folder} has no boxes to score{f' in a {split} split' if split else ''}."
        )
    return photos


def _labels_for(
    own: tuple[str, ...], dataset: Dataset, split: Split | None
) -> tuple[tuple[str, ...], list[LabelledPhoto]]:
    """The labels numbered like a detector's classes. With one class, all are of it."""
    if len(own) <= 1:
        names, numbers = own or ("insect",), np.zeros(len(dataset.classes), int)
    elif set(own) & set(dataset.classes):
        names = tuple(dict.fromkeys(own + dataset.classes))
        numbers = np.array([names.index(name) for name in dataset.classes])
    else:
        raise LabelError(
            f"The detector's classes ({', '.join(own)}) share no name with "
            f"the labels' ({', '.join(dataset.classes)})."
        )
    photos = _part(dataset, split)
    return names, [
        replace(p, labels=replace(p.labels, classes=numbers[p.labels.classes])) for p in photos
    ]


def _listed(file: Path, photos: Sequence[LabelledPhoto]) -> list[int]:
    index = PhotoIndex(photo.path for photo in photos)
    listed = {path for line in read_lines(file) if line for path in index.find(line, file)}
    if not listed:
        raise LabelError(f"{file} names none of the photos that are scored.")
    return [position for position, photo in enumerate(photos) if photo.path in listed]
