"""Evaluating a model, through the pipeline that counts, or another detector's predictions."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.core.boxes import Detections, Ints
from trapcount.core.choices import DEFAULT_MODEL, MergeRule, Split, TilingKind
from trapcount.core.errors import LabelError
from trapcount.core.intervals import Estimate
from trapcount.core.photos import Photo
from trapcount.counter import Counter, check_min_score
from trapcount.data import read_data
from trapcount.detect.engine import OnnxNetwork
from trapcount.detect.model import Model
from trapcount.detect.result import Result
from trapcount.evaluate.cards import card_figures
from trapcount.evaluate.classes import Numbering, numbering, renumbered
from trapcount.evaluate.curves import Curve
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.interval import count_error
from trapcount.evaluate.noise import SWEEP
from trapcount.evaluate.predictions import read_predictions
from trapcount.evaluate.seen import as_seen, chosen_split, count_seen
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.groups import groups
from trapcount.labels.tree import PhotoIndex, read_lines

LOW_SCORE = 0.01
"""Average precision counts the boxes down to this score."""
TIMED_PHOTOS = 5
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
    cards: dict[str, float] = field(default_factory=dict)
    """The trap finder's figures, where there are card boxes to score it on."""
    tuned: bool = False
    """Whether the least score was chosen on these photos."""

    @cached_property
    def count_error(self) -> Estimate:
        """What to expect on other photos."""
        return self.count_error_of(None)

    def count_error_of(self, class_: int | None) -> Estimate:
        cards = enumerate(groups(self.photos, None)[1])
        card = {photo.path: number for number, photos in cards for photo in photos}
        return count_error(self.scores, [card[p.path] for p in self.photos], self.tuned, class_)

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
            "best_min_score": Curve.of(scores.matches).best_min_score(),
            "expected_count_error": {
                name: round(value, 4) if np.isfinite(value) else None
                for name, value in self.count_error._asdict().items()
            },
            "classes": scores.by_class(),
            "sizes": scores.by_size(),
            "subsets": {
                name: scores.subset(part).row()
                for name, part in {**subsets, **self.subsets}.items()
            },
            "confusion": {"classes": list(scores.classes), "table": scores.confusion().tolist()},
            "noise": self.noise,
            "cards": self.cards,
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
    join_seams: bool | None = None,
    card_class: str | None = None,
    skip_bad: bool = False,
) -> Evaluation:
    """Score a model on labelled photos; the arguments are those of ``trapcount evaluate``."""
    check_min_score(min_score)
    dataset = read_data(data, skip_bad=skip_bad)
    notes = []
    if left := [problem for problem in dataset.problems if problem.level != "mended"]:
        notes.append(f"The labels have {len(left)} problems; the first: {left[0]}")
    loaded = _with_seams(Model.load(model), join_seams) if predictions is None else None
    seen = as_seen(dataset, loaded.folder) if loaded else None
    dataset, split, about_split = chosen_split(dataset, seen, split)
    cards = []
    if card_class:
        card = dataset.class_named(card_class)
        cards = _part(dataset.with_classes([card]), split)
        if insects := [name for name in dataset.classes if name != card]:
            dataset = dataset.with_classes(insects)
    photos = _part(dataset, split)
    named = {name: _listed(Path(file), photos) for name, file in (subsets or {}).items()}
    if loaded is None:
        if noise or cards:
            raise LabelError("--noise and --card-class need a model, not saved predictions.")
        own, found = read_predictions(Path(predictions or ""), dataset, photos)
        numbers = numbering(own, dataset, classes)
        photos = _numbered(photos, numbers)
        found = [renumbered(boxes, numbers.found) for boxes in found]
        scores = Scores.of(photos, found, numbers.names, min_score)
        evaluation = Evaluation(photos, scores, split or "all", tuned=min_score is None)
    else:
        least = min(LOW_SCORE, 1 if min_score is None else min_score)
        counter = Counter(loaded, min_score=least, tiling=tiling, merge=merge)
        numbers = numbering(counter.classes, dataset, classes, loaded.settings.left_out)
        photos = _numbered(photos, numbers)
        tuned = min_score is None and count_seen(photos, loaded.folder, "valid") > 0
        min_score = loaded.settings.min_score if min_score is None else min_score
        evaluation = evaluate_photos(
            photos, numbers.names, counter, min_score, split or "all", noise, numbers.found
        )
        evaluation = replace(
            evaluation,
            model={**evaluation.model, "latency_ms": _latency(loaded, counter, photos)},
            cards=card_figures(cards, loaded) if cards else {},
            tuned=tuned,
        )
    return replace(evaluation, subsets=named, notes=[*notes, *numbers.notes, *about_split])


