"""Figures that must not flatter a model, or slander it."""

import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from support import drawn_dataset

from trapcount import Detections, TrapcountError
from trapcount.detect.model import BUNDLED
from trapcount.evaluate.classes import numbering
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.run import Evaluation, evaluate
from trapcount.evaluate.seen import write_seen
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.read import read_labels


def test_choosing_a_class_does_not_score_the_other_as_false(tmp_path):
    data = drawn_dataset(tmp_path / "data", photos=2)
    document = json.loads((data / "labels.json").read_text())
    # All bugs are found, and the flies of one photo.
    found = [a for a in document["annotations"] if a["category_id"] == 3 or a["image_id"] == 0]
    saved = tmp_path / "found.json"
    saved.write_text(json.dumps(document | {"annotations": [a | {"score": 0.9} for a in found]}))
    figures = evaluate(data, predictions=saved, classes=["fly"]).figures()
    assert (figures["boxes"], figures["precision"], figures["count_bias"]) == (8, 1, -0.5)


@pytest.mark.parametrize(
    ("own", "labelled", "wanted", "names", "labels", "found"),
    [
        ("a b", "b a", "a", "a", [-1, 0], [0, -1]),
        ("a b", "A", "", "A b", [0], [0, 1]),
        ("a", "a b", "", "a", [0, -1], [0]),
        ("insect", "a b", "", "insect", [0, 0], [0]),
        ("a b", "insect", "", "insect", [0], [0, 0]),
        ("a b insect", "a b", "", "a b", [0, 1], [0, 1, -1]),
    ],
)
def test_like_is_scored_against_like(own, labelled, wanted, names, labels, found):
    dataset = Dataset(Path(), "coco", tuple(labelled.split()), [])
    numbers = numbering(tuple(own.split()), dataset, wanted.split())
    assert (numbers.names, numbers.labelled.tolist(), numbers.found.tolist()) == (
        tuple(names.split()),
        labels,
        found,
    )


def test_training_photos_are_left_out_wherever_they_have_moved(tmp_path):
    model = shutil.copytree(BUNDLED / "fast", tmp_path / "model")
    data = drawn_dataset(tmp_path / "data", photos=4)
    splits = zip(read_labels(data).photos, ("train", "test", "valid", "train"), strict=True)
    write_seen([replace(photo, split=split) for photo, split in splits], model)
    moved = data.rename(tmp_path / "moved")
    evaluation = evaluate(moved, model)
    assert (evaluation.split, [p.path.name for p in evaluation.photos]) == ("test", ["1.jpg"])
    assert evaluation.model["latency_ms"] > 0
    assert evaluate(moved, model, split="valid").tuned
    drawn_dataset(tmp_path / "other" / "valid", photos=1, seed=1)
    assert not evaluate(tmp_path / "other", model).tuned
    with pytest.raises(TrapcountError, match="between 0 and 1"):
        evaluate(moved, model, min_score=50)
    (model / "seen.json").write_text("[")
    with pytest.raises(TrapcountError, match="damaged"):
        evaluate(moved, model)


def test_the_trap_finder_is_scored_on_card_boxes(tmp_path):
    data = drawn_dataset(tmp_path / "data", photos=2)
    document = json.loads((data / "labels.json").read_text())
    document["categories"].append({"id": 9, "name": "card"})
    for image, box in enumerate(([0, 0, 256, 192], [0, 0, 40, 40])):
        document["annotations"].append({"image_id": image, "category_id": 9, "bbox": box})
    (data / "labels.json").write_text(json.dumps(document))
    figures = evaluate(data, "fast", card_class="card").figures()
    assert (figures["boxes"], figures["cards"]["recall"]) == (16, 0.5)
    flies = shutil.copytree(BUNDLED / "fast", tmp_path / "flies")
    settings = json.loads((flies / "model.json").read_text()) | {"classes": ["fly"]}
    (flies / "model.json").write_text(json.dumps(settings))
    assert evaluate(data, flies, card_class="card").figures()["boxes"] == 8


def made_up(rng, cards, min_score=None):
    """A detector whose scores run high on some cards and low on others."""
    photos, found = [], []
    for card in range(cards):
        insects, boxes = rng.integers(5, 30), np.arange(60)[:, None] * 20 + [0, 0, 10, 10]
        photos.append(
            LabelledPhoto(Path(f"{card}.jpg"), (1200, 1200), Detections.of(boxes[:insects]))
        )
        scores = rng.normal(0.3 + 0.25 * (np.arange(60) < insects) + rng.normal(0, 0.05), 0.1)
        found.append(Detections.of(boxes, scores.clip(0.02, 0.98)))
    scores = Scores.of(photos, found, ("fly",), min_score)
    return Evaluation(photos, scores, "valid", tuned=min_score is None)


def test_the_stated_error_is_not_flattered_by_the_score_chosen_on_the_same_cards():
    rng = np.random.default_rng(0)
    runs, others = [made_up(rng, 5) for _ in range(100)], made_up(rng, 300).scores

    @cache
    def on_other_cards(min_score):
        labelled, counted, _ = replace(others, min_score=min_score).tallies
        return abs(counted - labelled).sum() / labelled.sum()

    truth = np.array([on_other_cards(run.scores.min_score) for run in runs])
    stated, low, high = np.array([run.count_error for run in runs]).T
    naive = [run.scores.overall()["count_error"] for run in runs]
    assert np.mean(naive) < 0.85 * truth.mean()
    assert stated.mean() == pytest.approx(truth.mean(), rel=0.1)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9


def test_one_card_gives_no_interval():
    figures = made_up(np.random.default_rng(0), 1).figures()
    assert json.loads(json.dumps(figures, allow_nan=False))["expected_count_error"]["high"] is None