def evaluate_photos(
    photos: Sequence[LabelledPhoto],
    classes: tuple[str, ...],
    counter: Counter,
    min_score: float | None,
    split: str,
    noise: bool = False,
    numbers: Ints | None = None,
) -> Evaluation:
    """The labels index ``classes``. So do the model's boxes, unless ``numbers`` maps them there."""
    numbers = np.arange(len(counter.classes)) if numbers is None else numbers
    started = time.perf_counter()
    results = predict(counter, photos)
    facts = {"ms_per_photo": round(1000 * (time.perf_counter() - started) / len(photos), 1)}
    if isinstance(counter.model.detector, OnnxNetwork):
        megabytes = counter.model.detector.path.stat().st_size / 1e6
        facts |= {**counter.model.detector.facts, "megabytes": round(megabytes, 2)}
    found = [renumbered(result.detections, numbers) for result in results]
    scores = Scores.of(photos, found, classes, min_score)
    return Evaluation(
        photos,
        scores,
        split,
        noise=_noise_sweep(photos, results, counter, scores, numbers) if noise else {},
        model=facts,
        not_counted={result.photo: result.reason for result in results if result.status != "ok"},
        tuned=min_score is None,
    )


def predict(counter: Counter, photos: Sequence[LabelledPhoto]) -> list[Result]:
    return list(counter.count_each([photo.path for photo in photos]))


def spread(photos: Sequence[LabelledPhoto], most: int) -> list[LabelledPhoto]:
    """At most so many of the photos, evenly spaced."""
    places = np.linspace(0, len(photos) - 1, min(most, len(photos)))
    return [photos[round(place)] for place in places]


def _with_seams(model: Model, join_seams: bool | None) -> Model:
    if join_seams is None:
        return model
    merging = model.settings.merging.model_copy(update={"join_seams": join_seams})
    return replace(model, settings=model.settings.model_copy(update={"merging": merging}))


def _latency(model: Model, scoring: Counter, photos: Sequence[LabelledPhoto]) -> float:
    """The median milliseconds for one photo alone on all cores, from the model's own score."""
    counter, took = Counter(replace(model, settings=scoring.model.settings)), []
    for photo in spread(photos, TIMED_PHOTOS):
        started = time.perf_counter()
        counter.count_photo(photo.path)
        took.append(time.perf_counter() - started)
    return round(1000 * float(np.median(took)), 1)


def _noise_sweep(
    photos: Sequence[LabelledPhoto],
    clean: Sequence[Result],
    counter: Counter,
    scores: Scores,
    numbers: Ints,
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
            found[name].append(renumbered(noisy.detections, numbers))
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


def _numbered(photos: Sequence[LabelledPhoto], numbers: Numbering) -> list[LabelledPhoto]:
    photos = [replace(p, labels=renumbered(p.labels, numbers.labelled)) for p in photos]
    if not any(len(photo.labels) for photo in photos):
        raise LabelError(f"The photos to score have no box of {', '.join(numbers.names)}.")
    return photos


def _listed(file: Path, photos: Sequence[LabelledPhoto]) -> list[int]:
    index = PhotoIndex(photo.path for photo in photos)
    listed = {path for line in read_lines(file) if line for path in index.find(line, file)}
    if not listed:
        raise LabelError(f"{file} names none of the photos that are scored.")
    return [position for position, photo in enumerate(photos) if photo.path in listed]
